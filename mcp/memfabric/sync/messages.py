"""What a replica and its hub tell each other."""

import hashlib
from dataclasses import dataclass, field

from memfabric.purge.marks import Mark
from memfabric.store.records import Record
from memfabric.sync.report import Problem

VERSION = 2  # Two sides with different versions of the protocol refuse each other.
ROUTE = f"/api/sync/v{VERSION}"
WAIT_SECONDS = 25  # A hub holds a request for news this long. Proxies cut one off after 30 s or more.
LARGEST_MESSAGE = 48 << 20  # This has room for the largest file, as JSON writes it.
MOST_FILES_PER_READ = 500
MOST_VERSIONS = 50  # A version is looked for this far back in a file's history.


def sha_of(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Position:
    """A place in one side's history. A restored history uses a number again, but not with the same `nonce`."""

    number: int
    nonce: str
    scope: str = ""  # It changes when files come into view, or leave it, with no change in history.
    origin: str = ""  # It is the same throughout one history, and in any snapshot of it.
    records: int = 0  # It counts the change's records, to which a later review adds its own.


@dataclass(frozen=True)
class ChangesWanted:
    since: Position | None
    also: list[str] = field(default_factory=list)  # These paths are listed even if they have not changed.
    moves_after: int | None = None  # Files that have been waiting need the renames from before `since`.
    former_hub: str = ""  # This is the `memory` that the replica synced with, if the hub no longer knows the replica.


@dataclass(frozen=True, slots=True)
class FileVersion:
    path: str
    sha: str | None = None  # It is None if there is no such file.
    size: int = 0
    text: str | None = None  # A listing leaves it out.
    number: int = 0  # A read gives a change after which the file had this text.
    marks: tuple[Mark, ...] = ()  # These purges have cut the file or, in a read, one of its entries.
    clients: dict[str, int] = field(default_factory=dict)  # A listing says who changed it, and in which change last.
    problem: Problem | None = None
    has_bom: bool = False  # A byte order mark is no part of the text.

    @property
    def has_existed(self) -> bool:
        """Tell whether a listed file exists, or was deleted in the time that the listing covers."""
        return bool(self.sha or self.clients)


@dataclass(frozen=True, slots=True)
class Move:
    """A rename or a merge of files, and the change that made it."""

    number: int
    source: str
    target: str


@dataclass(frozen=True)
class Changes:
    """One side's files and records as they were at one moment."""

    position: Position
    files: list[FileVersion]
    moves: list[Move]
    records: list[Record]
    complete: bool  # Every file is listed, changed or not.
    is_owner: bool = False
    read_only: bool = False
    spaces: tuple[str, ...] = ()  # It is empty if the caller has all spaces.
    memory: str = ""  # A hub's complete listing gives the id by which its backups name it.
    restored: dict[str, int] = field(default_factory=dict)  # These files are the `former_hub`'s at these changes.


@dataclass(frozen=True)
class Read:
    """Asks for one version of each of some files.

    Each path comes with SHA-256 values, and the first version that the file has had is given. With None in their
    place, it is the version that the file had at the listing.
    """

    listed: int  # This is the number of the listing. If a purge has followed it, every file is stale.
    versions: list[tuple[str, list[str] | None]]


@dataclass(frozen=True)
class RecordsWanted:
    """Asks for the records of some entries as they were at a listing, so that they fit the texts that were read."""

    listed: int
    entry_ids: list[str]


@dataclass(frozen=True, slots=True)
class Put:
    """Set a file to `text`, or delete it, provided that it is still the version `expected`."""

    path: str
    expected: str | None
    text: str | None
    moved_to: str | None = None
    has_bom: bool = False  # This counts only for a new file.


@dataclass(frozen=True, slots=True)
class WriteId:
    """Names a write as the first change of a batch after a number, so that its sender can ask whether it was made."""

    batch: str
    after: int


@dataclass(frozen=True)
class Write:
    id: WriteId
    listed: int  # This is the number of the listing. If a purge has followed it, the write is stale.
    client: str  # It names those whose work the write carries.
    puts: list[Put]
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True)
class Written:
    """A write is made whole, or not at all."""

    number: int | None
    refused: dict[str, Problem]


@dataclass(frozen=True)
class Purges:
    """Purges that were made on the other side, and that this side is to repeat in its history."""

    marks: list[Mark]
    records: list[Record]
