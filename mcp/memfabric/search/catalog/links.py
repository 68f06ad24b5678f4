"""Links between files. The index has them as written, since where one leads depends on who is asking."""

import json
from collections.abc import Iterator, Mapping
from sqlite3 import Connection

from memfabric.markdown import links, resolving
from memfabric.markdown.resolving import By, Candidate
from memfabric.search.catalog.queries import Catalog
from memfabric.store.file import StoredFile

SCHEMA = """
CREATE TABLE keys (
    key TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    by INTEGER NOT NULL,
    PRIMARY KEY (key, file)
) WITHOUT ROWID;
CREATE INDEX keys_by_file ON keys (file);
CREATE TABLE links (
    key TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    target TEXT NOT NULL,
    is_wiki INTEGER NOT NULL,
    PRIMARY KEY (key, file, target, is_wiki)
) WITHOUT ROWID;
CREATE INDEX links_by_file ON links (file)
"""


def put(db: Connection, file_id: int, file: StoredFile, *, is_new: bool) -> None:
    for table in () if is_new else ("keys", "links"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", (file_id,))
    keys = resolving.keys_of(file.path, file.document)
    db.executemany("INSERT INTO keys VALUES (?, ?, ?)", [(each.key, file_id, int(each.by)) for each in keys])
    targets = {(link.file.strip(), link.kind == "wiki") for link in links.find(file.document) if link.is_to_note}
    rows = [(key, file_id, target, is_wiki) for target, is_wiki in targets for key in resolving.keys_for(target)]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)


class Links:
    """The links among the files that a catalog shows. `drafted` files, by path, stand in for the indexed ones."""

    def __init__(self, catalog: Catalog, drafted: Mapping[str, StoredFile | None] | None = None) -> None:
        self._catalog = catalog
        self.drafted = dict(drafted or {})
        self._own = [
            key for file in self.drafted.values() if file for key in resolving.keys_of(file.path, file.document)
        ]
        self._candidates: dict[str, list[Candidate]] = {}

    def resolve(self, source: str, target: str) -> Candidate | None:
        """Return where a link in the file at `source` leads."""
        return resolving.resolve(source, target.strip(), self.candidates(target))

    def candidates(self, target: str) -> list[Candidate]:
        keys = resolving.keys_for(target.strip())
        for key in (key for key in keys if key not in self._candidates):
            query = "SELECT path, by FROM keys CROSS JOIN files ON id = file WHERE key = :key AND {visible}"
            indexed = (Candidate(path, key, By(by)) for path, by in self._catalog.rows(query, key=key))
            found = [each for each in indexed if each.path not in self.drafted]
            self._candidates[key] = found + [each for each in self._own if each.key == key]
        return [each for key in keys for each in self._candidates[key]]

    def written_for(self, file: StoredFile) -> list[tuple[str, str, str]]:
        """Return the indexed links that may lead to a file, each as its own file's path and name, and its target."""
        return self._catalog.rows(
            "SELECT DISTINCT path, shown, target FROM links CROSS JOIN files ON id = file "
            "WHERE key IN (SELECT value FROM json_each(:keys)) AND {visible} ORDER BY shown",
            keys=json.dumps([each.key for each in resolving.keys_of(file.path, file.document)]),
        )

    def backlinks(self, file: StoredFile) -> dict[str, str]:
        """Return the names of the other files that link to a file, by path."""
        return {
            path: self._catalog.spaces.shown(name)
            for path, name, target in self.written_for(file)
            if path != file.path and (found := self.resolve(path, target)) and found.path == file.path
        }

    def unresolved(self, path: str | None = None) -> Iterator[tuple[str, str, str]]:
        """Yield the wikilinks of one file, or of every topic, that lead to no note, as `written_for` gives them."""
        where = "path = :path" if path else "NOT archived AND NOT EXISTS (SELECT 1 FROM keys WHERE key = links.key)"
        query = f"SELECT DISTINCT path, shown, target FROM links JOIN files ON id = file WHERE is_wiki AND {where}"
        for source, name, target in self._catalog.rows(query + " AND {visible} ORDER BY shown, target", path=path):
            if not self.resolve(source, target):
                yield source, self._catalog.spaces.shown(name), target
