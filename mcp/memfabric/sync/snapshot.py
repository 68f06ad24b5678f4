"""One side as it was when it was listed.

A pass reads every text and record in the version that was listed, also if it has changed since. So it never sees an
entry in two files, or in none, because a move fell between two reads, nor an entry beside the record of its removal.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from memfabric.errors import Stale
from memfabric.store.records import Record
from memfabric.store.spaces import Level, Spaces
from memfabric.sync.link import level_in
from memfabric.sync.messages import MOST_FILES_PER_READ, Changes, FileVersion, Move, Read, RecordsWanted, sha_of
from memfabric.sync.protocol import BadReply, Hub
from memfabric.sync.side import Side
from memfabric.sync.state import Base

_MOST_IDS_PER_REQUEST = 10_000
_MOST_SHAS_PER_REQUEST = 5000


class Snapshot:
    def __init__(self, side: Side | Hub, changes: Changes) -> None:
        self.side, self.changes, self.number = side, changes, changes.position.number
        self.files = {file.path: file for file in changes.files}
        self.new_records = set(changes.records)
        self.spaces = Spaces.parse(changes.spaces or None)
        self._texts: dict[str, FileVersion] = {}
        self._records: dict[str, list[Record]] = {}
        self._moves: defaultdict[str, list[Move]] = defaultdict(list)
        for move in sorted(changes.moves, key=lambda move: move.number):
            self._moves[move.source].append(move)

    # Files

    def is_granted(self, path: str) -> bool:
        return level_in(self.spaces, path) >= Level.READ

    def listed(self, path: str, base: Base | None = None) -> FileVersion:
        """Return this side's version of a file, without its text. One that it did not list is the same as its base."""
        return self.files.get(path) or FileVersion(path, base.sha if base else None)

    def lacks(self, path: str) -> bool:
        return path in self.files and self.files[path].sha is None and not self.files[path].problem

    def inspect_missing(self, paths: Iterable[str]) -> None:
        """Ask about files that a complete listing lacks. Only the answer tells a deleted one from a hidden one."""
        self.files |= self.versions({path: [] for path in paths if path not in self.files})

    def follow(self, path: str, since: int) -> str:
        """Return where the text that was at `path` has gone, by the renames and merges after a change."""
        while move := next((move for move in self._moves.get(path, ()) if move.number > since), None):
            path, since = move.target, move.number
        return path

    def authors(self, paths: Iterable[str], since: int | None) -> str:
        """Name whose work these files carry: the last three who wrote since a change, or with None the last."""
        files = (self.files[path] for path in paths if path in self.files)
        latest = sorted((number, client) for file in files for client, number in file.clients.items())
        chosen = latest[-1:] if since is None else [each for each in latest if each[0] > since][-3:]
        return ", ".join(sorted({client for _, client in chosen}))

    # Texts

    def load(self, shas: Mapping[str, str | None]) -> None:
        """Read these versions, unless they are at hand. Raise `Stale` if a purge or an editor has taken one away."""
        wanted = {path: [sha] if sha else [] for path, sha in shas.items() if path not in self._texts}
        for path, file in self.versions(wanted).items():
            if file.problem == "stale" or (not file.problem and file.sha != shas[path]):
                raise Stale(f"{path} was changed during the round.")
            self._texts[path] = file

    def supply(self, file: FileVersion) -> None:
        """Take a version whose text is known already, which spares a request."""
        self._texts.setdefault(file.path, file)

    def loaded(self, path: str) -> FileVersion:
        return self._texts[path]

    def unload(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._texts.pop(path, None)

    def versions(self, wanted: Mapping[str, list[str]]) -> dict[str, FileVersion]:
        """Return, for each path, the first of the given versions that this side has had."""
        return self._read(wanted, self.number)

    def versions_at(self, number: int, paths: Iterable[str]) -> dict[str, FileVersion]:
        """Return the versions that files had after an earlier change."""
        return self._read(dict.fromkeys(paths), number)

    def _read(self, wanted: Mapping[str, list[str] | None], listed: int) -> dict[str, FileVersion]:
        # Not even the name of a file outside the token's spaces is sent.
        found = {path: FileVersion(path, problem="hidden") for path in wanted if not self.is_granted(path)}
        todo = sorted((path, shas) for path, shas in wanted.items() if path not in found)
        most_shas = max((len(shas or ()) for _, shas in todo), default=0)
        most = min(MOST_FILES_PER_READ, _MOST_SHAS_PER_REQUEST // (most_shas + 1))
        while todo:
            files = self.side.read(Read(listed, todo[:most]))
            if not files or [file.path for file in files] != [path for path, _ in todo[: len(files)]]:
                raise BadReply
            found |= {file.path: replace(file, sha=sha_of(file.text)) for file in files}
            del todo[: len(files)]
        return found

    # Records

    def records(self, entry_ids: Iterable[str]) -> list[Record]:
        """Return this side's records of some entries. Each is asked about once."""
        wanted = set(entry_ids)
        todo = sorted(each for each in wanted if each not in self._records)
        self._records |= {entry_id: [] for entry_id in todo}
        for start in range(0, len(todo), _MOST_IDS_PER_REQUEST):
            for record in self.side.records(RecordsWanted(self.number, todo[start : start + _MOST_IDS_PER_REQUEST])):
                self._records.setdefault(record.entry_id, []).append(record)
        return [record for entry_id in sorted(wanted) for record in self._records[entry_id]]
