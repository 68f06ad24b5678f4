"""Checks on what is written: its size, and that a rewrite loses no text by accident."""

import re

from memfabric.errors import Invalid, Stale, TooLarge
from memfabric.markdown.document import Document
from memfabric.store.draft import check_text
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_ENTRY_BYTES, PAGE_BYTES

_GUARDED_BYTES = 500


def check_entry(text: str) -> None:
    check_text(text)
    if len(text.encode()) > MAX_ENTRY_BYTES:
        raise TooLarge("An entry may have 64 KB at most. Save the facts in it as separate entries.")


def check_content(text: str) -> None:
    """Check the whole text that a model wrote for a file."""
    if len(text) > MAX_ARCHIVE_BYTES:
        raise TooLarge("No file may pass 16 MB. Spread the text over several files.")
    if not text.strip():
        raise Invalid("The new content is empty. To remove a whole file, use the delete operation.")
    for entry in Document(text).entries:
        check_entry(entry.text)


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
    if file.size > PAGE_BYTES:
        raise Invalid(
            f"{name} is longer than one reply, so new text could leave part of it out unseen. Change it with old_text, "
            "or word for word with a move, or a merge without content."
        )


def check_not_gutted(name: str, file: StoredFile, content: str, *, to_add: str) -> None:
    """A much shorter rewrite, made without reading the file, is nearly always an addition by the wrong door."""
    size = len(content.encode())
    if file.size > _GUARDED_BYTES and size < file.size / 2:
        raise Invalid(f"That would replace all {file.size} bytes of {name} with {size}. {to_add}")
