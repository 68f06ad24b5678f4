"""The three-way merge that sync, undo, conflict copies, editors, recovery and repeated imports all use.

It has two rules. Entries with ids merge by id, across files (`matching`, `entries`). Everything else merges by lines
(`diff`, `outline`, `lines`). Headers and headings merge by their `fields`. To keep the two rules apart, each entry of
the first kind is replaced by a one-line placeholder while the lines are merged, and put back afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document
from memfabric.markdown.merge import matching
from memfabric.markdown.merge.choices import Choices, Chooser, Conflict, FileChoices, Keep, changed
from memfabric.markdown.merge.entries import Records, Side, Wording, merge_entries
from memfabric.markdown.merge.fields import merge_header
from memfabric.markdown.merge.lines import merge_lines
from memfabric.markdown.merge.matching import Held, Versions
from memfabric.markdown.merge.outline import PLACEHOLDER, without_lines_under_entries

__all__ = ["Conflict", "Keep", "Merged", "MergedFiles", "merge", "merge_files"]

Texts = Mapping[str, str | None]  # By path. A file that does not exist is absent, or None.

_PLACEHOLDER_LINE = re.compile(rf"^(?P<gap>(?:[ \t]*\n)*){PLACEHOLDER}(?P<number>\d+)(?P<end>\n|\Z)", re.M)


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
    append_only: Collection[str] = (),
    keep: Chooser = "both",
    mark: bool = False,
) -> MergedFiles:
    """Apply to `base` what each side changed. Theirs comes first, keeps its id in a conflict, and wins of two moves.

    `removed`, `purged` and `live` are the ids on record as forgotten, purged or brought back. They decide about an
    entry that only one side has. `redacted` says for an entry which side has purged a phrase from it; that side's text
    wins. `keep` settles the conflicts, all alike or one by one, and `mark` marks those in which both are kept.
    A file that one side deleted stays only for the entries that the other added or corrected.
    `append_only` has the paths at which their text can only be added to, so that their ids must stay.
    """
    raw = [{path: text for path, text in texts.items() if text is not None} for texts in (base, ours, theirs)]
    if raw[1] == raw[2] or (raw[0] in raw[1:] and not (removed or purged or live)):
        return MergedFiles(changed(*raw))
    paths = [path for path in raw[2] | raw[1] | raw[0] if len({texts.get(path) for texts in raw}) > 1]
    texts = {path: text for path, text in raw[2].items() if raw[0].get(path) == raw[1].get(path) == text}
    old, mine, other = (
        {path: Document(edits.plain_newlines(each[path])) for path in paths if path in each} for each in raw
    )
    mine, other = matching.without_carried_lines(mine, old, other), matching.without_carried_lines(other, old, mine)

    choices = Choices(keep, mark)
    found = matching.match(old, mine, other, append_only)
    loose = matching.left_to_lines(found, old, mine, other)
    records = Records(removed, purged, live, redacted or {})
    results = merge_entries([each for each in found if each not in loose], records, choices)
    placeholders = _Placeholders(results, {each.base.path for each in loose if each.base})

    for path in paths:
        documents = [files.get(path, Document("")) for files in (old, mine, other)]
        last_number = max(conflicts.last_number(each.text) for each in documents)
        text = _merged_file(path, documents, placeholders, FileChoices(choices, path, last_number))
        versions = [each.get(path) for each in raw]
        had_entries = path in old or any(Document(each or "").entries for each in versions)
        if None not in versions[1:] or Document(text).entries or not had_entries:
            texts[path] = _as_saved(text, *versions)
    return MergedFiles(texts, tuple(choices.conflicts))


class _Placeholders:
    """Takes the entries that were merged by id out of each version of a file, and puts the results back."""

    def __init__(self, results: Mapping[Versions, list[Wording]], edited_by_hand: Collection[str]) -> None:
        self._held: defaultdict[tuple[int, str], dict[Held, int]] = defaultdict(dict)  # By version and path.
        self._results: defaultdict[str, dict[int, list[Wording]]] = defaultdict(dict)
        for number, (each, wordings) in enumerate(results.items()):
            if _is_new_without_id(each, wordings) and (len(each.sides) == 1 or wordings[0].path in edited_by_hand):
                continue  # It may be a hand correction of another entry, so its lines stay in the text.
            # An entry that stays though one side removed it counts as an addition of the other side.
            is_kept = bool(wordings) and len(each.sides) == 1
            for version, held in enumerate((each.base, each.ours, each.theirs)):
                if held:
                    self._held[version, held.path][held] = -1 if version == 0 and is_kept else number
            if wordings:
                self._results[wordings[0].path][number] = wordings

    def taken_out(self, version: int, path: str, document: Document) -> str:
        """Return the body of one version of a file: 0 for the base, 1 for ours and 2 for theirs."""
        spans = {
            (held.entry.start, held.entry.start + len(held.block)): f"{PLACEHOLDER}{number}"
            for held, number in self._held[version, path].items()
        }
        body = edits.splice(document.text, spans)[document.header.end :]
        return re.sub(rf"^(?:[ \t]*\n)*{PLACEHOLDER}-1\n?", "", body, flags=re.M) if version == 0 else body

    def put_back(self, path: str, body: str) -> str:
        waiting = dict(self._results[path])

        def entries(line: re.Match[str]) -> str:
            if not (wordings := waiting.pop(int(line["number"]), None)):
                return ""
            blocks = [edits.closed(each.block) + "\n" for each in wordings[:-1]] + [wordings[-1].block]
            if line.end() < len(body) and Document(blocks[-1]).outline.open_fence and body[line.end() :].strip():
                blocks[-1] = edits.closed(blocks[-1]).removesuffix("\n")
            return line["gap"] + "".join(blocks) + line["end"]

        text = _PLACEHOLDER_LINE.sub(entries, body)
        if not body.startswith("\n"):  # The first entry may be gone, and the blank line after it with it.
            text = text.lstrip("\n")
        missing = [edits.closed(each.block) for wordings in waiting.values() for each in wordings]
        return edits.append(Document(text), missing) if missing else text


def _is_new_without_id(each: Versions, wordings: list[Wording]) -> bool:
    blocks = [wording.block for wording in wordings]
    return (
        bool(blocks) and not each.base and all(not held.entry.has_id and [held.block] == blocks for held in each.sides)
    )


def _merged_file(path: str, documents: list[Document], placeholders: _Placeholders, choices: FileChoices) -> str:
    old, mine, other = (each.text[: each.header.end] for each in documents)
    header = merge_header(old, mine, other, choices)
    old, mine, other = (placeholders.taken_out(version, path, each) for version, each in enumerate(documents))
    body = placeholders.put_back(path, without_lines_under_entries(merge_lines(old, mine, other, choices)))
    return header + "\n" + body if header and body and not header.endswith("\n") else header + body


def _as_saved(text: str, base: str | None, ours: str | None, theirs: str | None) -> str:
    """Give a merged text the file's line ends, as either side has changed them."""
    versions = [each or base or theirs or ours or "" for each in (base, ours, theirs)]
    newline = changed(*(Document(each).newline for each in versions))
    # A side whose text is the result keeps its bytes, even if its line ends are mixed.
    whole = changed(*versions)
    if edits.plain_newlines(whole) == text and Document(whole).newline == newline:
        return whole
    return text.replace("\n", newline)
