"""What a change does or would do, in few enough lines to read before deciding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfabric.replies.pages import diffs, wording
from memfabric.replies.phrasing import counted, some
from memfabric.results.changes import Edit
from memfabric.results.reorganizing import Outcome

_MOST_LINES = 60


@dataclass(frozen=True)
class Preview:
    lines: Sequence[diffs.Line] = ()
    more_lines: int = 0
    name: str = ""
    note: str = ""


def gist(edits: Sequence[Edit], *, most: int) -> Preview:
    """Only the lines that say something, and were added or removed."""
    lines = [
        line
        for edit in edits
        for line in diffs.lines(edit.before, edit.after)
        if line.kind in ("added", "removed")
        and (line.changed or line.says_something)
        and not wording.is_own_title(line.text, edit.path)
    ]
    return Preview(lines[:most], max(0, len(lines) - most))


def of_file(edit: Edit, edits: Sequence[Edit]) -> Preview:
    """One of the files that `edits` touch. A renamed file shows no lines, as none of them changes."""
    name = wording.name(edit.name)
    if edit.after is None and (heirs := [each.name for each in edits if each.after == edit.before]):
        return Preview(name=name, note=f"Becomes {heirs[0]}")
    if edit.before is None and any(each.after is None and each.before == edit.after for each in edits):
        return Preview(name=name, note="The same text, under this name")
    lines = diffs.lines(edit.before, edit.after)
    note = "New file" if edit.before is None else "This file goes" if edit.after is None else ""
    return Preview(lines[:_MOST_LINES], max(0, len(lines) - _MOST_LINES), name, note)


def warnings(outcome: Outcome) -> Iterator[str]:
    if outcome.lost.entries:
        yield f"{counted(outcome.lost.entries, 'entry')} would no longer be in any of these files, but only in history."
    if outcome.lost.unpinned:
        yield "The result would not be pinned."
    if outcome.blurred:
        yield f"Entries that do not name their subject could no longer be told apart: {some(outcome.blurred, 5)}."
    if outcome.broken_links_in:
        yield f"Links would break in {some(outcome.broken_links_in, 5)}."
    if outcome.left_empty:
        yield f"{outcome.sources[0]} would be left with no entries."
