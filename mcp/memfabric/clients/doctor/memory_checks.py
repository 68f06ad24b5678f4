"""Checks that this machine's clients and commands use one memory, that it syncs, and which folders each client has."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from memfabric import network
from memfabric.clients import places
from memfabric.clients.doctor.checks import Check
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup.configuration import Configuration
from memfabric.errors import MemFabricError
from memfabric.settings import Settings, addresses
from memfabric.settings.bindings import Bindings
from memfabric.store.spaces import Spaces
from memfabric.sync.report import status_lines
from memfabric.topics.folders import granted


def check_memories(users: Mapping[Place, Sequence[str]]) -> Iterator[Check]:
    """`users` has the titles of the clients that use each memory."""
    try:
        saved = places.saved()
    except MemFabricError as error:
        saved = None
        yield Check("clients", "failed", str(error))
    everyone = {**users, saved: [*users.get(saved, ()), "saved by setup"]} if saved else users
    here = Local.from_env(os.environ)
    yield from _check_bindings(everyone)
    yield from _check_replicas([here, *everyone])
    yield _check_one_memory(everyone)
    yield from _check_commands(here, saved, users)


def check_spaces(config: Configuration, place: Place) -> Iterator[Check]:
    """Show which folders a client can see and change. A memory without folders has nothing to show."""
    title, given = config.client.title, config.spaces()
    rights = granted(Spaces.parse(given or None))
    if isinstance(place, Local) and (given or _has_folders(place)):
        yield Check("spaces", "ok", f"{title}: {rights}")
    elif given:
        yield Check(
            "spaces", "ok", f"{title}'s hooks: {rights} Its tools have what the server's Connections page shows."
        )


def check_network_variables(config: Configuration, place: Place) -> Iterator[Check]:
    """A replica's server syncs in the background, for which it needs the proxy and the certificates of this shell."""
    client = config.client
    given = [*config.variables(), *(config.server().get("env_vars") or ())]
    missing = [name for name in network.VARIABLES if os.environ.get(name, "").strip() and name not in given]
    if missing and client.network_variables != "inherited" and places.origin(place) != place:
        detail = f"{client.title} does not give its server {', '.join(missing)}, which sync may need."
        yield Check("network", "warning", detail, f"Run: memfabric setup {client.name}")


def _has_folders(place: Local) -> bool:
    if not place.data_dir.is_dir():
        return False
    with place.open("doctor") as memory:
        return any(folder.name for folder in memory.view.folders.all())


def _check_bindings(used: Iterable[Place]) -> Iterator[Check]:
    data_dirs = (place.data_dir if isinstance(place, Local) else Settings.from_env().data_dir for place in used)
    for data_dir in dict.fromkeys(data_dirs):
        try:
            bound = Bindings(data_dir).all()
        except MemFabricError as error:
            yield Check("spaces", "failed", str(error))
            continue
        for directory, spaces in bound.items():
            if directory.is_dir():
                yield Check("spaces", "ok", f"An agent in {directory}, at most: {granted(spaces)}")
            else:
                remedy = "If it has moved, bind it again: until then an agent there is not confined."
                yield Check("spaces", "warning", f"{directory} is bound, but is not there.", remedy)


def _check_replicas(used: Iterable[Place]) -> Iterator[Check]:
    for place in dict.fromkeys(used):
        if isinstance(place, Local) and place.exists():
            with suppress(MemFabricError), place.open("doctor") as memory:  # Another check has said why not.
                status = memory.sync.status()
                if status and status.failure:
                    yield Check("sync", "failed", " ".join(status_lines(status)), "Try again with: memfabric sync")
                elif status:
                    is_stuck = memory.sync.cut_off_since() or any(each.reason != "unsent" for each in status.waiting)
                    yield Check("sync", "warning" if is_stuck else "ok", " ".join(status_lines(status)))


def _check_one_memory(users: Mapping[Place, Sequence[str]]) -> Check:
    if not users:
        return Check("clients", "ok", "None on this machine has MemFabric yet. To connect them, run: memfabric setup")
    listed = " and ".join(f"{place} ({', '.join(titles)})" for place, titles in users.items())
    if len(set(map(places.origin, users))) == 1:
        return Check("clients", "ok", f"They use one memory: {listed}.")
    remedy = "For one memory, run `memfabric setup CLIENT` again for each, with the same options and variables."
    return Check("clients", "warning", f"These are not joined: {listed}.", remedy)


def _check_commands(here: Local, saved: Hosted | None, users: Mapping[Place, Sequence[str]]) -> Iterator[Check]:
    """Say so if commands such as `list` act on a memory that no client uses."""
    origin = places.origin(here)
    if saved:
        if origin != saved:  # With a saved server it is so by design.
            detail = f"Commands here act on {here}, not on {saved}. The two are not joined."
            yield Check("commands", "ok", detail, _how_to_reach(saved, here))
        return
    # A server on this machine may well serve this folder.
    used = [place for place in users if isinstance(place, Local) or not addresses.is_local(place.url)]
    if used and not any(_folders(place) == _folders(here) or places.origin(place) == origin for place in used):
        detail = f"Commands here act on {here}, but {users[used[0]][0]} uses {used[0]}. The two are not joined."
        yield Check("commands", "warning", detail, _how_to_reach(used[0], here))


def _how_to_reach(place: Place, here: Local) -> str:
    if isinstance(place, Hosted):
        return f"To reach that one, open its address in a browser, or join the two with: memfabric sync {place.url}"
    advice = f"To reach that one, set MEMFABRIC_DATA_DIR={shlex.quote(str(place.data_dir))}"
    if place.memory_dir:
        return f"{advice} and MEMFABRIC_MEMORY_DIR={shlex.quote(str(place.memory_dir))}"
    return f"{advice} and unset MEMFABRIC_MEMORY_DIR" if here.memory_dir else advice


def _folders(place: Place) -> list[str]:
    if isinstance(place, Hosted):
        return []
    return [os.path.realpath(folder) for folder in (place.data_dir, place.memory_dir or place.data_dir / "memory")]
