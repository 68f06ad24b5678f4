"""What the grants database holds."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from memfabric.store.spaces import Spaces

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
    spaces: tuple[str, ...] = ("all",)

    @property
    def grant(self) -> Spaces:
        return Spaces.parse(self.spaces)

    @property
    def author(self) -> str:
        """What history calls it. A token of an earlier release may have a reserved name."""
        return f"{self.name} (app)" if is_reserved(self.name) else self.name


@dataclass(frozen=True)
class Token:
    connection: Connection
    challenge: Challenge | None


@dataclass(frozen=True)
class TokenPair:
    access: str
    refresh: str


def is_reserved(name: str) -> bool:
    """Whether history has this name for the owner's own changes."""
    return unicodedata.normalize("NFKC", name).casefold() in ("console", "owner", "outside")


def plain_name(name: str) -> str:
    """One short line, without the characters that move a cursor, hide text or turn it round."""
    visible = "".join(character for character in name if character.isprintable() or character.isspace())
    return " ".join(visible.split())[:LONGEST_NAME].rstrip()
