"""Noticing that commands act on a folder that none of this machine's clients uses."""

import os
import shlex
from typing import NamedTuple

from memfabric.clients import places
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup import choosing
from memfabric.settings import Settings, addresses


class Mismatch(NamedTuple):
    detail: str
    remedy: str = ""


def find(settings: Settings, *, even_if_named: bool = False) -> Mismatch | None:
    """A data dir that the user named is taken as meant, unless `even_if_named`."""
    here = Local(settings.data_dir, settings.memory_dir)
    if hosted := places.saved():
        if places.origin(here) == hosted:
            return None
        return Mismatch(f"Commands here act on {here}, not on {hosted}. The two are not joined.", _join(hosted))
    users = [(client, place) for client, place in choosing.in_use() if not _may_serve_this_folder(place)]
    if os.environ.get("MEMFABRIC_DATA_DIR", "").strip() and not even_if_named:
        users = [(client, place) for client, place in users if _folders(place)[:1] == _folders(here)[:1]]
    if not users or any(_folders(place) == _folders(here) for _, place in users):
        return None
    if places.origin(here) in (places.origin(place) for _, place in users):
        return None
    client, place = users[0]
    detail = f"Commands here act on {here}, but {client.title} uses {place}. The two are not joined."
    return Mismatch(detail, _join(place) if isinstance(place, Hosted) else _reach(place, here))


def _join(hosted: Hosted) -> str:
    return f"To reach that one, open its address in a browser, or join the two with: memfabric sync {hosted.url}"


def _reach(place: Local, here: Local) -> str:
    data_dir = shlex.quote(str(place.data_dir))
    if place.memory_dir:
        return (
            f"To reach that one, set MEMFABRIC_DATA_DIR={data_dir} and "
            f"MEMFABRIC_MEMORY_DIR={shlex.quote(str(place.memory_dir))}"
        )
    return (
        f"To reach that one, set MEMFABRIC_DATA_DIR={data_dir} and unset MEMFABRIC_MEMORY_DIR"
        if here.memory_dir
        else f"To reach that one, set MEMFABRIC_DATA_DIR={data_dir}"
    )


def _may_serve_this_folder(place: Place) -> bool:
    return isinstance(place, Hosted) and addresses.is_local(place.url)


def _folders(place: Place) -> list[str]:
    if isinstance(place, Hosted):
        return []
    return [os.path.realpath(folder) for folder in (place.data_dir, place.memory_dir or place.data_dir / "memory")]
