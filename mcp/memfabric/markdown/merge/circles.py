"""Entries that the two sides have superseded by each other, in a circle. Merged as they are, none would be live."""

from collections.abc import Mapping

from memfabric.markdown import edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.choices import Choices
from memfabric.markdown.merge.matching import Files

_Superseded = Mapping[str, tuple[str, Entry]]  # Each id has its file's path and its entry.


def without_circles(ours: Files, theirs: Files, choices: Choices) -> tuple[Files, Files]:
    """Make a conflict of the two entries that the sides hold true, by reviving each where it was superseded."""
    mine, other = _superseded(ours), _superseded(theirs)
    for their_choice in sorted(mine.keys() - other.keys()):
        our_choice = _latest(their_choice, mine)
        if our_choice not in mine and _latest(our_choice, other) == their_choice:
            (our_path, their_entry), (their_path, our_entry) = mine[their_choice], other[our_choice]
            keep = choices.in_file(our_path).ask("entry", "", our_entry.content, their_entry.content)
            is_marked = keep == "both" and choices.mark
            if keep != "ours":
                ours = _revived(ours, our_path, their_choice, our_choice if is_marked else None)
            if keep != "theirs":
                theirs = _revived(theirs, their_path, our_choice, their_choice if is_marked else None)
    return ours, theirs


def _superseded(files: Files) -> _Superseded:
    return {each.id: (path, each) for path, document in files.items() for each in document.entries if each.successor}


def _latest(entry_id: str, superseded: _Superseded) -> str:
    """Follow an entry's successors to the end."""
    seen = set()
    while entry_id in superseded and entry_id not in seen:
        seen.add(entry_id)
        entry_id = superseded[entry_id][1].successor or entry_id
    return entry_id


def _revived(files: Files, path: str, entry_id: str, rival: str | None) -> Files:
    entry = files[path].by_id[entry_id]
    is_in_conflict, rival = bool(rival) or entry.conflict, rival or entry.rival
    text = edits.set_marks(files[path], [entry], superseded=False, conflict=is_in_conflict, rival=rival)
    return {**files, path: Document(text)}
