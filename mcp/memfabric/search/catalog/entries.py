"""The entries of every file, as the catalog stores them.

They are stored as soon as a file is seen, so that neither the opening of a conversation nor finding an entry by its id
waits for the words to be indexed.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import islice, repeat
from sqlite3 import Connection
from typing import Any, NamedTuple

from memfabric.markdown import marks
from memfabric.markdown.dates import day_of_note
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.header import fields
from memfabric.markdown.names import ARCHIVE, fold
from memfabric.search import chats, days, spellings
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import HEADER, TITLE
from memfabric.store.file import StoredFile

# An entry's row id is its folder's id, its file's, a bit for the archive, and its place in the file. So ids alone
# show who may see an entry, which entries are neighbours, and which share a passage of 64.
FOLDER_BITS = 47
FILE_BITS = 21
ARCHIVED = 1 << 20
PASSAGE_BITS = 6
LAST_PLACE = ARCHIVED - 1
MOST_FOLDERS, MOST_FILES = 1 << 63 - FOLDER_BITS, 1 << FOLDER_BITS - FILE_BITS

# Days are ordinals. `superseded` is 0, or the day on which the entry was, or 1 if that day is not known.
# The columns up to `characters` repeat, for queries, what the others say.
SCHEMA = """
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    superseded INTEGER NOT NULL,
    successor TEXT,
    expires INTEGER,
    kind TEXT,
    speaker TEXT NOT NULL,
    characters INTEGER NOT NULL,
    day INTEGER,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    has_heading INTEGER NOT NULL,
    section TEXT NOT NULL,
    marks TEXT NOT NULL,
    entry_id TEXT NOT NULL,
    has_id INTEGER NOT NULL,
    label TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX entries_by_id ON entries (entry_id);
CREATE INDEX entries_by_successor ON entries (successor) WHERE successor IS NOT NULL;
CREATE INDEX entries_by_kind ON entries (kind) WHERE kind IS NOT NULL;
CREATE INDEX entries_by_day ON entries (day);
CREATE INDEX days_of_entries ON entries (id, day);
CREATE TABLE about (
    entry INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    vague INTEGER NOT NULL,
    repeats TEXT,
    sentence TEXT NOT NULL
);
CREATE INDEX about_by_day ON about (repeats, first, last, vague, entry);
CREATE INDEX about_by_entry ON about (entry)
"""

# A query selects these columns for `entry_from`.
COLUMNS = "day, start, stop, has_heading, section, marks, entry_id, has_id, label, text"
WITH_FILE = f"CROSS JOIN files ON files.id = (entries.id >> {FILE_BITS}) & {MOST_FILES - 1}"

_MOST_FILE_WORDS = 64
_COUNT_FOR_EVERY_ENTRY = ("title", "description", "aliases", "tags")


class Contents(NamedTuple):
    """All that the index stores of a file's text."""

    document: Document
    entries: list[Entry]  # What the file says outside its entries comes first.
    file_words: str  # The words of its name, title and header, which count for each of its entries.
    note_day: date | None  # The day of its entries that have none of their own.

    @classmethod
    def of(cls, file: StoredFile) -> "Contents":
        name, document = fold(file.path) or file.path, file.document
        file_words = _file_words(name, document)
        outside = _stand_ins(name, document, whole_header=len(file_words) > _MOST_FILE_WORDS)
        return cls(
            document,
            entries=[*outside, *document.entries][:ARCHIVED],
            file_words=" ".join(file_words[:_MOST_FILE_WORDS]),
            note_day=day_of_note(name, document.text[: document.header.end]),
        )

    def fingerprint(self, count: int) -> bytes:
        """Return a hash of what decides how the first entries are stored. An append leaves it as it is."""
        entries = self.entries[:count]
        text = self.document.text[: entries[-1].end or None] if entries else ""
        ids = "".join([entry.id for entry in entries])
        return hashlib.sha256(f"{self.file_words}{self.document.has_sections}{ids}{text}".encode()).digest()[:12]


def add(db: Connection, first_id: int, contents: Contents, *, kept: int) -> None:
    """Store a file's entries, except for the first `kept`, which are stored already."""
    archived = bool(first_id & ARCHIVED)
    spoken = _turns(contents.entries) if archived else zip(contents.entries, repeat(""))
    rows = []
    for row_id, (entry, speaker) in enumerate(islice(spoken, kept, None), first_id + kept):
        if contents.note_day and entry.end and not entry.date:
            entry = replace(entry, date=contents.note_day)
        rows.append((row_id, *_row(entry, speaker)))
        # The opening needs the days of topics. Those of the archive take long to read, and wait for its words.
        if not archived and (its_days := days.of_entry(entry)):
            add_days(db, row_id, its_days)
    if rows:
        db.executemany(f"INSERT INTO entries VALUES ({', '.join('?' * len(rows[0]))})", rows)


def add_days(db: Connection, row_id: int, its_days: Iterable[days.Days]) -> None:
    """Store the days that an entry is about."""
    rows = [
        (row_id, period.first.toordinal(), period.last.toordinal(), vague, repeats, sentence)
        for period, repeats, vague, sentence in its_days
    ]
    db.executemany("INSERT INTO about VALUES (?, ?, ?, ?, ?, ?)", rows)


def remove(db: Connection, first_id: int) -> None:
    """Remove all of a file's entries."""
    span = first_id, first_id + LAST_PLACE
    db.execute("DELETE FROM entries WHERE id BETWEEN ? AND ?", span)
    db.execute("DELETE FROM about WHERE entry BETWEEN ? AND ?", span)


def wordings(db: Connection, first_id: int, count: int) -> list[Any]:
    """Return what the indexed words of a topic's first entries are made from."""
    query = "SELECT section, kind, label, text FROM entries WHERE id >= ?1 AND id < ?1 + ?2"
    return db.execute(query, (first_id, count)).fetchall()


def characters_of(entry: Entry) -> int:
    """Return the room that an entry takes in the opening. A title or a description is in its topic's line already."""
    return len(entry.content) if entry.end or entry.label == HEADER else 0


def entry_from(columns: Sequence[Any]) -> Entry:
    day, start, end, has_heading, section, written, entry_id, has_id, label, text = columns
    told, its_marks = date.fromordinal(day) if day else None, marks.read(written).fields
    return Entry(text, told, label, start, end, bool(has_heading), section, entry_id, bool(has_id), **its_marks)


def ids_starting_with(catalog: Catalog, starts: Collection[str]) -> list[str]:
    """Return the entries' ids that have one of these starts. One that several files have comes several times."""
    query = f"""SELECT entry_id FROM (SELECT entry_id, entries.id >> {FOLDER_BITS} AS folder
        FROM json_each(:starts) CROSS JOIN entries WHERE entry_id BETWEEN value AND value || '~') WHERE {{visible}}"""
    return [entry_id for (entry_id,) in catalog.rows(query, starts=json.dumps(list(starts)))] if starts else []


def paths_with_id(catalog: Catalog, start: str) -> set[str]:
    """Return the paths of the files in which an entry's id has this start."""
    query = f"SELECT path FROM entries {WITH_FILE} WHERE entry_id BETWEEN :start AND :start || '~' AND {{visible}}"
    return {path for (path,) in catalog.rows(query, start=start)}


def superseded_by(catalog: Catalog, entry_id: str) -> list[str]:
    """Return the paths of the files in which an entry names this one as its successor."""
    query = f"SELECT DISTINCT path FROM entries {WITH_FILE} WHERE successor = :entry_id AND {{visible}}"
    return [path for (path,) in catalog.rows(query, entry_id=entry_id)]


def with_successors(catalog: Catalog) -> list[tuple[str, str]]:
    """Return each id that an entry names as its successor, with the path of that entry's file."""
    query = f"SELECT DISTINCT successor, path FROM entries {WITH_FILE} WHERE successor IS NOT NULL AND {{visible}}"
    return list(catalog.rows(query))


def _row(entry: Entry, speaker: str) -> tuple[object, ...]:
    """Return the columns of an entry that follow its row id, in the order of `SCHEMA`."""
    return (
        _ordinal(entry.superseded_on or date.min) if entry.superseded else 0,
        entry.successor,
        _ordinal(entry.expires),
        entry.kind,
        speaker,
        characters_of(entry),
        _ordinal(entry.date),
        entry.start,
        entry.end,
        entry.has_heading,
        entry.section,
        marks.written(entry),
        entry.id,
        entry.has_id,
        entry.label,
        entry.text,
    )


def _ordinal(day: date | None) -> int | None:
    return day.toordinal() if day else None


def _stand_ins(name: str, document: Document, *, whole_header: bool) -> list[Entry]:
    """Return a file's description, header or title as entries with no place in its text, so that they can be found."""
    header, found = document.header, []
    if header.description and not document.entries:
        found.append(Entry(header.description, has_heading=False))
    known = ("pinned",) if whole_header or not (found or document.entries) else ("pinned", *_COUNT_FOR_EVERY_ENTRY)
    if lines := _other_fields(document, known):
        found.append(Entry(lines.rstrip(), label=HEADER, has_heading=False))
    if not (found or document.entries):
        headings = "; ".join(heading.text for heading in document.outline.headings)
        found.append(Entry(headings or name.rpartition("/")[2], label=TITLE, has_heading=False))
    return found


def _other_fields(document: Document, known: tuple[str, ...]) -> str:
    starts = ("---", *(f"{key}:" for key in known))
    header = re.sub(r"\r\n?", "\n", document.text[: document.header.end])
    if all(line.startswith(starts) for line in header.splitlines()):
        return ""  # This holds for most headers, and saves parsing them again.
    return "".join(text for key, text in fields(header).items() if key not in known)


def _file_words(name: str, document: Document) -> list[str]:
    header, title = document.header, document.title.text if document.title else ""
    if document.has_sections and any(entry.section == title for entry in document.entries):
        title = ""  # One of several `#` headings counts only for the entries under it.
    plain_name = f"/{name}".replace(f"/{ARCHIVE}", "/")
    parts = plain_name, header.title, *header.aliases, *header.tags, header.description, title
    return spellings.keywords("; ".join(parts))


def _turns(entries: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
    """Yield each entry with its speaker. A paragraph that goes on with a turn has that turn's day too."""
    speaker, day = "", None
    for entry in entries:
        speaker = chats.speaker_of(entry, speaker) if entry.end else ""
        day = entry.date or (day if chats.role(speaker) else None)
        yield entry if day == entry.date else replace(entry, date=day), speaker
