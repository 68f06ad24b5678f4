"""Putting a file's entries into the index, in two steps so that the slow one needs no lock."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memfabric.markdown.dates import day_of_note
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.names import ARCHIVE, is_archived
from memfabric.search import chats, days, spellings, stand_ins, words
from memfabric.search.fulltext import (
    ARCHIVED,
    BY_ASSISTANT,
    FILE_BITS,
    FOLDER_BITS,
    LESSON,
    LONG_STEM,
    PASSAGE_BITS,
    entry_columns,
)

_MOST_FILE_WORDS = 64
_MOST_FOLDERS, _MOST_FILES = 1 << 63 - FOLDER_BITS, 1 << FOLDER_BITS - FILE_BITS


class Indexed(NamedTuple):
    """How many entries of a file are in the index, and a fingerprint of the text up to their end."""

    entries: int = 0
    fingerprint: bytes = b""


class Update(NamedTuple):
    """What to store for a file. Each row starts with an entry's id within the file."""

    file_id: int
    before: Indexed
    after: Indexed
    kept: int  # Entries that stay as they are, because the file was only appended to.
    rows: list[tuple[Any, ...]]
    about: list[tuple[Any, ...]]


def indexed(db: sqlite3.Connection, file_id: int) -> Indexed:
    return Indexed(*db.execute("SELECT entries, fingerprint FROM indexed WHERE id = ?", (file_id,)).fetchone() or ())


class _Plan:
    """The entries of a file, and how many of them the index has as they are."""

    def __init__(self, name: str, document: Document, before: Indexed) -> None:
        self._document = document
        file_words = _file_words(name, document)
        self.file_terms = words.tokens(file_words[:_MOST_FILE_WORDS])
        outside = stand_ins.stand_ins(name, document, whole_header=len(file_words) > _MOST_FILE_WORDS)
        self.entries = [*outside, *document.entries][:ARCHIVED]
        is_append = before.entries <= len(self.entries) and self.state(before.entries) == before
        self.kept = before.entries if is_append else 0

    def state(self, count: int) -> Indexed:
        text = self._document.text[: self.entries[count - 1].end or None] if count else ""
        fingerprint = hashlib.sha256(f"{self.file_terms}{self._document.has_sections}{text}".encode())
        return Indexed(count, fingerprint.digest()[:12])


def characters_to_index(name: str, document: Document, before: Indexed) -> int:
    plan = _Plan(name, document, before)
    return sum(len(entry.text) for entry in plan.entries[plan.kept :])


def prepare(file_id: int, name: str, document: Document, before: Indexed) -> Update:
    archived, plan = is_archived(name), _Plan(name, document, before)
    file_terms, entries, kept = plan.file_terms, plan.entries, plan.kept
    update = Update(file_id, before, plan.state(len(entries)), kept, [], [])
    note_day = day_of_note(name, document.text[: document.header.end])
    turns = list(_turns(entries)) if archived else [(entry, "") for entry in entries]
    for place, (entry, speaker) in enumerate(turns[kept:], kept):
        if note_day and not entry.date and entry.end:
            entry = replace(entry, date=note_day)
        id, text, role = ARCHIVED | place if archived else place, entry.content, chats.role(speaker)
        said = words.split(text)
        if entry.kind and entry.label:  # In a heading such as "Piano (lesson)", it may be meant as a word too.
            said.append(entry.kind)
        context = file_terms + words.tokens(_keywords(entry.section)) if entry.section else file_terms
        if archived and not entry.end and document.entries:
            context = " "  # An import's record of its source should not come up with each word of the title.
        if role == "assistant":
            context += f"{BY_ASSISTANT} "
        if entry.kind in ("decision", "lesson"):
            context += f"{LESSON} "
        update.rows.append(
            (
                id,
                words.tokens(said + spellings.variants(text)),
                context,
                words.tokens(chats.asked(entries[place - 1].content)) if archived and place else "",
                chats.substance(text, said, archived=archived, role=role),
                speaker,
                *entry_columns(entry),
            )
        )
        if entry.when or role != "assistant":  # An assistant's plans and examples are not the user's days.
            update.about.extend(
                (id, *each.columns()) for each in days.of_entry(entry, in_chat=bool(speaker), said=said)
            )
    return update


def _file_words(name: str, document: Document) -> list[str]:
    header, title = document.header, document.title.text if document.title else ""
    if document.has_sections and any(entry.section == title for entry in document.entries):
        title = ""  # One of several `#` headings counts only for the entries under it.
    plain_name = f"/{name}".replace(f"/{ARCHIVE}", "/")
    return _keywords("; ".join((plain_name, header.title, *header.aliases, *header.tags, header.description, title)))


def _keywords(text: str) -> list[str]:
    said = dict.fromkeys(words.split(text) + spellings.variants(text))
    return [word for word in said if not words.is_stop_word(word)]


def _turns(entries: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
    """Yield each entry with its speaker. A paragraph that goes on with a turn has that turn's day too."""
    speaker, day = "", None
    for entry in entries:
        speaker = chats.speaker_of(entry, speaker) if entry.end else ""
        day = entry.date or (day if chats.role(speaker) else None)
        yield entry if day == entry.date else replace(entry, date=day), speaker


def apply(db: sqlite3.Connection, updates: Sequence[Update]) -> None:
    rows, about = [], []
    for update in updates:
        if update.before.entries and not update.kept:
            remove(db, update.file_id)
        first = _first_id(db, update.file_id)
        db.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?, ?, ?)", (update.file_id, first, *update.after))
        _recount(db, first, update.kept, update.after.entries)
        rows += [(first | row[0], *row[1:]) for row in update.rows]
        about += [(first | row[0], *row[1:]) for row in update.about]
    rows.sort()  # FTS5 writes out what it has gathered whenever an id falls.
    db.executemany(f"INSERT INTO entries VALUES (?{', ?' * 18})", rows)
    db.executemany("INSERT INTO about VALUES (?, ?, ?, ?, ?)", about)
    # These stay when their entries go, as a search counts each before it uses it.
    tokens = set("".join([*(row[1] for row in rows), *{row[2] for row in rows}]).split())
    long_stems = [(len(token), token) for token in tokens if len(token) >= LONG_STEM and token.isalpha()]
    db.executemany("INSERT OR IGNORE INTO long_stems VALUES (?, ?)", long_stems)
    # Last, and all together: most other statements make it write too.
    db.executemany("INSERT INTO postings (rowid, terms, file_terms) VALUES (?, ?, ?)", [row[:3] for row in rows])


def remove(db: sqlite3.Connection, file_id: int) -> None:
    for first, count in db.execute("DELETE FROM indexed WHERE id = ? RETURNING first, entries", (file_id,)).fetchall():
        span = first, first + (1 << FILE_BITS) - 1
        rows = db.execute("SELECT id, terms, file_terms FROM entries WHERE id BETWEEN ? AND ?", span).fetchall()
        db.executemany("INSERT INTO postings (postings, rowid, terms, file_terms) VALUES ('delete', ?, ?, ?)", rows)
        db.execute("DELETE FROM entries WHERE id BETWEEN ? AND ?", span)
        db.execute("DELETE FROM about WHERE entry BETWEEN ? AND ?", span)
        _recount(db, first, count, 0)


def _first_id(db: sqlite3.Connection, file_id: int) -> int:
    (folder,) = db.execute("SELECT folder FROM files WHERE id = ?", (file_id,)).fetchone()
    if folder >= _MOST_FOLDERS or file_id >= _MOST_FILES:
        raise sqlite3.DatabaseError("out of ids")  # The index starts over, and counts from 1 again.
    return int(folder << FOLDER_BITS | file_id << FILE_BITS)


def _recount(db: sqlite3.Connection, first_id: int, before: int, after: int) -> None:
    passages = (-before >> PASSAGE_BITS) - (-after >> PASSAGE_BITS)
    db.execute(
        "INSERT INTO totals VALUES (?1, ?2, ?3) "
        "ON CONFLICT (folder) DO UPDATE SET entries = entries + ?2, passages = passages + ?3",
        (first_id >> FOLDER_BITS, after - before, passages),
    )
