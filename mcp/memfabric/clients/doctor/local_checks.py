"""Checks the settings and the data dir of this machine."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing

from memfabric.auth import tokens
from memfabric.auth.exposure import fit_to_serve
from memfabric.auth.grants import Grants
from memfabric.clients.doctor.checks import Check
from memfabric.errors import MemFabricError, Message
from memfabric.memory import Memory
from memfabric.replies.folders import granted
from memfabric.results.spaces import Spaces
from memfabric.settings import Settings

_FEW_MEBIBYTES = 50


def check_local(settings: Settings) -> Iterator[Check]:
    parts = {"settings": _settings, "data dir": _data_dir, "memory": _memory, "connections": _connections}
    for name, part in parts.items():
        try:
            yield from part(settings)
        except MemFabricError as error:
            yield Check(name, "failed", str(error))
        except OSError as error:
            yield Check(name, "failed", str(error), Message("doctor.check_path"))


def _settings(settings: Settings) -> Iterator[Check]:
    is_deployed = settings.server_url or settings.on_railway
    if tokens.is_minted(settings.token or "") and not is_deployed:
        yield Check("settings", "ok", Message("doctor.client_token"), Message("doctor.unset_token"))
        return
    url = fit_to_serve(settings).url
    yield Check("settings", "ok", Message("doctor.serves_tokens" if settings.token else "doctor.serves_here", url=url))


def _data_dir(settings: Settings) -> Iterator[Check]:
    folder = settings.data_dir
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        detail = Message("doctor.data_dir_unwritable", folder=existing, cause=error.strerror)
        yield Check("data dir", "failed", detail, Message("doctor.choose_data_dir"))
        return
    free = shutil.disk_usage(existing).free >> 20
    if existing != folder:
        remedy = Message("doctor.point_to_data_dir")
        yield Check("data dir", "warning", Message("doctor.data_dir_missing", folder=folder), remedy)
    elif free < _FEW_MEBIBYTES:
        remedy = Message("doctor.make_room")
        yield Check("data dir", "warning", Message("doctor.little_room", folder=folder, free=free), remedy)
    else:
        yield Check("data dir", "ok", Message("doctor.data_dir_ok", folder=folder, free=free))


def _memory(settings: Settings) -> Iterator[Check]:
    if settings.data_dir.is_dir():
        with Memory.from_settings(settings) as memory:
            problems = memory.status().problems
        yield from (Check("memory", "warning", problem) for problem in problems)
        if not problems:
            yield Check("memory", "ok", Message("doctor.memory_ok"))


def _connections(settings: Settings) -> Iterator[Check]:
    if not settings.data_dir.is_dir():
        return
    with closing(Grants(settings)) as grants:
        if grants.database.path.exists():
            grants.database.check()
            yield Check("connections", "ok", Message("doctor.connections", count=len(grants.connections())))
            if any(each.grant != Spaces() for each in grants.connections()):
                for each in grants.connections():
                    yield Check("spaces", "ok", f"{each.name}: {granted(each.grant, read_only=each.read_only)}")
        yield from (Check("connections", "warning", problem) for problem in grants.database.problems())
