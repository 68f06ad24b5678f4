"""Checks on what is written: its size, and that a rewrite loses no text by accident."""

import re

from memfabric.errors import Invalid, Message, Stale, TooLarge
from memfabric.markdown.document import Document
from memfabric.results.limits import MAX_ARCHIVE_BYTES, MAX_ENTRY_BYTES, PAGE_BYTES
from memfabric.store.draft import check_text
from memfabric.store.file import StoredFile

_GUARDED_BYTES = 500


def check_entry(text: str) -> None:
    check_text(text)
    if len(text.encode()) > MAX_ENTRY_BYTES:
        raise TooLarge(Message("writing.entry_too_large"))


def check_content(text: str) -> None:
    """Check the whole text that a model wrote for a file."""
    if len(text) > MAX_ARCHIVE_BYTES:
        raise TooLarge(Message("writing.file_too_large"))
    if not text.strip():
        raise Invalid(Message("writing.empty_file"))
    for entry in Document(text).entries:
        check_entry(entry.text)


def check_structure(before: Document, after: Document, replaced: str) -> None:
    """Refuse an edit of some text that changes how the rest is read."""
    if after.outline.open_fence and not before.outline.open_fence:
        raise Invalid(Message("writing.open_fence"))
    meant_to_unpin = re.search(r"pinned|true|yes|\bon\b", replaced, re.I)
    if before.header.pinned and not after.header.pinned and not meant_to_unpin:
        raise Invalid(Message("writing.breaks_header"))


def check_version(name: str, file: StoredFile, version: str | None) -> None:
    # The current version is not given away, or a model would resend its stale text with it.
    if version is not None and version.strip().removeprefix("version ") != file.version:
        raise Stale(Message("writing.stale", name=name))


def check_seen_whole(name: str, file: StoredFile) -> None:
    if file.size > PAGE_BYTES:
        raise Invalid(Message("writing.not_seen_whole", name=name))


def check_not_gutted(name: str, file: StoredFile, content: str, *, to_add: str) -> None:
    """A much shorter rewrite, made without reading the file, is nearly always an addition by the wrong door."""
    size = len(content.encode())
    if file.size > _GUARDED_BYTES and size < file.size / 2:
        raise Invalid(Message("writing.gutted", size=file.size, name=name, new_size=size, to_add=to_add))
