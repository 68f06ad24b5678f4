"""Clients, connections and their tokens, shared by every process on a data dir. All calls block."""

import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from sqlite3 import Connection as Sql
from typing import Any, cast

from memfabric.auth.database import GrantsDatabase
from memfabric.auth.records import (
    LONGEST_NAME,
    Challenge,
    Client,
    Connection,
    Permissions,
    Token,
    TokenPair,
    identify_folders,
    is_reserved,
    plain_name,
)
from memfabric.auth.sessions import Sessions, TrustedDevices
from memfabric.auth.tokens import Kind, check_secret, digest, fingerprint, is_minted, mint
from memfabric.errors import Conflict, Invalid, NotFound, StorageError
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.store.spaces import ALL

_DAY = 24 * 3600
LIFETIMES = {Kind.CODE: 300, Kind.ACCESS: 3600, Kind.REFRESH: 365 * _DAY}
# Parallel calls refresh together, each with the same token.
REFRESH_GRACE = 15 * 60
MOST_UNAPPROVED = 200
_SPENT_TOKENS_KEPT = 90 * _DAY
_LAST_USE_PRECISION = 600
CONSENT_LIFETIME = 3600
_EVERYTHING = Permissions()
_CONNECTION = "id, name, read_only, client_id, server, created, last_used, spaces, given, folder_ids"


class Grants:
    """Each connection is tied to the owner's secret under which it was made, and ends with it."""

    def __init__(self, settings: Settings, *, clock: Callable[[], float] = time.time) -> None:
        self.database = GrantsDatabase(settings.data_dir)
        # A client's shell keeps its named token in the same variable, and so lacks the secret.
        self._secret = None if is_minted(settings.token or "") else settings.token
        self._owner = fingerprint(self._secret) if self._secret else None
        self._clock = clock
        self.sessions = Sessions(self.database, self._owner, clock)
        self.trusted_devices = TrustedDevices(self.database, self._owner)

    def close(self) -> None:
        self.database.close()

    def adopt_secret(self) -> int:
        """End the connections made under any other secret, as a server starts, and count them."""

        def work(db: Sql) -> int:
            db.execute("DELETE FROM owner WHERE fingerprint != ?", [self._owner])
            db.execute("DELETE FROM sessions WHERE owner != ?", [self._owner])
            db.execute("DELETE FROM regulars WHERE owner != ?", [self._owner])
            self._signing_key(db)
            db.execute("UPDATE connections SET owner = ? WHERE owner IS NULL", [self._owner])
            return db.execute("DELETE FROM connections WHERE owner != ?", [self._owner]).rowcount

        return self.database.run(work, write=True)

    def last_served_with_another_secret(self) -> bool:
        return bool(self.database.read("SELECT 1 FROM owner WHERE fingerprint != ?", self._owner))

    def signing_key(self) -> bytes:
        """Return the random key for what a browser holds, which changes with the owner's secret."""
        return self.database.run(self._signing_key, write=True)

    def connections(self) -> list[Connection]:
        query = f"""
            SELECT {_CONNECTION} FROM connections WHERE id IN
            (SELECT connection FROM tokens WHERE kind != ? AND (expires IS NULL OR expires > ?)) ORDER BY id
        """
        return [_connection(*row) for row in self.database.read(query, Kind.CODE, self._clock())]

    def ever_connected(self) -> bool:
        """Tell whether any connection was ever made, even one that has ended."""
        return bool(self.database.read("SELECT 1 FROM sqlite_sequence WHERE seq > 0"))

    def create_token(self, name: str, permissions: Permissions = _EVERYTHING) -> str:
        """Make a bearer token that lasts until it is revoked. It cannot be shown again."""
        if not name or name != plain_name(name) or name.isdecimal():
            raise Invalid(
                f"A token's name is one line of up to {LONGEST_NAME} characters, and not just a number. Name it after "
                "what will use it, such as research-agent."
            )
        if is_reserved(name):
            raise Invalid(f"History calls the owner's own changes {name}. Name the token after what will use it.")
        if self._secret:  # The token would be tied to a secret that no server starts with.
            check_secret(self._secret)

        def work(db: Sql) -> str:
            if db.execute("SELECT 1 FROM connections WHERE name = ? AND client_id IS NULL", [name]).fetchone():
                raise Conflict(f"There is already a token named {name}. Revoke it, or choose another name.")
            return self._issue(db, Kind.NAMED, self._connect(db, name, permissions))

        return self.database.run(work, write=True)

    def named(self, name_or_id: str) -> Connection:
        """Return the one connection that has this id or name, or refuse."""
        connections = self.connections()
        found = [each for each in connections if str(each.id) == name_or_id]
        found = found or [each for each in connections if each.name == name_or_id]
        if not found:
            raise NotFound(f"No connection is called {name_or_id!r}. `memfabric token list` shows them all.")
        if len(found) > 1:
            ids = ", ".join(str(each.id) for each in found)
            raise Conflict(f"Several connections are called {name_or_id!r}. Give one's id instead: {ids}.")
        return found[0]

    def revoke(self, connection_id: int) -> Connection | None:
        """End a connection and return it, or return None if it had ended already."""
        ended = self.database.write(f"DELETE FROM connections WHERE id = ? RETURNING {_CONNECTION}", connection_id)
        return _connection(*ended[0]) if ended else None

    def set_access(self, connection_id: int, permissions: Permissions) -> Connection:
        """Change a grant. It holds from the connection's next call, with no new sign-in."""

        def work(db: Sql) -> Connection:
            row = db.execute(f"SELECT {_CONNECTION} FROM connections WHERE id = ?", [connection_id]).fetchone()
            if not row:
                raise NotFound(f"There is no connection {connection_id}. It may have been revoked.")
            given = json.dumps(_connection(*row).given_with(permissions, self._clock()))
            [changed] = db.execute(
                f"""UPDATE connections SET read_only = ?, spaces = ?, folder_ids = ?, given = ? WHERE id = ?
                RETURNING {_CONNECTION}""",
                [*_columns(permissions), given, connection_id],
            )
            return _connection(*changed)

        return self.database.run(work, write=True)

    def adopt_folders(self, memory: Memory) -> None:
        """Tie the grants of earlier releases, which went by name alone, to the folders that have those names now."""
        for each in self.connections():
            if not each.folder_ids and (ids := identify_folders(memory, each.grant)):
                self.set_access(each.id, Permissions(each.grant, each.read_only, ids))

    def admit(self, token: str) -> Connection | None:
        """Return the connection that a bearer token belongs to, if it is still good."""
        if not (found := self.find(token, Kind.ACCESS, Kind.NAMED)):
            return None
        connection, now = found.connection, self._clock()
        if not connection.last_used or now - connection.last_used.timestamp() > _LAST_USE_PRECISION:
            with suppress(StorageError):  # Reads go on when the disk is full.
                self.database.write("UPDATE connections SET last_used = ? WHERE id = ?", now, connection.id)
        return connection

    def find(self, token: str, *kinds: Kind) -> Token | None:
        query = f"""
            SELECT kind, challenge, {_CONNECTION} FROM tokens JOIN connections ON id = connection
            WHERE digest = ? AND (expires IS NULL OR expires > ?) AND coalesce(owner = ?, TRUE)
        """
        for kind, challenge, *connection in self.database.read(query, digest(token), self._clock(), self._owner):
            if kind in kinds:
                return Token(_connection(*connection), Challenge(**json.loads(challenge)) if challenge else None)
        return None

    def client(self, client_id: str) -> Client | None:
        query = "SELECT name, redirect_uris, secret_digest FROM clients WHERE id = ?"
        for name, redirect_uris, secret_digest in self.database.read(query, client_id):
            return Client(client_id, name, json.loads(redirect_uris), secret_digest)
        return None

    def register(self, client: Client) -> None:
        """Store a client. Anyone may register, so only the newest of those never approved are kept."""
        oldest = "SELECT rowid FROM clients WHERE NOT approved ORDER BY rowid DESC LIMIT -1 OFFSET ?"

        def work(db: Sql) -> None:
            _save(db, client, approved=False)
            db.execute(f"DELETE FROM clients WHERE rowid IN ({oldest})", [MOST_UNAPPROVED])

        self.database.run(work, write=True)

    def open_consent(self, consent: str) -> None:
        """Record that the owner has given the secret for a consent form, whose second step does not ask again."""
        now = self._clock()
        self.database.write("DELETE FROM consents WHERE expires < ?", now)
        self.database.write("INSERT OR REPLACE INTO consents VALUES (?, ?)", consent, now + CONSENT_LIFETIME)

    def is_consent_open(self, consent: str) -> bool:
        return bool(self.database.read("SELECT 1 FROM consents WHERE id = ? AND expires > ?", consent, self._clock()))

    def deny(self, consent: str) -> None:
        """Close a consent form, and void any code that it gave and that is not redeemed yet."""

        def work(db: Sql) -> None:
            db.execute("DELETE FROM consents WHERE id = ?", [consent])
            db.execute("DELETE FROM connections WHERE consent = ?", [consent])

        self.database.run(work, write=True)

    def approve(
        self,
        client: Client,
        challenge: Challenge,
        permissions: Permissions,
        *,
        server: str,
        consent: str,
        replaces: int | None,
    ) -> str:
        """Keep the client for good, and return the code that it can redeem.

        The connection that it `replaces` ends only when that code is redeemed, so a failed sign-in costs nothing.
        """

        def work(db: Sql) -> str:
            _save(db, client, approved=True)
            connection = self._connect(db, client.name, permissions)
            db.execute(
                "UPDATE connections SET client_id = ?, server = ?, replaces = ?, consent = ? WHERE id = ?",
                [client.id, server, replaces, consent, connection],
            )
            return self._issue(db, Kind.CODE, connection, challenge)

        return self.database.run(work, write=True)

    def redeem(self, token: str) -> TokenPair | None:
        """Spend a code or refresh token that `find` has vouched for. Reuse ends its connection."""

        def work(db: Sql) -> TokenPair | None:
            now = self._clock()
            query = "SELECT kind, connection, spent FROM tokens WHERE digest = ?"
            if not (row := db.execute(query, [digest(token)]).fetchone()):
                return None
            kind, connection, spent = row
            if spent is None:
                # Its twins from a parallel refresh go with it, or a thief could keep a line of their own.
                db.execute(
                    "UPDATE tokens SET spent = ? WHERE connection = ? AND kind = ? AND spent IS NULL",
                    [now, connection, kind],
                )
            elif kind == Kind.CODE or now - spent > REFRESH_GRACE:
                db.execute("DELETE FROM connections WHERE id = ?", [connection])
                return None
            if kind == Kind.CODE:
                _finish_consent(db, connection)
            pair = TokenPair(self._issue(db, Kind.ACCESS, connection), self._issue(db, Kind.REFRESH, connection))
            db.execute("DELETE FROM tokens WHERE expires < ? OR spent < ?", [now, now - _SPENT_TOKENS_KEPT])
            db.execute("DELETE FROM connections WHERE id NOT IN (SELECT connection FROM tokens)")
            return pair

        return self.database.run(work, write=True)

    def _connect(self, db: Sql, name: str, permissions: Permissions) -> int:
        now = self._clock()
        # A shell that lacks the secret makes its tokens for the server that started last.
        added = db.execute(
            """INSERT INTO connections (name, read_only, spaces, folder_ids, created, given, owner)
            VALUES (?, ?, ?, ?, ?, ?, coalesce(?, (SELECT fingerprint FROM owner)))""",
            [name, *_columns(permissions), now, json.dumps({ALL: now}), self._owner],
        )
        return cast(int, added.lastrowid)

    def _issue(self, db: Sql, kind: Kind, connection: int, challenge: Challenge | None = None) -> str:
        token = mint(kind)
        expires = self._clock() + LIFETIMES[kind] if kind in LIFETIMES else None
        db.execute(
            "INSERT INTO tokens (digest, kind, connection, expires, challenge) VALUES (?, ?, ?, ?, ?)",
            [digest(token), kind, connection, expires, challenge and json.dumps(asdict(challenge))],
        )
        return token

    def _signing_key(self, db: Sql) -> bytes:
        if row := db.execute("SELECT signing_key FROM owner WHERE fingerprint = ?", [self._owner]).fetchone():
            return bytes(row[0])
        key = secrets.token_bytes(32)
        db.execute("INSERT INTO owner VALUES (?, ?)", [self._owner, key])
        return key


def _save(db: Sql, client: Client, *, approved: bool) -> None:
    db.execute(
        "INSERT OR REPLACE INTO clients VALUES (?, ?, ?, ?, ?)",
        [client.id, client.name, json.dumps(client.redirect_uris), client.secret_digest, approved],
    )


def _finish_consent(db: Sql, connection: int) -> None:
    """Close a connection's consent form, and end the connection that it replaces, now that it has its tokens."""
    db.execute("DELETE FROM consents WHERE id = (SELECT consent FROM connections WHERE id = ?)", [connection])
    db.execute("DELETE FROM connections WHERE id = (SELECT replaces FROM connections WHERE id = ?)", [connection])
    db.execute("UPDATE connections SET replaces = NULL, consent = NULL WHERE id = ?", [connection])


def _columns(permissions: Permissions) -> tuple[bool, str, str]:
    """Return the values of `read_only`, `spaces` and `folder_ids`."""
    return permissions.read_only, str(permissions.spaces), json.dumps(permissions.folder_ids)


def _connection(*row: Any) -> Connection:
    number, name, read_only, client_id, server, created, last_used, spaces, given, folder_ids = row
    return Connection(
        id=number,
        name=name,
        read_only=bool(read_only),
        client_id=client_id,
        server=server,
        created=datetime.fromtimestamp(created, UTC),
        last_used=datetime.fromtimestamp(last_used, UTC) if last_used else None,
        spaces=tuple(spaces.split(",")),
        given=json.loads(given),
        folder_ids=json.loads(folder_ids),
    )
