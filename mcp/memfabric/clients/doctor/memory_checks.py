"""Checks this machine's settings and memory, and that its clients and commands all use that one memory."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress

from memfabric.auth import tokens
from memfabric.auth.exposure import fit_to_serve
from memfabric.auth.grants import Grants
from memfabric.clients import places
from memfabric.clients.doctor.checks import Check
from memfabric.clients.places import Hosted, Local, Place
from memfabric.errors import MemFabricError
from memfabric.memory import Memory
from memfabric.settings import Settings, addresses
from memfabric.store.database import require_recent_sqlite
from memfabric.store.spaces import Spaces
from memfabric.sync.report import status_lines
from memfabric.text import worded_for_a_person
from memfabric.topics.folders import granted

_FEW_MEBIBYTES = 50


def check_local(settings: Settings) -> Iterator[Check]:
    try:
        require_recent_sqlite()
    except MemFabricError as error:
        yield Check("sqlite", "failed", str(error))
        return
    parts = {"settings": _settings, "data dir": _data_dir, "memory": _memory, "connections": _connections}
    for name, part in parts.items():
        try:
            yield from part(settings)
        except MemFabricError as error:
            yield Check(name, "failed", str(error))
        except OSError as error:
            yield Check(name, "failed", str(error), "Check that path's permissions, and the disk's free space.")


def _settings(settings: Settings) -> Iterator[Check]:
    is_deployed = settings.server_url or settings.on_railway
    if tokens.is_minted(settings.token or "") and not is_deployed:
        detail = "MEMFABRIC_TOKEN is a client's token, which suits clients and backups."
        yield Check("settings", "ok", detail, "For `memfabric serve`, unset it or set it to the owner's secret.")
    else:
        whom = "those with a token" if settings.token else "this machine only"
        yield Check("settings", "ok", f"`memfabric serve` offers {fit_to_serve(settings).url}/mcp to {whom}.")


def _data_dir(settings: Settings) -> Iterator[Check]:
    folder = settings.data_dir
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        detail = f"{existing} cannot be written to ({error.strerror})."
        yield Check("data dir", "failed", detail, "Set MEMFABRIC_DATA_DIR to a folder that you can write to.")
        return
    free = shutil.disk_usage(existing).free >> 20
    if existing != folder:
        remedy = "It is made at first use. If you already have a memory, set MEMFABRIC_DATA_DIR to it."
        yield Check("data dir", "warning", f"{folder} does not exist yet.", remedy)
    elif free < _FEW_MEBIBYTES:
        yield Check("data dir", "warning", f"{folder} has only {free} MiB free.", "Make room on the disk.")
    else:
        yield Check("data dir", "ok", f"{folder} can be written to, with {free:,} MiB free.")


def _memory(settings: Settings) -> Iterator[Check]:
    if settings.data_dir.is_dir():
        with Memory.from_settings(settings) as memory, worded_for_a_person():
            problems = memory.status().problems
        yield from (Check("memory", "warning", problem) for problem in problems)
        if not problems:
            yield Check("memory", "ok", "Its files and history can be read.")


def _connections(settings: Settings) -> Iterator[Check]:
    if not settings.data_dir.is_dir():
        return
    with closing(Grants(settings)) as grants:
        if grants.database.path.exists():
            grants.database.check()
            connections = grants.connections()
            yield Check("connections", "ok", f"{len(connections)} in `memfabric token list`.")
            if any(each.grant != Spaces() for each in connections):
                for each in connections:
                    yield Check("spaces", "ok", f"{each.name}: {granted(each.grant, read_only=each.read_only)}")
        yield from (Check("connections", "warning", problem) for problem in grants.database.problems())


# One memory for all


def check_memories(users: Mapping[Place, Sequence[str]]) -> Iterator[Check]:
    """Check the memories that are in use. `users` has the titles of the clients that use each memory."""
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


def _check_bindings(used: Iterable[Place]) -> Iterator[Check]:
    for bindings in dict.fromkeys(map(places.bindings_of, used)):
        try:
            bound = bindings.all()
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
