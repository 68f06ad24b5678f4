"""What the catalog knows for tidying and reviews. An index answers each question at once, however large the memory."""

import json
from collections.abc import Collection, Mapping
from datetime import date
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo

# A batch that is lost with the index is only handed out again, and a refusal is only missing from a report.
SCHEMA = """
CREATE TABLE review_batches (
    id TEXT PRIMARY KEY,
    client TEXT NOT NULL,
    folder TEXT NOT NULL,
    at REAL NOT NULL,
    last_change INTEGER NOT NULL,
    entry_ids TEXT NOT NULL,
    is_done INTEGER NOT NULL
);
CREATE TABLE refusals (run TEXT NOT NULL, at REAL NOT NULL, what TEXT NOT NULL, UNIQUE (run, what))
"""

_KEPT_SECONDS = 30 * 86400


class Offer(NamedTuple):
    """A batch of a review, as it was handed out."""

    id: str
    client: str
    folder: str
    at: float
    last_change: int
    entry_ids: Collection[str]
    is_done: bool = False


def has_subfolders(catalog: Catalog) -> bool:
    return bool(catalog.rows("SELECT 1 FROM folders WHERE name != '' AND topics + archived AND {folders} LIMIT 1"))


def larger_than(catalog: Catalog, size: int, limit: int, *, only_plain: bool) -> list[FileInfo]:
    """Return the largest topics of several entries. With `only_plain`, they have only entries as tools write them."""
    where = "archived = 0 AND size > :size AND entries > 1 AND is_plain >= :only_plain"
    return catalog.select(where, "size DESC", limit, size=size, only_plain=only_plain)


def with_broken_links(catalog: Catalog, limit: int, *, only_plain: bool) -> list[FileInfo]:
    """Return topics that have a wikilink for which no note is filed."""
    linking = "SELECT file FROM links WHERE is_wiki AND NOT EXISTS (SELECT 1 FROM keys WHERE key = links.key)"
    where = f"id IN ({linking}) AND +archived = 0 AND is_plain >= :only_plain"
    return catalog.select(where, "+modified DESC", limit, only_plain=only_plain)


def with_conflicts(catalog: Catalog) -> list[str]:
    return [file.path for file in catalog.select("id IN (SELECT id FROM files WHERE conflicts)", "+path", None)]


def sync_copies(catalog: Catalog, limit: int) -> list[FileInfo]:
    return catalog.select("id IN (SELECT id FROM files WHERE sync_copy)", "+path", limit)


def maybe_unreviewed(catalog: Catalog, today: date, limit: int | None) -> list[str]:
    """Return the path of each topic that is not known to need no review, the newest first."""
    query = """SELECT path FROM files INDEXED BY files_to_review WHERE review_from <= :today AND {visible}
        ORDER BY review_from, modified DESC LIMIT :limit"""
    return [path for (path,) in catalog.rows(query, today=today.toordinal(), limit=limit or -1)]


def note_reviewed(db: Connection, next_days: Mapping[tuple[str, str], date | None]) -> None:
    """Note for files, by path and version, that they need no review before a day, or for None none at all."""
    rows = [(day and day.toordinal(), path, version) for (path, version), day in next_days.items()]
    db.executemany("UPDATE files SET review_from = ? WHERE path = ? AND version = ?", rows)


def topics_in(catalog: Catalog, folder: str, most_bytes: int) -> list[str]:
    """Return the paths of a folder's topics, or none if together they are larger than this."""
    where = "folder = (SELECT id FROM folders WHERE name = :folder) AND archived = 0 AND {visible}"
    rows = catalog.rows(f"SELECT path, size FROM files WHERE {where}", folder=folder)
    return [path for path, _ in rows] if sum(size for _, size in rows) <= most_bytes else []


def note_offer(db: Connection, offer: Offer) -> None:
    db.execute("DELETE FROM review_batches WHERE at < ?", (offer.at - _KEPT_SECONDS,))
    row = offer._replace(entry_ids=json.dumps(list(offer.entry_ids)))
    db.execute("INSERT OR REPLACE INTO review_batches VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def offer_with_id(catalog: Catalog, batch: str) -> Offer | None:
    for offer in map(Offer._make, catalog.rows("SELECT * FROM review_batches WHERE id = :batch", batch=batch)):
        return offer._replace(entry_ids=json.loads(str(offer.entry_ids)))
    return None


def open_folders(catalog: Catalog, client: str, since: float) -> list[str]:
    """Return the folders in which a client was handed a batch after a time, and has not finished it."""
    query = "SELECT folder FROM review_batches WHERE client = :client AND at > :since AND NOT is_done"
    return [folder for (folder,) in catalog.rows(query, client=client, since=since)]


def note_refusals(db: Connection, run: str, at: float, acts: Collection[str]) -> None:
    db.execute("DELETE FROM refusals WHERE at < ?", (at - _KEPT_SECONDS,))
    db.executemany("INSERT OR IGNORE INTO refusals VALUES (?, ?, ?)", [(run, at, act) for act in acts])


def refusals(catalog: Catalog, run: str) -> list[str]:
    return [what for (what,) in catalog.rows("SELECT what FROM refusals WHERE run = :run ORDER BY rowid", run=run)]
