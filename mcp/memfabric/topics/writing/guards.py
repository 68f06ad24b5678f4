"""Checks on what a caller asks to write: its size and form, that it holds no key, and that it loses no text."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

from memfabric import masking
from memfabric.errors import Invalid, Stale, TooLarge
from memfabric.markdown import edits, ids, marks, schedule
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.shown_ids import with_short_ids, without_ids, without_last_id
from memfabric.store.draft import check_text
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_ENTRY_BYTES, PAGE_BYTES
from memfabric.text import for_model, printable_line

NONE = "none"  # As the value of `kind`, `when` or `repeats`, it takes that mark off.

_GUARDED_BYTES = 500
_MARK_READERS: dict[str, tuple[Callable[[str], object], str]] = {
    "kind": (lambda text: text if text in marks.KINDS else None, f"one of {', '.join(marks.KINDS)}"),
    "when": (schedule.parse_when, "a day or a range of days, as 2027-01-05 or 2026-12-21/2026-12-28"),
    "repeats": (schedule.parse_repeats, "daily, weekly, monthly, yearly, or such as 2 weeks"),
}


def check_entry(text: str) -> None:
    check_text(text)
    if len(text.encode()) > MAX_ENTRY_BYTES:
        raise TooLarge("An entry may have 64 KB at most. Save the facts in it as separate entries.")


def check_content(text: str) -> None:
    """Check the whole text that was written for a file."""
    if len(text) > MAX_ARCHIVE_BYTES:
        raise TooLarge("No file may pass 16 MB. Spread the text over several files.")
    if not text.strip():
        raise Invalid("The new content is empty. To remove a whole file, use the delete operation.")
    for entry in Document(text).entries:
        check_entry(entry.text)


def check_no_key(*texts: str | None, stored: str = "") -> None:
    """Refuse a key of a known shape. Lines that are `stored` already may have one, which the owner typed there."""
    old_lines = set(stored.splitlines())
    new_lines = (line for text in texts if text for line in text.splitlines() if line not in old_lines)
    if kind := masking.known_key("\n".join(new_lines)):
        raise Invalid(
            f"That holds {kind}, and every connected AI can read the memory. Save only where it is kept, such as the "
            "name of the variable or of the password manager's item."
            + for_model(" The user can type it into the file or the console.")
        )


def as_entry_text(content: str) -> str:
    """Make a caller's text safe inside one entry, without an id that was copied with it from a reply."""
    return edits.as_entry_text(without_last_id(without_ids(content).rstrip()))


def as_file_text(document: Document, content: str) -> str:
    """Read the whole text that a caller sends for a file, as a file on the disk is read, and give it its line ends."""
    return edits.in_style_of(document, content.removeprefix("\ufeff"))


def as_description(description: str | None) -> str | None:
    if description is not None and len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise TooLarge(f"A description may have {MAX_DESCRIPTION_CHARACTERS} characters. Make it one line.")
    return description and printable_line(description)


def as_marks(kind: str | None, when: date | str | None, repeats: str | None) -> dict[str, Any]:
    """Return the fields of `Marks` for those of the three that are given."""
    fields: dict[str, Any] = {}
    for name, given in ("kind", kind), ("when", when), ("repeats", repeats):
        parse, wanted = _MARK_READERS[name]
        if (text := str(given or "").strip().lower()) == NONE:
            fields[name] = None
        elif value := text and parse(text):
            fields[name] = value
        elif text:
            raise Invalid(f"{name} is {text[:40]!r}, and must be {wanted}.")
    if "when" in fields and not fields["when"]:  # Without its first day, an entry cannot repeat.
        fields.setdefault("repeats", None)
    return fields


def check_repeats(fields: Mapping[str, Any], entry: Entry | None) -> None:
    """Refuse marks that would have an entry repeat without a first day."""
    if fields.get("repeats") and not fields.get("when", entry and entry.when):
        raise Invalid("repeats needs when, the day of the first time. Give both.")


def check_structure(before: Document, after: Document, replaced: str) -> None:
    """Refuse an edit of some text that changes how the rest is read."""
    if after.outline.open_fence and not before.outline.open_fence:
        raise Invalid("That would leave a code fence open, which swallows the entries after it. Close it.")
    meant_to_unpin = re.search(r"pinned|true|yes|\bon\b", replaced, re.I)
    if before.header.pinned and not after.header.pinned and not meant_to_unpin:
        raise Invalid(
            "That would break the header between the two --- lines, and the file would lose its pin. To change the "
            "description, use remember with empty content."
        )


def check_version(name: str, file: StoredFile, version: str | None) -> None:
    # The current version is not given away, or a model would resend its stale text with it.
    if version is not None and version.strip().removeprefix("version ") != file.version:
        raise Stale(f"{name} has changed since the version you give. Read it again, and redo the edit on that.")


def check_seen_whole(name: str, file: StoredFile) -> None:
    """Refuse to replace a file that a read shows in several parts."""
    shown = with_short_ids(file.text, file.document.entries, lambda entry_id: entry_id[: ids.SHOWN_START])
    if len(shown.encode()) > PAGE_BYTES:
        raise Invalid(
            f"{name} is longer than one reply, so new text could leave part of it out unseen. Change it "
            f"{for_model('with old_text, or ')}word for word with a move, or a merge without content."
        )


def check_not_gutted(name: str, file: StoredFile, content: str, *, to_add: str) -> None:
    """Refuse a much shorter rewrite that was made without reading the file. The model probably meant to add to it."""
    old_size, size = (len(without_ids(text).encode()) for text in (file.text, content))
    if old_size > _GUARDED_BYTES and size < old_size / 2:
        raise Invalid(f"That would replace all {file.size} bytes of {name} with {size}. {to_add}")
