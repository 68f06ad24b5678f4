"""A server's background thread, which follows outside edits and builds the index."""

import logging
import os
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memfabric.errors import MemFabricError
from memfabric.markdown.names import path_of
from memfabric.search.index import Index
from memfabric.search.indexing import merge_segments
from memfabric.store.store import Store

_FULL_SCAN_SECONDS = 60  # In case the system dropped an event.
_RETRY_SECONDS = 5

log = logging.getLogger(__name__)


@contextmanager
def watching(store: Store, index: Index) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_run, args=(store, index, stop), name="memfabric-watcher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class _Stopped(Exception):
    pass


def _run(store: Store, index: Index, stop: threading.Event) -> None:
    def give_way(done: int, total: int) -> None:
        if stop.is_set():
            raise _Stopped

    while not stop.is_set():
        try:
            index.refresh()
            index.make_searchable(progress=give_way)
            for _ in _follow(store, index, stop):
                index.make_searchable(progress=give_way)
        except _Stopped:
            return
        except (MemFabricError, OSError, RuntimeError) as error:
            log.debug("Not watching for now (%s): calls scan the folder themselves.", type(error).__name__)
            index.watched = False
            stop.wait(_RETRY_SECONDS)
        finally:
            index.watched = False


def _follow(store: Store, index: Index, stop: threading.Event) -> Iterator[None]:
    """Keep the catalog current, yielding about once a second, until the folder itself is replaced."""
    from watchfiles import watch

    root = store.folder.root.resolve()
    watched, next_scan = root.stat(), 0.0
    batches = watch(root, watch_filter=None, debounce=500, stop_event=stop, rust_timeout=1000, yield_on_timeout=True)
    for events in batches:
        if not os.path.samestat(store.folder.root.stat(), watched):
            return
        paths, of_folders = _touched(store, root, {Path(place) for _, place in events})
        if time.monotonic() > next_scan or of_folders:
            index.refresh(force=True)
            index.watched, next_scan = True, time.monotonic() + _FULL_SCAN_SECONDS
        elif paths:
            index.update(paths)
            index.write(merge_segments)
            with suppress(MemFabricError):
                store.notice(paths)
                index.follow_copies()
        yield


def _touched(store: Store, root: Path, places: set[Path]) -> tuple[set[str], bool]:
    """Return the notes' paths among some places, and whether another may be a folder that came, went or moved."""
    ignored, paths, of_folders = store.folder.ignoring.current(), set(), False
    for place in places - {root}:
        directory, slash, filename = unicodedata.normalize("NFC", place.relative_to(root).as_posix()).rpartition("/")
        if ignored.hides(directory + slash + filename):
            continue
        if (path := path_of(directory + slash, filename)) and not place.is_dir():
            paths.add(path)
        elif not filename.startswith("."):
            of_folders |= store.folder.is_new_or_gone(directory + slash, filename)
    return paths, of_folders
