"""Which file has which entry, kept with the catalog so that finding one by its id never waits for the text's index."""

import json
from collections.abc import Collection
from sqlite3 import Connection

from memfabric.markdown.document import Document
from memfabric.search.catalog.queries import Catalog

SCHEMA = """
CREATE TABLE entry_ids (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    entry_id TEXT NOT NULL,
    successor TEXT,
    PRIMARY KEY (file, entry_id)
) WITHOUT ROWID;
CREATE INDEX entry_ids_by_id ON entry_ids (entry_id);
CREATE INDEX entry_ids_by_successor ON entry_ids (successor) WHERE successor IS NOT NULL
"""

_WITH_FILES = "entry_ids CROSS JOIN files ON files.id = file"


def put(db: Connection, file_id: int, document: Document, *, is_new: bool) -> None:
    """Record the ids of a file's entries, and of their successors."""
    rows = {(entry.id, entry.successor) for entry in document.entries}
    query = "SELECT entry_id, successor FROM entry_ids WHERE file = ?"
    stored = set() if is_new else set(db.execute(query, (file_id,)))
    db.executemany(
        "DELETE FROM entry_ids WHERE file = ? AND entry_id = ?", [(file_id, row[0]) for row in stored - rows]
    )
    db.executemany("INSERT INTO entry_ids VALUES (?, ?, ?)", [(file_id, *row) for row in rows - stored])


def starting_with(catalog: Catalog, starts: Collection[str]) -> list[tuple[str, str]]:
    """Return each id that has one of these starts, with the path of its file."""
    query = f"""SELECT entry_id, files.path FROM json_each(:starts) CROSS JOIN {_WITH_FILES}
        WHERE entry_id BETWEEN value AND value || '~' AND {{visible}}"""
    return catalog.rows(query, starts=json.dumps(list(starts)))


def superseded_by(catalog: Catalog, entry_id: str) -> list[str]:
    """Return the paths of the files in which an entry names this one as its successor."""
    query = f"SELECT DISTINCT path FROM {_WITH_FILES} WHERE successor = :entry_id AND {{visible}}"
    return [path for (path,) in catalog.rows(query, entry_id=entry_id)]
