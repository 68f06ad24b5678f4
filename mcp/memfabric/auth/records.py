"""What the grants database holds: clients, and connections with what each may do."""

import os
import secrets
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from memfabric.errors import StorageError
from memfabric.memory import Memory
from memfabric.store import disk
from memfabric.store.spaces import ALL, Spaces, most_specific
from memfabric.text import printable_line
from memfabric.topics.folders import granted

LONGEST_NAME = 60
# An empty file with an id in its name tells a folder that was given from a later one of the same name. Unlike an
# inode, it survives a move to another disk, and comes back with its folder from the bin.
_ID_FILE = ".memfabric-grant-"


@dataclass(frozen=True)
class Client:
    """An OAuth client. Its name is its own claim."""

    id: str
    name: str
    redirect_uris: list[str]
    secret_digest: str | None = None


@dataclass(frozen=True)
class Challenge:
    """What a client must repeat or prove to redeem its code."""

    code_challenge: str
    redirect_uri: str
    redirect_uri_was_given: bool


@dataclass(frozen=True)
class Permissions:
    """What the owner lets a connection do."""

    spaces: Spaces = field(default_factory=Spaces)
    read_only: bool = False
    folder_ids: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def checked(cls, memory: Memory, spaces: Iterable[str] | None, *, read_only: bool = False) -> "Permissions":
        """Prepare a grant of folders as they are now, or refuse one that `memory` does not have."""
        memory.view.refresh(force=True)  # Edits by hand are recorded now, so that they fall before the grant.
        found = memory.as_client("owner", spaces=spaces).view.spaces
        return cls(found, read_only, identify_folders(memory, found))


@dataclass(frozen=True)
class Connection:
    """One way in that the owner has allowed: an OAuth grant or, with no `client_id`, a named token."""

    id: int
    name: str
    read_only: bool
    client_id: str | None
    server: str | None
    created: datetime
    last_used: datetime | None
    spaces: tuple[str, ...]
    # When each folder was given, as a Unix time. The most specific key decides, and `ALL` is always one.
    given: Mapping[str, float]
    folder_ids: Mapping[str, str]  # The id that each folder had when it was given.

    @property
    def grant(self) -> Spaces:
        return Spaces.parse(self.spaces)

    @property
    def access_in_words(self) -> str:
        return granted(self.grant, read_only=self.read_only)

    @property
    def author(self) -> str:
        """Return the name that history records. A token of an earlier release may have a reserved name."""
        return f"{self.name} (app)" if is_reserved(self.name) else self.name

    def given_with(self, permissions: Permissions, now: float) -> dict[str, float]:
        """Return `given` as it is under new permissions. What the connection could see already keeps its time."""
        if any(permissions.folder_ids.get(folder, old) != old for folder, old in self.folder_ids.items()):
            return {ALL: now}  # A folder has been replaced, and the connection was shut out until now.
        given = dict.fromkeys((space.folder for space in (*self.grant.entries, *permissions.spaces.entries)), now)
        for folder in {*self.given, *given}:
            was_given = most_specific(self.given, folder) if self.grant.level(folder) else None
            given[folder] = now if was_given is None else was_given
        return given

    def why_shut_out(self, memory: Memory) -> str | None:
        """Return the refusal for a connection that has a folder whose name has passed to another.

        All its calls are refused: without that folder it would get another home, and save its notes there.
        """
        for folder, given_id in self.folder_ids.items():
            # Every call checks every folder, and most directories are spelled as their folder's name is.
            if os.path.lexists(f"{memory.memory_dir}/{folder}/{_ID_FILE}{given_id}"):
                continue
            if (place := _place(memory, folder)) and not os.path.lexists(place / f"{_ID_FILE}{given_id}"):
                return (
                    f"{self.name} is shut out: the folder {folder} is not the one that it was given, or has lost its "
                    f"hidden file {_ID_FILE}{given_id}. To let it in again, the owner saves its access anew, under "
                    "Connections in the console or with `memfabric token set`."
                )
        return None


@dataclass(frozen=True)
class Token:
    connection: Connection
    challenge: Challenge | None  # Only an authorization code has one.


@dataclass(frozen=True)
class TokenPair:
    access: str
    refresh: str


def is_reserved(name: str) -> bool:
    """Tell whether history uses this name for the owner's own changes."""
    return unicodedata.normalize("NFKC", name).casefold() in ("console", "owner", "outside")


def plain_name(name: str) -> str:
    """Make a name one short line, without the characters that move a cursor, hide text or turn it round."""
    # They are dropped and not made spaces, so that one cannot disguise a reserved name.
    visible = "".join(character for character in name if character.isprintable() or character.isspace())
    return printable_line(visible)[:LONGEST_NAME].rstrip()


def identify_folders(memory: Memory, spaces: Spaces) -> dict[str, str]:
    """Return the id of each folder that is given more than the folder above it, and write those that are missing."""
    ids = {}
    for folder in spaces.folders:
        if spaces.level(folder) <= spaces.level(folder.rpartition("/")[0] or ALL):
            continue
        place = _place(memory, folder)
        stored = _id_in(place) if place else None
        if place and not stored and not os.access(place, os.W_OK):
            continue  # A read-only folder can hold no id, so it goes by its name.
        ids[folder] = stored or secrets.token_hex(8)
        if place and not stored:
            try:
                (place / f"{_ID_FILE}{ids[folder]}").touch()
                disk.sync_folder(place)
            except OSError as error:
                raise StorageError(f"The folder {folder} cannot be given: {error.strerror}. Check the disk.") from error
    return ids


def _place(memory: Memory, folder: str) -> Path | None:
    """Return where a folder is on the disk, or None if it is not there."""
    directory = memory.view.folders.directory(folder)
    return memory.memory_dir / directory if directory else None


def _id_in(place: Path) -> str | None:
    return min((file.name.removeprefix(_ID_FILE) for file in place.glob(f"{_ID_FILE}*")), default=None)
