"""Merging what consists of separate fields: a file's header, the items of a list in it, and an entry's heading."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from memfabric.markdown import conflicts, header, marks
from memfabric.markdown.merge.choices import Choices, changed, collide
from memfabric.markdown.merge.diff import diff3

_FIELD_START = re.compile(r"^(?=[^\s#:-][^:\n]*:|(?:---|\.\.\.)[ \t]*\n?\Z)", re.M)
_LISTS = ("tags", "aliases", "alias")  # These are lists even when they are written as `a, b`.
_PROPERTY_ITEM = re.compile(r"(?:\[\[.*?]]|[^,])+")


# Headers


def merge_header(base: str, ours: str, theirs: str, choices: Choices) -> str:
    if not collide(base, ours, theirs):
        return changed(base, ours, theirs)
    opening, *_, closing = _FIELD_START.split(theirs or ours)
    old, mine, other = map(_fields, (base, ours, theirs))
    keys = list(other)
    for before, key in pairwise(["", *mine]):  # Each of our new fields follows the one that it follows in ours.
        if key not in keys:
            keys.insert(keys.index(before) + 1 if before else 0, key)
    openings = [_FIELD_START.split(text)[0] or opening for text in (base, ours, theirs)]
    merged = "".join(_field(old.get(key, ""), mine.get(key, ""), other.get(key, ""), choices) for key in keys)
    return changed(*openings) + merged + closing if merged else ""


def _fields(text: str) -> dict[str, str]:
    """Return each key's lines, with the comments that follow them."""
    found: dict[str, str] = {}
    for lines in _FIELD_START.split(text)[1:-1]:
        key = lines.partition(":")[0].rstrip()
        found[key] = found.get(key, "") + lines
    return found


def _field(base: str, ours: str, theirs: str, choices: Choices) -> str:
    if not collide(base, ours, theirs):
        return changed(base, ours, theirs)
    clean = diff3(*(text.splitlines(keepends=True) for text in (base, ours, theirs)))
    if clean is not None and len(set(clean)) == len(clean):
        return "".join(clean)
    if (items := merged_list(base, ours, theirs)) is not None:
        return items
    if ours and theirs and header.value_of(ours) == header.value_of(theirs):
        return theirs
    keep = choices.ask("field", base, ours, theirs)
    if keep != "both":
        return ours if keep == "ours" else theirs
    if not (ours and theirs):
        return ours or theirs  # A value is kept rather than its removal.
    return with_second_value(theirs, ours, choices.next_mark())


def with_second_value(first: str, second: str, number: int | None) -> str:
    """Add a second value as a comment, since a header cannot hold a field twice. A number marks it as a conflict."""
    comments = [f"# {line}" for line in second.splitlines()]
    if number:
        comments = [conflicts.marked(line, f"{number}b") for line in comments]
    return first + "".join(f"{line}\n" for line in comments)


def merged_list(base: str, ours: str, theirs: str) -> str | None:
    """Merge three versions of a field by items. Return None if the field is no list of one-line values."""
    texts = base, ours, theirs
    key = (theirs or ours).partition(":")[0].rstrip()
    is_list = key in _LISTS or any(isinstance(header.value_of(text), list) for text in texts)
    old, mine, other = (header.items_of(text, split=key in _LISTS) for text in texts)
    if not is_list or old is None or mine is None or other is None:
        return None
    written = mine | other
    items = [written[item] for item in _merged_items(list(old), list(mine), list(other))]
    comments = [re.findall(r"(?:^[ \t]*|[ \t]+)(#(?: .*)?)$", text, re.M) for text in texts]
    notes = "".join(f"{each}\n" for each in _merged_items(*comments) if not any(each in item for item in items))
    if (bullet := re.search(r"^[ \t]*- ", theirs + ours, re.M)) and items:
        return f"{key}:\n" + "".join(f"{bullet[0]}{item}\n" for item in items) + notes
    return f"{key}: [{', '.join(items)}]\n{notes}"


def merged_property(base: str, ours: str, theirs: str) -> str | None:
    """Merge Logseq's `tags:: a, b` by items. Return None for any other line."""
    lines = [found for text in (base, ours, theirs) if (found := header.PROPERTY.fullmatch(text))]
    if len(lines) < 3 or len({line["key"] for line in lines}) > 1 or lines[0]["key"].lower() not in _LISTS:
        return None
    old, mine, other = ([item.strip() for item in _PROPERTY_ITEM.findall(line["value"])] for line in lines)
    return theirs[: lines[2].start("value")] + ", ".join(_merged_items(old, mine, other))


def _merged_items(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    return [item for item in dict.fromkeys([*theirs, *ours]) if item not in base or (item in ours and item in theirs)]


# Headings, whose words and whose marks each merge by themselves


def merge_heading(base: str | None, ours: str, theirs: str) -> list[str]:
    """Return our heading and theirs, each with the other's changes that go with its own. In a conflict they differ.

    Headings are given without their `##`. With no base, a mark that only one side has is kept.
    """
    if base is not None and not collide(base, ours, theirs):
        return [changed(base, ours, theirs)] * 2
    mine, other = marks.read(ours), marks.read(theirs)
    old = marks.read(base) if base is not None else marks.Reading(None, "\n", {})
    old_words, my_words, other_words = ((each.date, each.label) for each in (old, mine, other))
    if collide(old_words, my_words, other_words):
        headings = [ours, theirs]
    else:
        headings = [theirs if changed(old_words, my_words, other_words) == other_words else ours] * 2

    fields: tuple[dict[str, Any], dict[str, Any]] = {}, {}
    for name in marks.FIELDS:
        was, my_mark, other_mark = (marks.Marks(**each.fields).mark(name) for each in (old, mine, other))
        if not collide(was, my_mark, other_mark):
            my_mark = other_mark = changed(was, my_mark, other_mark)
        elif name in ("superseded", "conflict") and my_mark[name] and other_mark[name]:
            # Both say that it holds no longer, or is in doubt. When and by what is no reason for a second wording.
            my_mark = other_mark = {key: other_mark[key] or my_mark[key] for key in other_mark}
        fields[0].update(my_mark)
        fields[1].update(other_mark)
    entry_id = changed(old.id, mine.id, other.id)
    written = (marks.with_marks(heading, **own) for heading, own in zip(headings, fields, strict=True))
    return [marks.with_id(heading, entry_id) for heading in written]


def merged_heading_line(base: str, ours: str, theirs: str) -> str | None:
    """Merge three `##` lines. Return None if they are in conflict."""
    mine, other = merge_heading(*(line.lstrip("# ") for line in (base, ours, theirs)))
    return f"## {other}" if mine == other else None
