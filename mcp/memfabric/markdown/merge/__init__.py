"""The three-way merge that sync, undo, conflict copies, editors, recovery and repeated imports all use.

It has two rules. Entries with ids merge by id, across files (`matching`, `entries`). Everything else merges by lines
(`unidentified`, `diff`, `outline`, `lines`). Headers and headings merge by their `fields`. To keep the two rules apart,
each entry of the first kind is replaced by a one-line placeholder while the lines are merged, and put back afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document
from memfabric.markdown.merge import matching, unidentified
from memfabric.markdown.merge.choices import Choices, Chooser, Conflict, Keep, changed
from memfabric.markdown.merge.circles import without_circles
from memfabric.markdown.merge.entries import MergedEntry, Records, Side, merge_entries
from memfabric.markdown.merge.fields import merge_header
from memfabric.markdown.merge.lines import merge_lines
from memfabric.markdown.merge.matching import Match, Version
from memfabric.markdown.merge.outline import PLACEHOLDER, without_lines_under_entries

__all__ = ["Conflict", "Keep", "Merged", "MergedFiles", "merge", "merge_files"]

Texts = Mapping[str, str | None]  # By path. A file that does not exist is absent, or None.

_BLANK_LINES = r"(?:[ \t]*\n)*"
_PLACEHOLDER_LINE = re.compile(rf"^(?P<gap>{_BLANK_LINES}){PLACEHOLDER}(?P<number>\d+)(?P<end>\n|\Z)", re.M)
_LEFT_OUT = f"{PLACEHOLDER}-"  # An entry that is replaced by this is taken out with its line.


@dataclass(frozen=True, slots=True)
class Merged:
    text: str
    conflicts: tuple[Conflict, ...] = ()


@dataclass(frozen=True, slots=True)
class MergedFiles:
    texts: dict[str, str]  # By path. A file that is not here is deleted.
    conflicts: tuple[Conflict, ...] = ()


def merge(base: str, ours: str, theirs: str, *, keep: Chooser = "both", mark: bool = False) -> Merged:
    """Merge three versions of one file, as `merge_files` does."""
    merged = merge_files({"": base}, {"": ours}, {"": theirs}, keep=keep, mark=mark)
    return Merged(merged.texts[""], merged.conflicts)


def merge_files(
    base: Texts,
    ours: Texts,
    theirs: Texts,
    *,
    removed: Collection[str] = (),
    purged: Collection[str] = (),
    live: Collection[str] = (),
    redacted: Mapping[str, Side] | None = None,
    keep: Chooser = "both",
    mark: bool = False,
) -> MergedFiles:
    """Apply to `base` what each side changed. Theirs comes first, keeps its id in a conflict, and wins of two moves.

    `removed`, `purged` and `live` are the ids on record as forgotten, purged or brought back. They decide about an
    entry that only one side has. `redacted` says for an entry which side has purged a phrase from it; that side's text
    wins. `keep` settles the conflicts, all alike or one by one, and `mark` marks those in which both are kept.
    A file that one side deleted stays only for the entries that the other added or corrected.
    """
    saved = [{path: text for path, text in texts.items() if text is not None} for texts in (base, ours, theirs)]
    saved_base, saved_ours, saved_theirs = saved
    if saved_ours == saved_theirs or (saved_base in saved[1:] and not (removed or purged or live)):
        return MergedFiles(changed(*saved))
    texts = {path: text for path, text in saved_theirs.items() if base.get(path) == ours.get(path) == text}
    paths = [path for path in saved_theirs | saved_ours | saved_base if path not in texts]
    old, mine, other = (_documents(files, paths) for files in saved)
    choices = Choices(keep, mark)
    mine, other = without_circles(mine, other, choices)
    old, mine, other, retired = unidentified.prepare(old, mine, other)

    matches = matching.match_entries(old, mine, other)
    by_lines = matching.left_to_lines(matches, old, mine, other)
    by_id = [match for match in matches if match not in by_lines]
    results = merge_entries(by_id, retired, Records(removed, purged, live, redacted or {}), choices)
    placeholders = _Placeholders(results, edited_by_hand={match.base.path for match in by_lines if match.base})

    for path in paths:
        documents = [files.get(path, Document("")) for files in (old, mine, other)]
        last_mark = max(conflicts.last_number(document.text) for document in documents)
        text = _merged_file(documents, placeholders, choices.in_file(path, last_mark))
        is_deleted = path not in mine or path not in other
        had_text = path in old or any(Document(files.get(path, "")).entries for files in saved)
        if not (is_deleted and had_text) or Document(text).entries:
            texts[path] = _as_saved(text, base.get(path), ours.get(path), theirs.get(path))
    return MergedFiles(texts, tuple(choices.conflicts))


def _documents(texts: Mapping[str, str], paths: list[str]) -> matching.Files:
    return {path: Document(edits.plain_newlines(texts[path])) for path in paths if path in texts}


class _Placeholders:
    """Takes the entries that were merged by id out of each version of a file, and puts the results back."""

    def __init__(self, results: Mapping[Match, list[MergedEntry]], edited_by_hand: Collection[str]) -> None:
        # For each path, these have the placeholders of the base, of ours and of theirs.
        self._lines: defaultdict[str, list[dict[Version, str]]] = defaultdict(lambda: [{}, {}, {}])
        self._results: defaultdict[str, dict[int, list[MergedEntry]]] = defaultdict(dict)
        for number, (match, entries) in enumerate(results.items()):
            blocks = [entry.block for entry in entries]
            is_as_written = match.is_new_without_id and all([side.block] == blocks for side in match.sides)
            if is_as_written and (len(match.sides) == 1 or entries[0].path in edited_by_hand):
                continue  # It may be a hand correction of another entry, so its lines stay in the text.
            for place, version in enumerate((match.base, match.ours, match.theirs)):
                # An entry that stays though one side removed it counts as an addition of the other side.
                is_added_again = version is match.base and entries and len(match.sides) == 1
                line = _LEFT_OUT if is_added_again else f"{PLACEHOLDER}{number}"
                if version:
                    self._lines[version.path][place][version] = line
            if entries:
                self._results[entries[0].path][number] = entries

    def taken_out(self, path: str, documents: list[Document]) -> list[str]:
        """Return the bodies of the three versions of a file, with placeholders for their entries."""
        bodies = []
        for document, lines in zip(documents, self._lines[path], strict=True):
            spans = {(each.entry.start, each.entry.start + len(each.block)): line for each, line in lines.items()}
            body = edits.splice(document.text, spans)[document.header.end :]
            bodies.append(re.sub(rf"^{_BLANK_LINES}{_LEFT_OUT}\n?", "", body, flags=re.M))
        return bodies

    def put_back(self, path: str, body: str) -> str:
        """Replace each placeholder by its merged entries. One that has lost its placeholder goes to the end."""
        waiting = dict(self._results[path])

        def replacement(line: re.Match[str]) -> str:
            if not (entries := waiting.pop(int(line["number"]), None)):
                return ""
            *others, last = (entry.block for entry in entries)
            if line.end() < len(body) and Document(last).outline.open_fence and body[line.end() :].strip():
                last = edits.closed(last).removesuffix("\n")
            return line["gap"] + "\n".join([*map(edits.closed, others), last]) + line["end"]

        text = _PLACEHOLDER_LINE.sub(replacement, body)
        if not body.startswith("\n"):  # The first entry may be gone, and the blank line after it with it.
            text = text.lstrip("\n")
        missing = [edits.closed(entry.block) for entries in waiting.values() for entry in entries]
        return edits.append(Document(text), missing) if missing else text


def _merged_file(documents: list[Document], placeholders: _Placeholders, choices: Choices) -> str:
    old, mine, other = (document.text[: document.header.end] for document in documents)
    header = merge_header(old, mine, other, choices)
    old, mine, other = placeholders.taken_out(choices.path, documents)
    body = placeholders.put_back(choices.path, without_lines_under_entries(merge_lines(old, mine, other, choices)))
    if header and body and not header.endswith("\n"):
        header += "\n"
    return header + body


def _as_saved(text: str, base: str | None, ours: str | None, theirs: str | None) -> str:
    """Give a merged text the file's line ends, as either side has changed them."""
    versions = [each or base or theirs or ours or "" for each in (base, ours, theirs)]
    newline = changed(*(Document(each).newline for each in versions))
    # A side whose text is the result keeps its bytes, even if its line ends are mixed.
    whole = changed(*versions)
    if edits.plain_newlines(whole) == text and Document(whole).newline == newline:
        return whole
    return text.replace("\n", newline)
