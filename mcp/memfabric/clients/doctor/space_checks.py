"""Which folders each client can see and change. A memory without folders has nothing to show."""

from collections.abc import Iterable, Iterator

from memfabric.clients.doctor.checks import Check
from memfabric.clients.places import Local, Place
from memfabric.clients.setup.configuration import Configuration
from memfabric.errors import MemFabricError
from memfabric.settings import Settings
from memfabric.settings.bindings import Bindings
from memfabric.store.spaces import Spaces
from memfabric.topics.replies.folders import granted


def check_spaces(config: Configuration, place: Place) -> Iterator[Check]:
    title, given = config.client.title, config.spaces()
    spaces = Spaces.parse(given or None)
    if not isinstance(place, Local):
        if given:
            yield Check(
                "spaces",
                "ok",
                f"{title}'s hooks: {granted(spaces)} Its tools have what the server's Connections page shows.",
            )
    elif given or _has_folders(place):
        yield Check("spaces", "ok", f"{title}: {granted(spaces)}")


def check_bindings(in_use: Iterable[Place]) -> Iterator[Check]:
    data_dirs = (place.data_dir if isinstance(place, Local) else Settings.from_env().data_dir for place in in_use)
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


def _has_folders(place: Local) -> bool:
    if not place.data_dir.is_dir():
        return False
    with place.open("doctor") as memory:
        return any(folder.name for folder in memory.folders())
