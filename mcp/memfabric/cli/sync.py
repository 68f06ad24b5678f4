"""`memfabric sync`: joining a hub, and making rounds of sync."""

import sys
import threading
from functools import partial

from memfabric.cli.shared import AsJson, confirm, open_memory, show_result, show_sync_progress, warn
from memfabric.errors import Invalid, MemFabricError
from memfabric.settings import Settings
from memfabric.sync.report import SyncRound, round_lines


def sync(
    url: str | None = None,
    /,
    *,
    watch: bool = False,
    dry_run: bool = False,
    stop: bool = False,
    allow_deletions: bool = False,
    restore_deleted: bool = False,
    release: bool = False,
    as_json: AsJson = False,
) -> None:
    """Keep this memory and a hosted one the same.

    A running `stdio` or `serve` does so by itself once the two are joined.

    Parameters
    ----------
    url
        Join the hub at this address, with the token in MEMFABRIC_TOKEN. Without it, make one round.
    watch
        Go on, with a round whenever either side changes.
    dry_run
        Show what would move, and change nothing.
    stop
        Stop syncing with the hub. The files stay on both sides.
    allow_deletions
        Make a round even if it deletes most of the files.
    restore_deleted
        Bring back the files that one side has lost, instead of deleting them on the other.
    release
        Also sync the files that wait for you to look at them.
    """
    if stop and (url or watch or dry_run or allow_deletions or restore_deleted or release):
        raise Invalid("--stop takes no URL and no other option.")
    if allow_deletions and restore_deleted:
        raise Invalid("Give --allow-deletions or --restore-deleted, not both.")
    if watch and dry_run:
        raise Invalid("Give --watch or --dry-run, not both.")
    with open_memory() as memory:
        if stop:
            had_hub = memory.sync.stop()
            stopped = "Stopped syncing with the hub. The files stay on both sides."
            show_result({"stopped": had_hub}, stopped if had_hub else "This memory has no hub.", as_json)
            return
        make_round = partial(memory.sync.run)
        if url is not None:
            make_round = partial(memory.sync.join, url, Settings.from_env().token, confirm=confirm_sending)
        report = _Reporter(as_json)
        try:
            result = make_round(
                dry_run=dry_run,
                allow_deletions=allow_deletions,
                restore_deleted=restore_deleted,
                release=release,
                progress=show_sync_progress,
            )
        except MemFabricError as error:
            if not watch or url or not memory.sync.url:
                raise
            report(error)
        else:
            report(result)
        if watch:
            with memory.watching(sync=False):
                memory.sync.watch(threading.Event(), report)


def confirm_sending(statement: str) -> bool:
    """Say what a first round will send, and ask if there is a terminal to answer from."""
    warn(statement)
    return not sys.stdin.isatty() or confirm("Go on?")


class _Reporter:
    """Prints a round or a failure, unless it is nothing new."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._last: object = None

    def __call__(self, result: SyncRound | MemFabricError) -> None:
        before, self._last = self._last, result.waiting if isinstance(result, SyncRound) else str(result)
        if isinstance(result, MemFabricError):
            if before != self._last:
                warn(f"memfabric: {result}")
        elif result.moved or before != self._last:
            show_result(result, "\n".join(round_lines(result)), self._as_json)
            sys.stdout.flush()
