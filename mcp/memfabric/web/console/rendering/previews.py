"""What a change does or would do, in few enough lines to read before deciding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.store.changes import Edit
from memfabric.topics.phrasing import counted, some
from memfabric.topics.reorganize import outcome as reorganizing
from memfabric.topics.reorganize.outcome import Outcome
from memfabric.web.console.rendering import diffs, wording

_MOST_LINES = 60


@dataclass(frozen=True)
class Preview:
    lines: Sequence[diffs.Line] = ()
    more_lines: int = 0
    name: str = ""
    note: str = ""


def changed_lines(edits: Sequence[Edit], *, most: int) -> Preview:
    """Keep only the lines that say something, and were added or removed."""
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
    """Preview the first files, and count the rest. A file that is only renamed shows no lines."""
    made = {edit.after: edit for edit in edits if edit.before is None}
    renamed = {edit: made[edit.before] for edit in edits if edit.after is None and edit.before in made}
    others = [edit for edit in edits if edit not in renamed and edit not in renamed.values()]
    shown = [Preview(name=old.name, note=f"Becomes {new.name}, with the same text") for old, new in renamed.items()]
    return [*shown, *map(_of_file, others[:most])], len(others[most:])


def _of_file(edit: Edit) -> Preview:
    lines = diffs.lines(edit.before, edit.after)
    note = "New file" if edit.before is None else "This file goes" if edit.after is None else ""
    return Preview(lines[:_MOST_LINES], len(lines[_MOST_LINES:]), wording.name(edit.name), note)


def warnings(preview: reorganizing.Preview) -> Iterator[str]:
    for outcome in preview.outcomes:
        yield from _warnings(outcome)
    for edit in preview.edits:
        if edit.after and names.is_archived(edit.path):
            before, after = Document(edit.before or ""), Document(edit.after)
            if after.header.pinned and edit.before is None:
                yield "This file is pinned, but in the archive it will no longer be given to your AIs unasked."
            if _in_every_opening(after) > _in_every_opening(before):
                yield "In the archive, entries marked Always and open to-dos are no longer given to your AIs unasked."


def _in_every_opening(document: Document) -> int:
    return sum(entry.kind in ("always", "todo") and not entry.superseded for entry in document.entries)


def _warnings(outcome: Outcome) -> Iterator[str]:
    if outcome.lost.entries:
        yield f"{counted(outcome.lost.entries, 'entry')} would no longer be in any of these files, but only in history."
    if outcome.lost.unpinned:
        yield "The result would not be pinned."
    if outcome.ambiguous_subjects:
        subjects = some(outcome.ambiguous_subjects, 5)
        yield f"Entries that do not name their subject could no longer be told apart: {subjects}."
    if outcome.broken_links_in:
        yield f"Links would break in {some(outcome.broken_links_in, 5)}."
    if outcome.left_empty:
        yield f"{outcome.left_empty[0]} would be left with no entries."
