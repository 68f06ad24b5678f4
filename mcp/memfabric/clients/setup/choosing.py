"""Which memory a client is given. Unless told otherwise it is the one in use, so that there are never two."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from memfabric.auth import tokens
from memfabric.clients import places
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup import entries
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS, Client
from memfabric.errors import Invalid, MemFabricError, Unreadable
from memfabric.settings import addresses, time_zone
from memfabric.store.spaces import Spaces


def choose(client: Client, *, url: str | None, local: bool) -> Place:
    if url is not None and local:
        raise Invalid("Give either --url or --local.")
    if url is not None:
        return hub(url)
    if not local and (saved := places.saved()):
        return saved
    own = entries.place_of(ConfigFile(client.file()), client)
    if isinstance(own, Hosted) and not local:
        raise Invalid(f"{client.title} uses {own}. Pass its address as --url to keep it, or pass --local.")
    return _local([own, *(place for _, place in others(client))])


def hub(url: str | None) -> Hosted:
    if url is not None:
        return _hosted(addresses.require_server(url.strip(), called="--url"))
    if saved := places.saved():
        return _hosted(saved.url)
    raise Invalid("--sync needs the hosted memory's address. Pass it as --url.")


def spaces(config: Configuration, asked: Sequence[str]) -> tuple[str, ...]:
    """A client keeps its spaces until it is given others: a repeated setup must not show it more."""
    chosen = Spaces.parse(asked or os.environ.get(places.SPACES, "").strip() or config.spaces() or None)
    return () if chosen == Spaces() else tuple(map(str, chosen.entries))


def in_use() -> Iterator[tuple[Client, Place]]:
    """The clients that have a MemFabric server, and the memory of each."""
    for client in CLIENTS.values():
        with suppress(MemFabricError):  # Doctor reports a file that cannot be read.
            if place := entries.place_of(ConfigFile(client.file()), client):
                yield client, place


def others(client: Client) -> Iterator[tuple[Client, Place]]:
    return ((other, place) for other, place in in_use() if other != client)


def _hosted(url: str) -> Hosted:
    addresses.require_secure(url)
    token = os.environ.get("MEMFABRIC_TOKEN", "").strip() or None
    tokens.check_sendable(token)
    with suppress(Unreadable):
        if (saved := places.saved()) and saved.url == url:
            token = token or saved.token
    return Hosted(url, token)


def _local(in_use: list[Place | None]) -> Local:
    given = {name: value for name, value in os.environ.items() if value.strip()}
    asked = Local.from_env(given)
    folders = [place for place in in_use if isinstance(place, Local)]
    if "MEMFABRIC_DATA_DIR" in given:
        folders = [place for place in folders if place.data_dir == asked.data_dir]
    place = Local.from_env(folders[0].variables | given) if folders else asked
    if place.timezone:
        time_zone(place.timezone)  # The server would refuse to start, where nobody sees it.
    return place
