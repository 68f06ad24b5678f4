"""Telling a writer that the pinned files no longer fit a listing."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from memfabric.errors import MemFabricError
from memfabric.search.catalog.queries import Catalog
from memfabric.store.file import StoredFile
from memfabric.topics.results.pins import MOST_PINNED, fit_pins
from memfabric.view.view import View


def cut_pins(view: View, written: Iterable[StoredFile]) -> tuple[str, ...]:
    """If a change wrote to a pinned file, the pinned files that a listing cannot show whole."""
    if not any(file.document.header.pinned for file in written):
        return ()
    files, others = _pinned(view)
    pins = fit_pins({name: file.document.entries for name, file in files.items()}, view.today())
    return (*(pin.name for pin in pins if pin.is_cut), *others)


def _pinned(view: View) -> tuple[dict[str, StoredFile], list[str]]:
    """By name those that a listing reads, and the names of the rest."""
    with suppress(MemFabricError):  # The write stands.
        pinned = view.survey(partial(Catalog.files, pinned=True), wait=False)
        names = {info.path: info.name for info in pinned[:MOST_PINNED]}
        files = {names[file.path]: file for file in view.files.read_these(names)}
        return files, [info.name for info in pinned[MOST_PINNED:]]
    return {}, []
