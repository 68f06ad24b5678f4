"""Indexing the words of the entries that the catalog has, in two steps so that the slow one needs no lock."""

from collections import Counter
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown.document import Entry
from memfabric.search import chats, days, spellings, words
from memfabric.search.catalog import entries
from memfabric.search.catalog.entries import ARCHIVED, FOLDER_BITS, LAST_PLACE, PASSAGE_BITS

# No word gives these tokens. They mark an assistant's turn, a decision or a lesson, and text in another language.
BY_ASSISTANT, LESSON, NOT_ENGLISH = "~assistant", "~lesson", "~foreign"
LONG_STEM = 8  # A stem of this many letters may be a compound, and is in no other word by chance.
_PAGES_TO_MERGE = 200  # This takes some hundredths of a second.

# `postings` says which entries hold a token, and `vocabulary` how many do. FTS5 would count them one by one.
SCHEMA = """
CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    terms TEXT NOT NULL,
    file_terms TEXT NOT NULL,
    answers TEXT NOT NULL,
    substance REAL NOT NULL
);
CREATE VIRTUAL TABLE postings USING fts5 (
    terms, file_terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '+#~'"
);
INSERT INTO postings (postings, rank) VALUES ('usermerge', 2);
CREATE TABLE vocabulary (token TEXT PRIMARY KEY, entries INTEGER NOT NULL, letters INTEGER) WITHOUT ROWID;
CREATE INDEX long_stems ON vocabulary (letters) WHERE letters IS NOT NULL;
CREATE TABLE totals (folder INTEGER PRIMARY KEY, entries INTEGER NOT NULL, passages INTEGER NOT NULL)
"""

# Words such as `in`, `on`, `to` and `was` are missing here, as they are other languages' too.
_ONLY_IN_ENGLISH = {
    *("the", "and", "with", "she", "his", "you", "your", "that", "this", "from", "it", "about", "they", "their"),
    *("when", "what", "which", "have", "were", "been", "would", "should", "there", "not", "our", "who", "into"),
}


class Pending(NamedTuple):
    """A file that has entries whose words are not indexed. Those are always its last ones."""

    id: int
    first_entry: int
    indexed: int  # How many of its entries have their words indexed.
    entries: int
    size: int
    file_words: str
    fingerprint: bytes


class _Words(NamedTuple):
    """A row of the table `words`. Tokens have a space on both sides."""

    id: int
    terms: str
    file_terms: str
    answers: str
    substance: float


class Update(NamedTuple):
    """What to store for a pending file."""

    file: Pending
    rows: list[_Words]
    days: dict[int, list[days.Days]]


_PENDING = f"SELECT {', '.join(Pending._fields)} FROM files WHERE NOT searchable"

Stored = list[tuple[Entry, str]]  # Entries of one file, each with its speaker.


def pending(db: Connection, *, archive: bool) -> list[Pending]:
    """Return the files that a search cannot find in full yet, topics first."""
    return list(map(Pending._make, db.execute(f"{_PENDING} AND archived <= ? ORDER BY archived, id", (archive,))))


def pending_now(db: Connection, file_id: int) -> Pending | None:
    row = db.execute(f"{_PENDING} AND id = ?", (file_id,)).fetchone()
    return Pending._make(row) if row else None


def characters_to_index(db: Connection, file: Pending) -> float:
    query = "SELECT total(characters) FROM entries WHERE id BETWEEN ? AND ?"
    return float(db.execute(query, (file.first_entry + file.indexed, file.first_entry + LAST_PLACE)).fetchone()[0])


def read(db: Connection, file: Pending) -> Stored:
    """Return the entries that wait, after the one before them if there is one, since a turn answers that."""
    span = file.first_entry + max(file.indexed - 1, 0), file.first_entry + LAST_PLACE
    rows = db.execute(f"SELECT speaker, {entries.COLUMNS} FROM entries WHERE id BETWEEN ? AND ?", span)
    return [(entries.entry_from(columns), speaker) for speaker, *columns in rows]


def prepare(file: Pending, stored: Stored) -> Update:
    """Work out the words of the entries that `read` gave."""
    update, archived = Update(file, [], {}), bool(file.first_entry & ARCHIVED)
    file_terms = words.tokens(file.file_words.split())
    before = stored[0][0].content if file.indexed and stored else ""
    for id, (entry, speaker) in enumerate(stored[1:] if file.indexed else stored, file.first_entry + file.indexed):
        text, role = entry.content, chats.role(speaker)
        said = words.split(text)
        if entry.kind and entry.label:  # In a heading such as "Piano (lesson)", it may be meant as a word too.
            said.append(entry.kind)
        terms = words.tokens(said + spellings.variants(text))
        context = file_terms + words.tokens(spellings.keywords(entry.section)) if entry.section else file_terms
        if archived and not entry.end and file.entries:
            context = " "  # An import's record of its source should not come up with each word of the title.
        if role == "assistant":
            context += f"{BY_ASSISTANT} "
        if entry.kind in ("decision", "lesson"):
            context += f"{LESSON} "
        if _ONLY_IN_ENGLISH.isdisjoint(said):
            context += f"{NOT_ENGLISH} "
        answers = words.tokens(chats.asked(before)) if archived and before else ""
        update.rows.append(
            _Words(id, terms, context, answers, chats.substance(text, said, archived=archived, role=role))
        )
        # An assistant's plans and examples are not the user's days.
        if archived and (entry.when or role != "assistant"):
            update.days[id] = days.of_entry(entry, in_chat=bool(speaker), said=said)
        before = text
    return update


def apply(db: Connection, updates: Sequence[Update]) -> None:
    for file, its_rows, its_days in updates:
        indexed = file.indexed + len(its_rows)
        db.execute("UPDATE files SET indexed = ?, searchable = 1 WHERE id = ?", (indexed, file.id))
        _recount(db, file.first_entry, file.indexed, indexed)
        for id in filter(its_days.get, its_days):
            entries.add_days(db, id, its_days[id])
    # FTS5 writes out what it has gathered whenever an id falls, and at most other statements. So it comes last.
    rows = sorted(row for update in updates for row in update.rows)
    postings = [row[:3] for row in rows]
    db.executemany("INSERT INTO words VALUES (?, ?, ?, ?, ?)", rows)
    db.executemany(
        "INSERT INTO vocabulary VALUES (?1, ?2, ?3) ON CONFLICT (token) DO UPDATE SET entries = entries + ?2",
        [(token, count, _letters(token)) for token, count in _count_tokens(postings)],
    )
    db.executemany("INSERT INTO postings (rowid, terms, file_terms) VALUES (?, ?, ?)", postings)


def remove(db: Connection, first_entry: int) -> None:
    """Remove the words of all of a file's entries."""
    query = "DELETE FROM words WHERE id BETWEEN ? AND ? RETURNING id, terms, file_terms"
    if postings := sorted(db.execute(query, (first_entry, first_entry + LAST_PLACE))):
        _recount(db, first_entry, len(postings), 0)
        # A token stays when its last entry goes, as it is likely to come back with the file's new text.
        db.executemany("UPDATE vocabulary SET entries = entries - ?2 WHERE token = ?1", _count_tokens(postings))
        db.executemany("INSERT INTO postings (postings, rowid, terms, file_terms) VALUES ('delete', ?, ?, ?)", postings)


def merge_segments(db: Connection) -> None:
    """Do a little of the work of merging FTS5's segments. Every write adds one, and a search must look into each."""
    db.execute("INSERT INTO postings (postings, rank) VALUES ('merge', ?)", (_PAGES_TO_MERGE,))


def _count_tokens(postings: Iterable[tuple[int, str, str]]) -> list[tuple[str, int]]:
    """Count the entries that hold each token."""
    counts: Counter[str] = Counter()
    for _, terms, file_terms in postings:
        counts.update(set((terms + file_terms).split()))
    return sorted(counts.items())


def _letters(token: str) -> int | None:
    """Return the length of a token that may be a compound."""
    return len(token) if len(token) >= LONG_STEM and token.isalpha() else None


def _recount(db: Connection, first_entry: int, before: int, after: int) -> None:
    passages = (-before >> PASSAGE_BITS) - (-after >> PASSAGE_BITS)
    db.execute(
        "INSERT INTO totals VALUES (?1, ?2, ?3) "
        "ON CONFLICT (folder) DO UPDATE SET entries = entries + ?2, passages = passages + ?3",
        (first_entry >> FOLDER_BITS, after - before, passages),
    )
