"""What a person does to one entry: correcting its words, date and marks, or forgetting it."""

import datetime
from typing import Any, TypedDict, Unpack

from memfabric.errors import Invalid, Stale
from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.passages import one_line
from memfabric.markdown.shown_ids import split_quote, without_ids
from memfabric.store.draft import Draft
from memfabric.topics.lookup import Finder, Found
from memfabric.topics.writing import edit, guards
from memfabric.topics.writing.edit import Updated
from memfabric.topics.writing.supersede import write_found
from memfabric.view.view import View

_LONGEST_LABEL = 300


class EntryEdit(TypedDict, total=False):
    """What is to change about an entry. What is left out stays, and None takes a date or a mark off."""

    text: str
    label: str
    date: datetime.date | None
    expires: datetime.date | None
    superseded: bool
    kind: str | None
    when: datetime.date | str | None
    repeats: str | None


def edit_entry(view: View, reference: str, *, was: str | None = None, **changes: Unpack[EntryEdit]) -> Updated:
    """Change an entry in one step. `was` is its content as the person saw it, so that no later edit is overwritten."""
    guards.check_entry(changes.get("text", ""))
    view.refresh()
    with view.change("update") as draft:
        found = _unchanged_entry(view, draft, reference, was)
        text = _edited(found.file.document, found.whole, changes, view.today())
        result = write_found(draft, found.file, conflicts.settle_edited(found.file.document, text))
    return edit.outcome(view, draft.number, result)


def forget_entry(view: View, reference: str, *, was: str | None = None) -> Updated:
    view.refresh()
    with view.change("forget") as draft:
        found = _unchanged_entry(view, draft, reference, was)
        text = edits.remove(found.file.document, [found.whole])
        result = write_found(draft, found.file, conflicts.settle_edited(found.file.document, text))
    return edit.outcome(view, draft.number, result, forgotten=found.whole.content)


def _unchanged_entry(view: View, draft: Draft, reference: str, was: str | None) -> Found:
    found = Finder(view, draft).whole_entry(reference)
    if was is not None and normalize(was) != normalize(found.whole.content):
        raise Stale("That entry has changed since you saw it. Look at it again, and redo the edit on that.")
    return found


def _edited(document: Document, entry: Entry, changes: EntryEdit, today: datetime.date) -> str:
    text = edits.trimmed(without_ids(changes["text"])) if "text" in changes else entry.text
    label = changes.get("label", entry.label)
    if label != entry.label:
        label = one_line(split_quote(label)[0], _LONGEST_LABEL)
    if not (text or label):
        raise Invalid("The entry would be empty. Give its text, or forget it.")

    # A step may change the entry's handle, so it is found again by its position.
    position = document.entries.index(entry)
    if fields := _mark_changes(entry, changes, today):
        document = document.with_text(edits.set_marks(document, [entry], **fields))
    day = changes.get("date", entry.date)
    is_new_heading = (day, label) != (entry.date, entry.label)
    # A paragraph needs its heading before it can take several lines, and an entry with no text needs its label.
    if is_new_heading and not (entry.has_heading and text):
        document = document.with_text(edits.set_heading(document, document.entries[position], day, label))
        position, is_new_heading = position if entry.has_heading else -1, False
    if text != entry.text:
        document = document.with_text(edits.set_text(document, document.entries[position], text))
    return edits.set_heading(document, document.entries[position], day, label) if is_new_heading else document.text


def _mark_changes(entry: Entry, changes: EntryEdit, today: datetime.date) -> dict[str, Any]:
    """Return the fields of `Marks` that differ from the entry's."""
    fields = guards.as_marks(
        (changes["kind"] or guards.NONE) if "kind" in changes else None,
        (changes["when"] or guards.NONE) if "when" in changes else None,
        (changes["repeats"] or guards.NONE) if "repeats" in changes else None,
    )
    guards.check_repeats(fields, entry)
    if "expires" in changes:
        fields["expires"] = changes["expires"]
    if changes.get("superseded", entry.superseded) != entry.superseded:
        fields |= {"superseded": not entry.superseded, "superseded_on": today}
    return {field: value for field, value in fields.items() if getattr(entry, field) != value}
