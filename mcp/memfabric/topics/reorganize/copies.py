"""Merging the conflict copy that Dropbox, Nextcloud or Syncthing has left beside a file.

No such tool records the version that the two have in common. So both are kept, by id and by lines, except for what
history shows to have been taken out of the original.
"""

import re
from typing import NamedTuple

from memfabric.markdown import conflicts, edits, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge import merge_files
from memfabric.store.changes import OUTSIDE, Filter
from memfabric.view.view import View


class Original(NamedTuple):
    path: str  # Where it was when the copy was made.
    heir: str | None  # Where its text is now. None if it was deleted.


def original_of(view: View, copy_path: str) -> Original | None:
    """Return None for a file that is no conflict copy, or that is all there is of its original."""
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


def merged_with_copy(view: View, original_path: str, current: str, copy: str) -> str:
    """Return the `current` text of the original, with what only the copy has."""
    original = Document(current)
    on_purpose, outside = _removed_lines(view, original_path, current, copy)
    copy = _without(Document(copy), on_purpose, original)
    # An edit from outside may have been the owner's, or the sync tool's overwriting. Only the owner can say which.
    document = Document(copy)
    doubtful = [each for each in document.entries if each.id not in original.by_id and _lines(each.text) <= outside]
    copy = edits.set_marks(document, filter(lambda each: _lines(each.text), doubtful), conflict=True)
    records = view.history.records(each.id for each in document.entries)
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


def _without(copy: Document, removed: set[str], original: Document) -> str:
    """Take removed lines out of the copy. An entry that both have stays whole if the copy has added to it."""

    def spans(entry: Entry) -> list[tuple[int, int]]:
        own, same = _lines(entry.text), original.by_id.get(entry.id)
        if same and own & removed:
            return [(entry.start, entry.end)] if own <= removed | _lines(same.text) else []
        lines = re.compile(r".+\n?").finditer(copy.text, *edits.body_of(copy, entry))
        return [line.span() for line in lines if line[0].strip() in removed]

    return conflicts.without_lines(copy, [span for entry in copy.entries for span in spans(entry)])


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if re.search(r"\w", line)}
