"""The cost of purge and undo, as history grows: `python -m benchmarks.speed.history`."""

import resource
import shutil
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory

import cyclopts

from benchmarks.tables import table
from memfabric import Conflict, Memory
from memfabric.store.changes import Origin
from memfabric.store.history import delta, ledger
from memfabric.store.store import Store

_ENTRY_BYTES = 225
_CORRECTED = 5  # The change whose entry the next one corrects.


def _refused_undo(memory: Memory) -> None:
    with suppress(Conflict):
        memory.undo(_CORRECTED)
        raise AssertionError("The undo was not refused.")


_JOBS: dict[str, Callable[[Memory], object]] = {
    "undo of an early append": lambda memory: memory.undo(_CORRECTED - 1),
    "refused undo": _refused_undo,
    "purge of the file": lambda memory: memory.purge("log"),
    "purge of an entry by its id": lambda memory: memory.purge_entries(["m-000000002a"]),
    "purge of a phrase, one match": lambda memory: memory.purge_text("fact 2 of"),
    "purge of a phrase, in every fourth entry": lambda memory: memory.purge_text("zorblax"),
    "purge of those entries, whole": lambda memory: memory.purge_text("zorblax", entries=True),
    "purge of an early wording": lambda memory: memory.purge_change(_CORRECTED + 1),
}


def main(*, appends: int = 4500, times: tuple[int, ...] = (1, 10)) -> None:
    """Purge and undo in one topic with a long history, each in a process of its own, while another thread reads.

    Parameters
    ----------
    appends
        How many entries the topic has, each from a change of its own. The default makes 1 MB.
    times
        A multiple of that many changes. As a topic cannot grow further, the rest are corrections.
    """
    columns = []
    for multiple in times:
        print(f"Measuring {appends * multiple:,} changes", file=sys.stderr)
        with TemporaryDirectory() as folder:
            _write(Path(folder, "built"), appends, appends * multiple)
            columns.append([_in_a_copy(Path(folder), job) for job in _JOBS])
    rows = [
        [
            job,
            *(f"{seconds:.2f} s, {megabytes:.0f} MB, {wait * 1000:.0f} ms" for seconds, megabytes, wait in cells),
            f"{cells[-1][0] / cells[0][0]:.1f}",
        ]
        for job, *cells in zip(_JOBS, *columns, strict=True)
    ]
    heads = ["", *(f"{appends * multiple:,} changes" for multiple in times), "Time, last to first"]
    print(table("Processor time, peak memory, and the slowest read of another file", heads, rows))


def _write(data_dir: Path, appends: int, changes: int) -> None:
    """History's rows are written directly, as that many calls would take far longer than what is measured."""
    title = "# Log\n"
    entries: list[str] = []

    def entry(number: int, wording: int) -> str:
        text = f"Fact {number} of the log, wording {wording}{', zorblax' * (number % 4 == 3)}, and more."
        heading = f"\n## 2026-01-{number % 28 + 1:02} ^m-{number:09}a\n"
        return heading + text.ljust(_ENTRY_BYTES - len(heading) - 1, "x") + "\n"

    def record(db: Connection) -> str:
        for change in range(1, changes + 1):
            size = len(title) + len(entries) * _ENTRY_BYTES
            back: list[delta.Step] = [[0, size * bool(entries)]]
            if change == _CORRECTED + 1 or len(entries) == appends:
                index = _CORRECTED - 1 if change == _CORRECTED + 1 else 10 + change * 7919 % (appends - 10)
                end = len(title) + (index + 1) * _ENTRY_BYTES
                line = entries[index].splitlines(keepends=True)[-1]
                back, entries[index] = [[0, end - len(line)], line, [end, size]], entry(index, change)
            else:
                entries.append(entry(len(entries), 0))
            ledger.finish(db, ledger.record(db, Origin("bench", "remember", time.time()), ()))
            row = change, "changed" if change > 1 else "created", delta.encode(back)
            db.execute("INSERT INTO edits (change, path, kind, growth, back) VALUES (?, 'log.md', ?, 0, ?)", row)
        ledger.put_copy(db, "log.md", text := title + "".join(entries))
        return text

    store = Store(data_dir)
    (store.folder.root / "log.md").write_text(store.history.write(record), encoding="utf-8", newline="")
    store.history.close()
    with Memory(data_dir) as memory:
        memory.remember("other", "Another topic.")
        memory.list()


def _in_a_copy(folder: Path, job: str) -> tuple[float, float, float]:
    shutil.rmtree(folder / "copy", ignore_errors=True)
    shutil.copytree(folder / "built", folder / "copy")
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_measure, folder / "copy", job).result()


def _measure(data_dir: Path, job: str) -> tuple[float, float, float]:
    """The job's seconds on the processor, the process's megabytes, and the longest that a read took meanwhile."""
    done, waits = threading.Event(), [0.0]

    def read() -> None:
        while not done.wait(0.05):
            started = time.perf_counter()
            memory.read("other")
            waits.append(time.perf_counter() - started)

    with Memory(data_dir) as memory:
        memory.list()
        reader = threading.Thread(target=read)
        reader.start()
        started = time.thread_time()
        try:
            _JOBS[job](memory)
        finally:
            done.set()
        seconds = time.thread_time() - started
        reader.join()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1024**2 if sys.platform == "darwin" else 1024), max(waits)


if __name__ == "__main__":
    cyclopts.run(main)
