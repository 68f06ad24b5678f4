"""Taking over, once, what earlier releases knew of imports and digests.

History 1 has only the changes that imports made. History 2 also has the tables `origins` and `digests`, which hold
little text and lean on those changes for the rest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.importing import origins
from memfabric.importing.digest import EARLIER_BATCH
from memfabric.importing.formats import chatgpt, claude
from memfabric.importing.formats.markdown_folder import NOTION, NOTION_ID
from memfabric.importing.origins import ImportRecord, fingerprint, fingerprints
from memfabric.markdown import names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import statement
from memfabric.markdown.passages import as_entries, user_turns
from memfabric.store.changes import Edit
from memfabric.store.history import ledger

_OF_RELEASE_1 = "release:"  # In `origins`, this and an import's id stood for a source that was never recorded.


class _Row(NamedTuple):
    """A row of `origins`."""

    key: str
    path: str | None
    folder: str
    source: str | None
    part: str
    base: str | None
    change: int | None
    since: int
    purged: str


def run(db: Connection) -> None:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    if "origins" in tables:
        rows = [_Row(*row) for row in db.execute(f"SELECT {', '.join(_Row._fields)} FROM origins ORDER BY id")]
    else:
        rows = list(_rows_of_release_1(db))
    _store_records(db, rows)
    if "digests" in tables:
        _keep_digest_progress(db)
    for table in tables & {"origins", "digests"}:
        db.execute(f"DROP TABLE {table}")


def _store_records(db: Connection, rows: list[_Row]) -> None:
    by_path: dict[str | None, list[_Row]] = defaultdict(list)
    for row in rows:
        by_path[row.path].append(row)
    converted = [each for path, its_rows in by_path.items() for each in _converted(db, path, its_rows)]
    keys: dict[str, set[str]] = defaultdict(set)  # By source.
    for _, record in converted:
        keys[record.source].add(record.key)
    notion = {source for source, its_keys in keys.items() if source and all(map(NOTION_ID.search, its_keys))}
    for row, record in sorted(converted, key=lambda pair: pair[0].since):
        records = [record._replace(source=NOTION) if record.source in notion else record]
        if (key := _present_key(row, record)) not in keys[record.source]:
            records.append(record._replace(key=key))
        (batch,) = db.execute("SELECT max(batch) FROM changes WHERE number = ?", (row.change,)).fetchone()
        origins.add(db, row.change, records=records, batch=batch, since=row.since)


def _rows_of_release_1(db: Connection) -> Iterator[_Row]:
    """Release 1 recorded no origins, so its imports are known by their headers, or by the names that they gave."""
    query = (
        "SELECT path, number, batch FROM edits JOIN changes ON change = number "
        "WHERE action = 'import' OR action = 'archive' AND kind = 'created' ORDER BY number"
    )
    first_import: dict[str, str] = {}
    for path, number, batch in db.execute(query).fetchall():
        key = origins.source_in(ledger.copy_of(db, path) or ledger.edit_of(db, number, path).after or "")
        source = _OF_RELEASE_1 + first_import.setdefault(path, batch) if batch and not key else None
        yield _Row(key or names.fold(path), path, "", source, "", None, number, number, "")


def _converted(db: Connection, path: str | None, rows: list[_Row]) -> Iterator[tuple[_Row, ImportRecord]]:
    """Yield the records for the rows of one file, with the text or the fingerprints that its changes brought."""
    is_purged = not path or any(row.purged for row in rows)
    query = "SELECT change FROM edits JOIN changes ON change = number WHERE path = ? AND action = 'archive'"
    captures = {change for (change,) in db.execute(query, (path,))}
    wanted = captures | {row.change for row in rows}
    edits = {change: edit for change, edit in ledger.lineage(db, path) if change in wanted} if path else {}
    with_ids = {each for row in rows if row.part for each in fingerprints(row.base or "")}
    base = ""
    for row in rows:
        record = ImportRecord(row.key, path or "", row.folder, part=row.part, is_purged=is_purged)
        edit = edits.get(row.change or 0)
        if row.source is not None:
            base = row.base.removeprefix("\ufeff") if row.base is not None else _grown(base, edit)
            yield row, record._replace(source=_source(row), brought="" if is_purged else base)
        if row.source is None or row.source.startswith(_OF_RELEASE_1):  # Release 1's topics may be notes or facts.
            # A captured session had one row for all its changes.
            its_edits = [edits[each] for each in sorted(captures)] if row.change in captures else [edit]
            added = [each for one in its_edits if one for each in _added(one) if each not in with_ids]
            brought = list(fingerprints(row.base or "").elements()) if row.part else added
            yield row, record._replace(brought=" ".join(origins.ERASED if is_purged else each for each in brought))


def _grown(base: str, edit: Edit | None) -> str:
    """Return a note as its source had it. Release 1 appended what a note had gained."""
    if not edit or not edit.after:
        return base
    return edit.after if edit.before is None else base + edit.after[len(edit.before) :]


def _source(row: _Row) -> str:
    return (row.source or "purged").removeprefix("upload:").removeprefix(_OF_RELEASE_1)


def _added(edit: Edit) -> Iterator[str]:
    """Yield the fingerprints of the entries that an edit added, as today's readers would give them."""
    before = fingerprints(edit.before or "")
    for entry in Document(edit.after or "").entries:
        before[fingerprint(entry)] -= 1
        if before[fingerprint(entry)] < 0:
            yield from _without_markup(entry)


def _without_markup(entry: Entry) -> Iterator[str]:
    """Release 1 imported replies with ChatGPT's citation markers and Claude's thinking still in them."""
    text = chatgpt.without_markers(entry.text)
    if entry.label == "Claude":
        text, _ = claude.without_tags(text)
    if text == entry.text:
        yield fingerprint(entry)
    else:
        yield from fingerprints("\n".join(as_entries(text, entry.label, entry.date))).elements()


def _present_key(row: _Row, record: ImportRecord) -> str:
    """Return the key under which today's readers look for a record."""
    if record.source and str(row.source).startswith(_OF_RELEASE_1):
        # Release 1 kept Notion's ids in names, and numbered a note whose name was taken.
        return re.sub(r"-(?:[0-9a-f]{32}|[2-9])$", "", row.key)
    if record.source or row.part:
        return row.key
    # Every pasted list was taken for ChatGPT's. Lists now have another name, and go on in the same files.
    return re.sub(r"^chatgpt-", "imported-", row.key)


def _keep_digest_progress(db: Connection) -> None:
    """Note which turns have been digested. The next digest marks them in their files."""
    read: dict[str, dict[str, Counter[str]]] = defaultdict(dict)  # By a chat's present path, and its path then.
    query = "SELECT path, turns, since, change FROM digests WHERE change NOT NULL ORDER BY since, turns"
    for path, count, since, change in db.execute(query).fetchall():
        if not ledger.undone_by(db, change):
            later = [edit for number, edit in ledger.lineage(db, path) if number > since]
            turns = user_turns(Document((later[-1].before if later else ledger.copy_of(db, path)) or ""))[:count]
            read[origins.paths_since(db, path, since)[-1]][path] = Counter(statement(turn.text) for turn in turns)
    for path, counts in read.items():
        spare, done = sum(counts.values(), Counter[str]()), []
        for turn in user_turns(Document(ledger.copy_of(db, path) or "")):
            spare[statement(turn.text)] -= 1
            if spare[statement(turn.text)] >= 0:
                done.append(fingerprint(turn))
        row = EARLIER_BATCH, path, ledger.last_number(db), " ".join(done)
        db.execute("INSERT INTO digest_batches VALUES (?, ?, ?, ?, NULL)", row)
