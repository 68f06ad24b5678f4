"""What a change does or would do, in few enough lines to read before deciding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfabric.store.changes import Edit
from memfabric.topics.reorganize.outcome import Outcome
from memfabric.topics.replies.phrasing import counted, some
from memfabric.web.console.rendering import diffs, wording

_MOST_LINES = 60


@dataclass(frozen=True)
class Preview:
    lines: Sequence[diffs.Line] = ()
    more_lines: int = 0
    name: str = ""
    note: str = ""


def changed_lines(edits: Sequence[Edit], *, most: int) -> Preview:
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


def of_files(edits: Sequence[Edit], *, most: int) -> tuple[list[Preview], int]:
    """The first files, and how many more there are. A renamed one shows no lines, as none of them changes."""
    made = {edit.after: edit for edit in edits if edit.before is None}
    renamed = {edit: made[edit.before] for edit in edits if edit.after is None and edit.before in made}
    others = [edit for edit in edits if edit not in renamed and edit not in renamed.values()]
    shown = [Preview(name=old.name, note=f"Becomes {new.name}, with the same text") for old, new in renamed.items()]
    return [*shown, *map(_of_file, others[:most])], len(others[most:])


def _of_file(edit: Edit) -> Preview:
    lines = diffs.lines(edit.before, edit.after)
    note = "New file" if edit.before is None else "This file goes" if edit.after is None else ""
    return Preview(lines[:_MOST_LINES], len(lines[_MOST_LINES:]), wording.name(edit.name), note)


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
