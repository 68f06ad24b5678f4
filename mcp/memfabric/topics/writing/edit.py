"""Correcting, forgetting and rewriting: by a file's text, as a model does, or one entry at a time, as a person does."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

from memfabric.errors import Invalid, NotFound, Stale, Unreadable
from memfabric.markdown import conflicts, edits, names, schedule, shown_ids
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.merge import Conflict, Keep, merge
from memfabric.markdown.passages import excerpt, one_line
from memfabric.markdown.shown_ids import split_quote, without_ids
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.text import STOPS, WIDE_STOPS
from memfabric.topics.lookup import Finder, Found, Reference
from memfabric.topics.opening import standing
from memfabric.topics.opening.standing import cut_pin_lines
from memfabric.topics.phrasing import counted, size, some
from memfabric.topics.provenance import remainder
from memfabric.topics.writing import guards
from memfabric.topics.writing.losses import Losses, how_to_undo, losses, lost_lines
from memfabric.view.view import View

Choices = Mapping[int, Keep] | None

_LONGEST_LABEL = 300


class Clash(Stale):
    """A save met another's change to the same lines. Save again with this `version`, and `keep` for each conflict."""

    def __init__(self, message: str, conflicts: Sequence[Conflict], version: str) -> None:
        super().__init__(message)
        self.conflicts = tuple(conflicts)
        self.version = version


@dataclass(frozen=True)
class Updated:
    """What an edit of a file did."""

    name: str
    change: int | None  # None if the text was like this already.
    version: str
    entries: int
    size: int
    description: str
    lost: Losses = field(default_factory=Losses)
    still_in: tuple[str, ...] | None = None  # After forgetting: the files in which the text still occurs.
    merged: bool = False  # Someone else had changed the file, and both changes are kept.
    cut_pins: tuple[str, ...] = ()  # If the file is pinned, those that a listing cannot show whole.
    cut_rules: tuple[str, ...] = ()  # If it is the rules, the lines that a listing leaves out.

    @classmethod
    def of(cls, name: str, change: int | None, file: StoredFile) -> "Updated":
        return cls(name, change, file.version, len(file.document.entries), file.size, file.document.header.description)


def update(view: View, name: str, content: str, *, old_text: str | None, version: str | None) -> Updated:
    """Replace `old_text`, or the whole file, with the guards that a model's text needs."""
    forgets = bool(old_text) and not content
    with view.change("forget" if forgets else "update") as draft:
        try:
            file = view.files.open(name, draft)
        except NotFound as error:
            raise NotFound(f"{error} To start a new file, use remember.") from None
        name = view.files.name_of(file.path)
        guards.check_version(name, file, version)
        guards.check_no_key(content, stored=file.text)
        if old_text:
            text, old_text = _edited(view, name, file, old_text, content)
        else:
            text = _rewritten(name, file, content, version)
        result = draft.write(file.path, conflicts.settle_edited(file.document, text))
    unpinned = file.document.header.pinned and not result.document.header.pinned
    lost = Losses(unpinned=unpinned) if old_text else losses([file.text], [text])
    return replace(_updated(view, draft.number, result, forgotten=old_text if forgets else None), lost=lost)


def save(view: View, name: str, text: str, version: str, *, base: str | None = None, keep: Choices = None) -> Updated:
    """Store what a person made of the whole text in an editor, merged with what others did since it was `base`."""
    guards.check_content(text)
    with view.change("update") as draft:
        file = view.files.open(name, draft)
        saved = as_saved(view.files.name_of(file.path), file, text, version, base, keep)
        (saved,) = shown_ids.keep_ids([file.document], [saved])
        result = draft.write(file.path, conflicts.settle_edited(file.document, saved))
    return replace(_updated(view, draft.number, result), merged=version != file.version or bool(keep))


def delete(view: View, name: str, version: str | None) -> int:
    with view.change("delete") as draft:
        file = view.files.open(name, draft)
        guards.check_version(view.files.name_of(file.path), file, version)
        draft.delete(file.path)
    assert draft.number
    return draft.number


def as_saved(name: str, file: StoredFile, text: str, version: str, base: str | None, keep: Choices) -> str:
    """Return an editor's text in the file's style, merged with what others have written since it showed `base`."""
    ours = guards.as_file_text(file.document, text)
    if base is None:
        guards.check_version(name, file, version)
        return ours
    # The base decides, and not the version: a caller may have fetched a newer version than the text that it edited.
    opened = guards.as_file_text(file.document, base)
    if opened == guards.as_file_text(file.document, file.text):
        return ours
    chosen = keep if keep and version == file.version else {}
    merged = merge(opened, ours, file.text, keep=lambda conflict: chosen.get(conflict.number, "both"))
    if any(conflict.number not in chosen for conflict in merged.conflicts):
        message = f"{name} was changed meanwhile, in the same place. Choose which version to keep."
        raise Clash(message, merged.conflicts, file.version)
    return merged.text


def replaced(view: View, name: str, file: StoredFile, old_text: str, content: str) -> str:
    """Return a file's text with `content` in the one place where it has `old_text`."""
    guards.check_entry(content)
    start, end = _only_place(view, name, file, old_text)
    if content == old_text:  # That is how a wording in conflict is confirmed.
        return conflicts.confirm(file.document, start, end)
    if content:
        text = edits.splice(file.text, {(start, end): edits.in_style_of(file.document, content)})
    else:
        text = edits.cut(file.document, start, end)
    guards.check_structure(file.document, Document(text), old_text)
    return text


def occurrences(view: View, texts: Iterable[str]) -> tuple[str, ...]:
    """Name the files that still have any of these forgotten texts."""
    wanted = set()
    for text in texts:
        as_entries = Document(shown_ids.without_ids(text)).entries
        wanted.add(normalize(as_entries[0].content if len(as_entries) == 1 else text).rstrip(STOPS + WIDE_STOPS))

    def has_any(text: str) -> bool:
        normalized = normalize(text)
        return any(each in normalized for each in wanted if each)

    found = [view.files.name_of(file.path) for file in view.files.read_each(archive=True) if has_any(file.text)]
    with suppress(Unreadable):
        if has_any(view.rules().text):
            found.append("the rules")
    return tuple(found)


def _updated(view: View, change: int | None, file: StoredFile, *, forgotten: str | None = None) -> Updated:
    """Describe a file that was just edited."""
    return replace(
        Updated.of(view.files.name_of(file.path), change, file),
        still_in=occurrences(view, [forgotten]) if forgotten else None,
        cut_pins=standing.cut_pins(view, [file]) if change else (),
    )


def _edited(view: View, name: str, file: StoredFile, old_text: str, content: str) -> tuple[str, str]:
    """Return the new text, in which every entry has the id that it had, and the words that were replaced."""
    start, _, quote = Reference.parse(old_text)
    if start and not quote:  # An id alone stands for all of its entry's text.
        guards.check_entry(content)
        entry = Finder(view).meant(old_text, file)[0].whole
        if not content:
            return edits.remove(file.document, [entry]), entry.content
        return edits.set_text(file.document, entry, guards.as_entry_text(content)), entry.content
    text = replaced(view, name, file, old_text, shown_ids.without_last_id(content))
    (text,) = shown_ids.keep_ids([file.document], [text], give_new=not names.is_archived(file.path), is_edit=True)
    return text, shown_ids.split_quote(old_text)[0]


def _rewritten(name: str, file: StoredFile, content: str, version: str | None) -> str:
    guards.check_content(content)
    if version is None:
        to_add = "To add a fact, use remember. If you do mean to shorten the file, read it and pass its version."
        guards.check_not_gutted(name, file, content, to_add=to_add)
    guards.check_seen_whole(name, file)
    text = edits.with_header_of(file.document, guards.as_file_text(file.document, content))
    return shown_ids.keep_ids([file.document], [text], give_new=not names.is_archived(file.path))[0]


def _only_place(view: View, name: str, file: StoredFile, old_text: str) -> tuple[int, int]:
    spans = shown_ids.find_exactly(file.document, old_text)
    if len(spans) > 1:
        raise Invalid(f"old_text occurs more than once in {name}. Give more of the text around it.")
    if spans:
        return spans[0]
    hint = "Read it again."
    with suppress(Invalid, NotFound):
        for near in Finder(view).candidates(old_text, file)[:1]:
            hint = f"It is stored as {excerpt(near.whole.content, 300)!r}."
    raise Invalid(f"old_text does not occur in {name}. {hint} Copy the text exactly.")


def update_reply(result: Updated) -> str:
    if not result.change:
        return f"{result.name} has that text already (version {result.version}). Nothing changed."
    facts = f"{counted(result.entries, 'entry')}, {size(result.size)}, version {result.version}"
    if result.still_in is None:
        costs = [*lost_lines(result.lost), how_to_undo(result.change)] if result.lost else []
        opening = f"Updated {result.name} ({facts}): change {result.change}."
        return "\n".join([opening, *costs, *cut_pin_lines(result.cut_pins)])
    lines = [
        f"Removed from {result.name} ({facts}): change {result.change}.",
        f"It still occurs in {some(result.still_in, 10)}."
        if result.still_in
        else "No file has these exact words now. A query finds any other wording.",
        "History keeps it, for an undo, until the user purges it (`memfabric purge`, or its web console). No tool can.",
    ]
    if not result.entries:
        lines.append(
            "The file has no entries left, but its name and description still show: delete it with reorganize."
        )
    elif result.description:
        lines.append(f"If the description ({result.description!r}) gives it away, change that with remember.")
    return "\n".join(lines + lost_lines(result.lost) + cut_pin_lines(result.cut_pins))


class EntryFields(TypedDict, total=False):
    """What is to change about an entry. What is left out stays, and None takes a date or a mark off."""

    text: str
    label: str
    date: datetime.date | None
    expires: datetime.date | None
    superseded: bool
    kind: str | None
    when: datetime.date | str | None
    repeats: str | None


def edit_entry(view: View, reference: str, *, was: str | None = None, **changes: Unpack[EntryFields]) -> Updated:
    """Change an entry in one step. `was` is its content as the person saw it, so that no later edit is overwritten."""
    guards.check_entry(changes.get("text", ""))
    view.refresh()
    with view.change("update") as draft:
        found = _unchanged_entry(view, draft, reference, was)
        is_put_back = found.whole.superseded and changes.get("superseded") is False
        text = _edited_entry(found.file.document, found.whole, changes, view.today())
        result = draft.write(found.file.path, conflicts.settle_edited(found.file.document, text))
        if is_put_back and (kept := remainder(Finder(view, draft), found)):  # Or else that part would stand twice.
            without = draft.write(kept.file.path, edits.remove(kept.file.document, [kept.whole]))
            result = without if without.path == result.path else result
    return _updated(view, draft.number, result)


def ticked_off(todo: Entry, today: datetime.date) -> EntryFields:
    """Return the edit that finishes a to-do. One that repeats stays open, for its next time."""
    if todo.when and todo.repeats and (following := schedule.after_next(todo.when, todo.repeats, today)):
        when, repeats = following
        return {"when": schedule.format_when(when), "repeats": repeats}
    return {"superseded": True}


def forget_entry(view: View, reference: str, *, was: str | None = None) -> Updated:
    view.refresh()
    with view.change("forget") as draft:
        found = _unchanged_entry(view, draft, reference, was)
        text = edits.remove(found.file.document, [found.whole])
        result = draft.write(found.file.path, conflicts.settle_edited(found.file.document, text))
    return _updated(view, draft.number, result, forgotten=found.whole.content)


def _unchanged_entry(view: View, draft: Draft, reference: str, was: str | None) -> Found:
    found = Finder(view, draft).whole_entry(reference)
    if was is not None and normalize(was) != normalize(found.whole.content):
        raise Stale("That entry has changed since you saw it. Look at it again, and redo the edit on that.")
    return found


def _edited_entry(document: Document, entry: Entry, changes: EntryFields, today: datetime.date) -> str:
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
        is_new_heading = False
        if not entry.has_heading:  # It has moved to the end.
            position = -1
    if text != entry.text:
        document = document.with_text(edits.set_text(document, document.entries[position], text))
    return edits.set_heading(document, document.entries[position], day, label) if is_new_heading else document.text


def _mark_changes(entry: Entry, changes: EntryFields, today: datetime.date) -> dict[str, Any]:
    """Return the fields of `Marks` that differ from the entry's."""
    given: dict[str, Any] = {name: value or guards.NONE for name, value in changes.items()}
    fields = guards.as_marks(given.get("kind"), given.get("when"), given.get("repeats"))
    guards.check_repeats(fields, entry)
    if "expires" in changes:
        fields["expires"] = changes["expires"]
    if changes.get("superseded", entry.superseded) != entry.superseded:
        fields |= {"superseded": not entry.superseded, "superseded_on": today}
    return {field: value for field, value in fields.items() if getattr(entry, field) != value}
