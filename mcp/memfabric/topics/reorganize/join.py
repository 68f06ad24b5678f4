"""Joining files word for word, and merging the conflict copy that Dropbox, Nextcloud or Syncthing has left.

No such tool records the version that a file and its copy have in common. So both are kept, by id and by lines, except
for what history shows to have been taken out of the original.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import filterfalse
from typing import NamedTuple

from memfabric.markdown import conflicts, edits, header, ids, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.merge import fields, merge_files
from memfabric.markdown.shown_ids import without_ids
from memfabric.markdown.similar_names import different_subjects
from memfabric.store.changes import OUTSIDE, Filter
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_DESCRIPTION_CHARACTERS
from memfabric.view.view import View


def merged_text(sources: Sequence[StoredFile], target_path: str) -> str:
    """Return all that the sources say: first what has no date, file by file, then the dated entries in date order."""
    sources = sorted(sources, key=lambda file: file.path != target_path)
    first = sources[0].document
    own_title = first.title if sources[0].path == target_path else None
    title = own_title.text if own_title else names.title(target_path)
    opening = first.text[: first.header.end].rstrip("\r\n") + (first.newline if first.header.present else "")
    # Logseq reads a page's properties only at its very start.
    has_properties = sources[0].path == target_path and header.PROPERTY.match(first.body)
    start = Document(opening if has_properties else f"{opening}# {title}{first.newline}")

    blocks = [*_undated(sources, target_path, title), *_dated(sources)]
    text = with_headers_of(sources, edits.append(start, blocks) if blocks else start.text)
    descriptions = "; ".join(dict.fromkeys(filter(None, (file.document.header.description for file in sources))))
    fits = 0 < len(descriptions) <= MAX_DESCRIPTION_CHARACTERS
    return edits.set_header(Document(text), description=descriptions if fits else None)


def _undated(sources: Sequence[StoredFile], target_path: str, title: str) -> Iterator[str]:
    """Yield what each file has besides its dated entries."""
    for file in sources:
        heading, rest = _remainder(file, _movable(file.document))
        if file.path == target_path:
            yield from filter(None, [rest])
        elif rest or heading not in (title, names.title(file.path, heading)):
            # Its own title keeps the text's context, and ends the entry before it.
            yield f"# {heading}\n{rest}"


def _dated(sources: Sequence[StoredFile]) -> list[str]:
    """Return the dated entries. One that several files have comes once, and one that a file has twice comes twice."""
    blocks: dict[tuple[date, str, int], str] = {}
    staying_ids: dict[tuple[date, str, int], str] = {}
    given_up: dict[str, str] = {}
    for file in sources:
        seen: Counter[tuple[date, str]] = Counter()
        for entry in _movable(file.document):
            block = edits.portable(file.document, entry)
            sameness = entry.date or date.min, normalize(without_ids(block))
            seen[sameness] += 1
            blocks.setdefault(key := (*sameness, seen[sameness]), block)
            if staying_ids.setdefault(key, entry.id) != entry.id:
                given_up[entry.id] = staying_ids[key]
    in_order = (blocks[key] for key in sorted(blocks, key=lambda key: key[0]))
    return [re.sub(ids.PATTERN, lambda named: given_up.get(named[0], named[0]), block) for block in in_order]


def ambiguous_subjects(sources: Sequence[StoredFile], is_subject: Callable[[str], bool]) -> tuple[str, ...]:
    """Return whom the sources are about, where that differs and only a file's name told an entry's subject."""
    by_name = {names.stem(names.fold(file.path)): file for file in sources}
    ambiguous = set()
    for name, file in by_name.items():
        subject = name.partition("-")[0]
        is_unnamed = (subject not in names.kebab(entry.content).split("-") for entry in _movable(file.document))
        if any(different_subjects(name, other, is_subject) for other in by_name) and any(is_unnamed):
            ambiguous.add(subject)
    return tuple(sorted(ambiguous))


def with_headers_of(sources: Sequence[StoredFile], text: str) -> str:
    """Give a text all that the sources' headers say. Lists are joined, and two values of one field are a conflict."""
    newline = Document(text).newline
    for file in sources:
        for key, lines in header.fields(file.text).items():
            own = header.fields(text).get(key, "")
            if (joined := _joined_field(key, own, lines, conflicts.last_number(text) + 1)) != own:
                text = header.set_field(text, key, joined, newline)
    for key in "aliases", "tags":  # A Logseq page has these as properties.
        known = getattr(Document(text).header, key)
        every = dict.fromkeys([*known, *(each for file in sources for each in getattr(file.document.header, key))])
        if len(every) > len(set(known)):
            text = header.set_field(text, key, header.field_line(key, tuple(every)), newline)
    pinned = any(file.document.header.pinned for file in sources)
    return edits.set_header(Document(text), pinned=pinned or None)


def _joined_field(key: str, own: str, other: str, conflict_number: int) -> str:
    own_value, other_value = header.value_of(own), header.value_of(other)
    if not own or own_value in ("", []):
        return other
    if own == other or other_value in ("", []) or own_value == other_value or key in ("description", "pinned"):
        return own
    if (items := fields.merged_list("", other, own)) is not None:
        return own if header.value_of(items) == own_value else items
    return fields.with_second_value(own, other, conflict_number)


def _movable(document: Document) -> list[Entry]:
    """Return the entries that may be put in date order. A file with sections keeps its own order."""
    return [] if document.has_sections else [entry for entry in document.entries if entry.date]


def _remainder(file: StoredFile, moved: Sequence[Entry]) -> tuple[str, str]:
    """Return a file's title, and its text without the header, the title and the moved entries."""
    document = file.document
    start = document.title.end if document.title else document.header.end
    edges = [start, *(edge for entry in moved for edge in (entry.start, entry.end)), len(file.text)]
    pieces = (file.text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))
    rest = "\n".join(edits.closed(piece) for piece in pieces if piece.strip())
    return document.title.text if document.title else names.title(file.path), rest


# Conflict copies


class Original(NamedTuple):
    path: str  # Where it was when the copy was made.
    heir: str | None  # Where its text is now. None if it was deleted.


def original_of(view: View, copy_path: str) -> Original | None:
    """Find the file that a conflict copy was made from. Return None if it is no copy, or all that there is of it."""
    if not (name := names.original_of_sync_copy(copy_path)):
        return None
    if path := view.files.find(view.spaces.shown(name)):
        return Original(path, path)
    for path in view.history.paths_named(view.spaces.shown(name)):
        last = view.history.lineage(path, lambda lineage: next(lineage, (0, None))[0])
        later = view.history.later_paths(path, last - 1)
        if last and copy_path not in later:  # A sync may have moved the file aside, and not yet fetched the other.
            return Original(path, later[-1] if later and view.files.exists(later[-1]) else None)
    return None


def merged_with_copy(view: View, original_path: str, current: str, copy_path: str, copy: str) -> str:
    """Return the `current` text of the original, with what only the copy has."""
    original = Document(current)
    on_purpose, outside = _removed_lines(view, original_path, current, copy)
    written, records = ids.written_in(copy), view.history.records(Document(copy).by_id)
    moved = {each for each, path in view.history.holders(written).items() if path != copy_path}
    known = {*ids.written_in("\n".join(on_purpose | outside)), *(record.entry_id for record in records), *moved}
    told_there = set(filterfalse(ids.is_derived, written)) - known
    copy = _without(Document(copy), on_purpose, original, told_there)
    # An edit from outside may have been the owner's, or the sync tool's overwriting. Only the owner can say which.
    document = Document(copy)
    only_here = (each for each in document.entries if each.id not in original.by_id)
    doubtful = [each for each in only_here if each.id in moved or (_lines(each.text) and _lines(each.text) <= outside)]
    copy = edits.set_marks(document, doubtful, conflict=True)
    purged = {record.entry_id for record in records if record.state == "purged"}
    return merge_files({}, {"": copy}, {"": current}, purged=purged, mark=True).texts[""]


def _removed_lines(view: View, path: str, current: str, copy: str) -> tuple[set[str], set[str]]:
    """Return the lines that a file has lost for good: first through MemFabric, and then by edits from outside."""
    view.history.notice([path])
    on_purpose, outside = set[str](), set[str]()
    for place in path, *view.history.later_paths(path, view.history.first_change(path)):
        removals = {number: text for number, text in view.history.removals(place, list) if text}
        for change in view.history.changes(Filter(numbers=list(removals))):
            if change.client != OUTSIDE:
                on_purpose |= _lines(removals[change.number])
            elif view.history.edit(change.number, place).before != copy:  # Otherwise it only moved the text aside.
                outside |= _lines(removals[change.number])
    return on_purpose - _lines(current), outside - _lines(current)


def _without(copy: Document, removed: set[str], original: Document, told_there: set[str]) -> str:
    """Take removed lines out of the copy, except from the entries that were first told where it was made.

    An entry that both have stays whole if the copy has added to it. Otherwise it brings only its marks.
    """
    for entry in reversed(copy.entries):
        own, same = _lines(entry.text), original.by_id.get(entry.id)
        if same and own & removed and own <= removed | _lines(same.text):
            copy = Document(edits.set_text(copy, entry, same.text, stamp=False))

    def spans(entry: Entry) -> list[tuple[int, int]]:
        if entry.id in original.by_id or entry.id in told_there:
            return []
        lines = re.compile(r".+\n?").finditer(copy.text, *edits.body_of(copy, entry))
        return [line.span() for line in lines if line[0].strip() in removed]

    return conflicts.without_lines(copy, [span for entry in copy.entries for span in spans(entry)])


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if re.search(r"\w", line)}
