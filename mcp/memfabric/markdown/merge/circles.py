"""Two entries of which each side has superseded one by the other. Merged as they are, neither would be live."""

from memfabric.markdown import edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.choices import Choices
from memfabric.markdown.merge.matching import Files


def without_circles(ours: Files, theirs: Files, choices: Choices) -> tuple[Files, Files]:
    """Make a conflict of each such pair, by making an entry live again on the side that superseded it."""
    mine, other = _superseded(ours), _superseded(theirs)
    for entry_id, (our_path, their_choice) in mine.items():
        their_path, our_choice = other.get(their_choice.successor or "", ("", None))
        if our_choice and our_choice.successor == entry_id and entry_id not in other and our_choice.id not in mine:
            keep = choices.in_file(our_path).ask("entry", "", our_choice.content, their_choice.content)
            is_marked = keep == "both" and choices.mark
            if keep != "ours":
                ours = _revived(ours, our_path, entry_id, is_marked)
            if keep != "theirs":
                theirs = _revived(theirs, their_path, our_choice.id, is_marked)
    return ours, theirs


def _superseded(files: Files) -> dict[str, tuple[str, Entry]]:
    return {each.id: (path, each) for path, document in files.items() for each in document.entries if each.successor}


def _revived(files: Files, path: str, entry_id: str, is_marked: bool) -> Files:
    entry = files[path].by_id[entry_id]
    rival = entry.successor if is_marked else entry.rival
    text = edits.set_marks(files[path], [entry], superseded=False, conflict=is_marked or entry.conflict, rival=rival)
    return {**files, path: Document(text)}
