"""What a person does to one entry of a file that they have before them."""

from collections.abc import Callable
from datetime import date

from memfabric.errors import Invalid, NotFound
from memfabric.markdown import edits
from memfabric.markdown.document import Document, Entry
from memfabric.topics.results.writing import Marks, Updated
from memfabric.topics.writing import edit, guards
from memfabric.view.view import View


def edit_entry(view: View, name: str, position: int, text: str, version: str, marks: Marks | None = None) -> Updated:
    """Change one entry's text, date and marks, or with neither text nor marks forget the entry."""
    guards.check_entry(text)
    forgets = not (text.strip() or marks)

    def edited(document: Document, entry: Entry) -> str:
        if forgets:
            return edits.remove(document, [entry])
        if not (text.strip() or entry.label):
            raise Invalid("The content is empty. Give the fact to remember, in a sentence or two.")
        if marks:
            document, entry = _marked(document, position, marks, view.today())
        return document.text if edits.trimmed(text) == entry.text else edits.set_text(document, entry, text)

    return _change(view, name, position, version, edited, forgets=forgets)


def settle(view: View, name: str, position: int, version: str) -> Updated:
    """Keep this wording of an entry in conflict, and forget the other."""

    def settled(document: Document, entry: Entry) -> str:
        if rival := edits.rival(document, entry):
            return edits.remove(document, [rival])
        return edits.settle(document, [entry])

    return _change(view, name, position, version, settled)


def _change(
    view: View,
    name: str,
    position: int,
    version: str,
    edited: Callable[[Document, Entry], str],
    *,
    forgets: bool = False,
) -> Updated:
    with view.change("forget" if forgets else "update") as draft:
        file = view.files.open(name, draft)
        name = view.files.name_of(file.path)
        guards.check_version(name, file, version)
        if not 0 <= position < len(file.document.entries):
            raise NotFound(f"{name} has no entry {position}. Read it again.")
        entry = file.document.entries[position]
        result = draft.write(file.path, edits.settle_edited(file.document, edited(file.document, entry)))
    return edit.outcome(view, draft.number, file, result, forgotten=entry.content if forgets else "")


def _marked(document: Document, position: int, marks: Marks, today: date) -> tuple[Document, Entry]:
    """The document with the marks that differ set, and the entry in it."""
    was = document.entries[position]
    if marks.expires != was.expires:
        document = Document(edits.set_marks(document, [was], expires=marks.expires))
    if marks.superseded != was.superseded:
        entry = document.entries[position]
        document = Document(edits.set_marks(document, [entry], superseded=marks.superseded, superseded_on=today))
    if marks.date != was.date:
        document = Document(edits.set_date(document, document.entries[position], marks.date))
        position = position if was.has_heading else -1
    return document, document.entries[position]
