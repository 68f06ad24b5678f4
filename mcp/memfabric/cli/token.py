"""`memfabric token`: making, listing, changing and revoking the ways into a hosted memory."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime

from cyclopts import App

from memfabric.auth.grants import Grants
from memfabric.auth.records import Connection, Permissions
from memfabric.cli.shared import AsJson, show, show_json, warn
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.store.spaces import Spaces
from memfabric.topics.folders import granted

_ROW = "{:<5}{:<7}{:<11}{:<12}{:<12}{}"

command = App(help="Make, list and revoke the ways into this memory. Run it where the server runs.")


@command.command
def create(name: str, /, *, read_only: bool = False, space: list[str] | None = None) -> None:
    """Make a bearer token for one agent, and print it. It is not shown again.

    Parameters
    ----------
    name
        What history will call the agent.
    read_only
        Let it change nothing.
    space
        A folder that it may see, such as northwind, shared:read or inbox:append. Repeat it for more.
    """
    with _grants() as grants:
        permissions = _permissions(space, read_only)
        print(grants.create_token(name, permissions))
        if space:
            warn(granted(permissions.spaces, read_only=read_only))
        if grants.last_served_with_another_secret():
            warn(
                "MEMFABRIC_TOKEN here is not the secret that the server last started with, and the new token works "
                "only once it is. For a token that works now, unset it and make another."
            )


@command.command(name="list")
def list_(*, json: AsJson = False) -> None:
    """Show the named tokens and the clients that have signed in."""
    with _grants() as grants:
        connections = grants.connections()
    if json:
        show_json(connections)
    elif connections:
        print(_ROW.format("ID", "KIND", "ACCESS", "CREATED", "LAST USED", "NAME"))
        show("\n".join(map(_row, connections)))
    else:
        print("No tokens, and no client has signed in. Make a token with: memfabric token create NAME")


@command.command
def revoke(name: str, /) -> None:
    """End a token or a client's connection, at once.

    Parameters
    ----------
    name
        Its name or id, as `memfabric token list` shows them.
    """
    with _grants() as grants:
        connection = grants.named(name)
        grants.revoke(connection.id)
    print(f"Revoked {connection.name}.")


@command.command(name="set")
def set_(name: str, /, *, read_only: bool = False, space: list[str] | None = None) -> None:
    """Give a token or a client other access, at once and with no new sign-in.

    Parameters
    ----------
    name
        Its name or id, as `memfabric token list` shows them.
    read_only
        Let it change nothing.
    space
        A folder that it may see, or all. Repeat it for more.
    """
    if not space:  # To leave it out must not widen a grant.
        raise Invalid("Give its folders with --space, or --space all.")
    with _grants() as grants:
        connection = grants.set_access(grants.named(name).id, _permissions(space, read_only))
    show(f"{connection.name}: {connection.access_in_words}")


def _row(connection: Connection) -> str:
    has_all = connection.grant == Spaces()
    access = "full" if has_all else "folders"
    row = _ROW.format(
        connection.id,
        "oauth" if connection.client_id else "token",
        "read-only" if connection.read_only else access,
        _day(connection.created),
        _day(connection.last_used) if connection.last_used else "never",
        connection.name,
    )
    return row if has_all else f"{row}\n     {connection.access_in_words}"


def _permissions(spaces: list[str] | None, read_only: bool) -> Permissions:
    """Return the permissions for a token, or refuse any space that the command itself was not given."""
    with Memory.from_settings(Settings.from_env()) as memory:
        return Permissions.checked(memory, spaces, read_only=read_only)


def _day(moment: datetime) -> str:
    return moment.astimezone().date().isoformat()


@contextmanager
def _grants() -> Iterator[Grants]:
    settings = Settings.from_env()
    with closing(Grants(settings)) as grants:
        try:
            yield grants
        finally:
            for problem in grants.database.problems():
                warn(problem)
