"""What the grants database holds."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from memfabric.store.spaces import ALL, Spaces
from memfabric.text import printable_line

LONGEST_NAME = 60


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

    @property
    def grant(self) -> Spaces:
        return Spaces.parse(self.spaces)

    @property
    def author(self) -> str:
        """Return the name that history records. A token of an earlier release may have a reserved name."""
        return f"{self.name} (app)" if is_reserved(self.name) else self.name

    def given_with(self, spaces: Spaces, now: float) -> dict[str, float]:
        """Return `given` as it is once the grant becomes `spaces`. What it could see already keeps its time."""
        folders = {*self.given, *(space.folder for space in (*self.grant.entries, *spaces.entries))}
        return {folder: self._given_at(folder) if self.grant.level(folder) else now for folder in sorted(folders)}

    def _given_at(self, folder: str) -> float:
        while folder not in self.given:
            folder = folder.rpartition("/")[0] or ALL
        return self.given[folder]


@dataclass(frozen=True)
class Token:
    connection: Connection
    challenge: Challenge | None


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
