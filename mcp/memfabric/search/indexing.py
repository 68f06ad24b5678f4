"""Putting a file's entries into the index, in two steps so that the slow one needs no lock."""

import hashlib
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from memfabric.markdown.document import Document, Entry
from memfabric.markdown.names import ARCHIVE, is_archived
from memfabric.search import cues, words
from memfabric.search.fulltext import ARCHIVED, FILE_BITS, PASSAGE_BITS, entry_columns

_MOST_FILE_WORDS = 64


class Indexed(NamedTuple):
    """How many entries of a file are in the index, and a fingerprint of the text up to their end."""

    entries: int = 0
    fingerprint: bytes = b""


class Update(NamedTuple):
    file_id: int
    before: Indexed
    after: Indexed
    kept: int  # Entries that stay as they are, because the file was only appended to.
    rows: list[tuple[Any, ...]]


def indexed(db: sqlite3.Connection, file_id: int) -> Indexed:
    return Indexed(*db.execute("SELECT entries, fingerprint FROM indexed WHERE id = ?", (file_id,)).fetchone() or ())


def prepare(file_id: int, name: str, document: Document, before: Indexed) -> Update:
    header, archived = document.header, is_archived(name)
    title = document.title.text if document.title and not document.has_sections else ""
    file_terms = _terms(
        " ".join((name.removeprefix(ARCHIVE), *header.aliases, *header.tags, header.description, title))
    )
    entries = document.entries
    if not entries and header.description:
        entries = (Entry(header.description, has_heading=False),)

    def state(count: int) -> Indexed:
        text = document.text[: entries[count - 1].end or None] if count else ""
        return Indexed(count, hashlib.sha256(f"{file_terms}{document.has_sections}{text}".encode()).digest()[:12])

    kept = before.entries if before.entries <= len(entries) and state(before.entries) == before else 0
    rows = []
    for place in range(kept, len(entries)):
        text, section = entries[place].content, entries[place].section
        said = words.split(text)
        rows.append(
            (
                file_id << FILE_BITS | ARCHIVED * archived | place,
                words.tokens(said + words.unhyphenated(text)),
                file_terms + _terms(section) if section else file_terms,
                words.tokens(cues.asked(entries[place - 1].content)) if archived and place else "",
                cues.substance(text, said, archived=archived),
                *entry_columns(entries[place]),
            )
        )
    return Update(file_id, before, state(len(entries)), kept, rows)


def _terms(about: str) -> str:
    telling = [word for word in dict.fromkeys(words.split(about)) if not words.is_stop_word(word)]
    return words.tokens(telling[:_MOST_FILE_WORDS])


def apply(db: sqlite3.Connection, updates: Sequence[Update]) -> None:
    for update in updates:
        if update.before.entries and not update.kept:
            remove(db, update.file_id)
        db.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?, ?)", (update.file_id, *update.after))
        _recount(db, update.kept, update.after.entries)
    rows = [row for update in updates for row in update.rows]
    db.executemany(f"INSERT INTO entries VALUES (?{', ?' * 14})", rows)
    # Last, and all together: most other statements make FTS5 write out what it has gathered.
    postings = [row[:3] for row in rows]
    db.executemany("INSERT INTO postings (rowid, terms, file_terms) VALUES (?, ?, ?)", postings)


def remove(db: sqlite3.Connection, file_id: int) -> None:
    span = file_id << FILE_BITS, ((file_id + 1) << FILE_BITS) - 1
    rows = db.execute("SELECT id, terms, file_terms FROM entries WHERE id BETWEEN ? AND ?", span).fetchall()
    db.executemany("INSERT INTO postings (postings, rowid, terms, file_terms) VALUES ('delete', ?, ?, ?)", rows)
    db.execute("DELETE FROM entries WHERE id BETWEEN ? AND ?", span)
    db.execute("DELETE FROM indexed WHERE id = ?", (file_id,))
    _recount(db, len(rows), 0)


def _recount(db: sqlite3.Connection, before: int, after: int) -> None:
    passages = (-before >> PASSAGE_BITS) - (-after >> PASSAGE_BITS)
    update = "UPDATE totals SET entries = entries + ?, passages = passages + ? WHERE rowid = 1"
    db.execute(update, (after - before, passages))
