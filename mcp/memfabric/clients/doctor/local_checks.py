"""Checks this machine's settings, its data dir, and the memory and connections in it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing

from memfabric.auth import tokens
from memfabric.auth.exposure import fit_to_serve
from memfabric.auth.grants import Grants
from memfabric.clients.doctor.checks import Check
from memfabric.errors import MemFabricError
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.store.database import require_recent_sqlite
from memfabric.store.spaces import Spaces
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
        yield Check(
            "settings",
            "ok",
            "MEMFABRIC_TOKEN is a client's token, which suits clients and backups.",
            "For `memfabric serve`, unset it or set it to the owner's secret.",
        )
        return
    url = fit_to_serve(settings).url
    yield Check(
        "settings",
        "ok",
        f"`memfabric serve` offers {url}/mcp to those with a token."
        if settings.token
        else f"`memfabric serve` offers {url}/mcp to this machine only.",
    )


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
        remedy = "Make room on the disk."
        yield Check("data dir", "warning", f"{folder} has only {free} MiB free.", remedy)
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
            yield Check("connections", "ok", f"{len(grants.connections())} in `memfabric token list`.")
            if any(each.grant != Spaces() for each in grants.connections()):
                for each in grants.connections():
                    yield Check("spaces", "ok", f"{each.name}: {granted(each.grant, read_only=each.read_only)}")
        yield from (Check("connections", "warning", problem) for problem in grants.database.problems())
