"""What sync costs: `python -m benchmarks.speed.sync`. The hub is a server of its own, on this machine."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cyclopts

from benchmarks.speed import servers
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Column
from benchmarks.speed.servers import Client
from benchmarks.tables import table
from memfabric import Memory
from memfabric.sync.link import Link
from memfabric.sync.protocol import Transport, over_http


class Traffic:
    """Stands in for a replica's connection, and keeps the size of each exchange's two bodies."""

    def __init__(self) -> None:
        self.sizes: list[int] = []

    @contextmanager
    def __call__(self, link: Link) -> Iterator[Transport]:
        with over_http(link) as transport:

            def counted(action: str, request: bytes) -> bytes:
                self.sizes.append(len(request))
                reply = transport(action, request)
                self.sizes[-1] += len(reply)
                return reply

            yield counted


def measure(size: int, folder: Path, rounds: int, idle_seconds: float) -> Column:
    corpus = Corpus(size)
    corpus.write(folder / "hub" / "memory")
    with Memory(folder / "hub") as memory, (folder / "backup.zip").open("wb") as backup:
        memory.search("anything")
        memory.export(backup)
    with Memory(folder / "restored") as memory:
        restoring = _seconds(lambda: memory.import_file(folder / "backup.zip"))
    with servers.over_http([servers.MEMFABRIC, "serve", "--port"], servers.variables(folder / "hub")) as server:
        url = f"http://127.0.0.1:{server.port}"
        with Memory(folder / "replica") as replica:
            with server.client() as hub:
                hub.call("list_memories", {})
            first = _seconds(lambda: replica.sync.join(url))
            print(f"The first round took {first:.1f} s, and the restore {restoring:.1f} s", file=sys.stderr)
            column = {"first round": f"{first / restoring:.1f}× a restore from a zip ({first:.2f} s)"}
            replica.search("anything")
            with replica.watching(sync=False), server.client() as hub:
                column |= _rounds(corpus, replica, hub, rounds) | _idle(replica, idle_seconds)
        with server.client() as hub:  # A new connection, as the server closes one that is idle.
            return column | _running(corpus, folder, hub, rounds)


def _rounds(corpus: Corpus, replica: Memory, hub: Client, rounds: int) -> Column:
    sync, traffic = replica.sync, Traffic()
    sync.connect = traffic

    def after(change: Callable[[], object]) -> str:
        times = []
        for _ in range(rounds):
            change()
            traffic.sizes.clear()
            times.append(_seconds(sync.run))
        return f"{1000 * median(times):.0f} ms, {len(traffic.sizes)} × HTTP, {sum(traffic.sizes):,} bytes"

    return {
        "round with nothing to do": after(lambda: None),
        "round with one entry to send": after(lambda: replica.remember(corpus.name(), corpus.fact())),
        "round with one entry to receive": after(lambda: _remember(hub, corpus.name(), corpus.fact())),
    }


def _idle(replica: Memory, seconds: float) -> Column:
    sync, traffic, stop = replica.sync, Traffic(), threading.Event()
    sync.connect = traffic
    threading.Timer(seconds, stop.set).start()
    sync.watch(stop, lambda _: None)
    return {f"requests in {seconds:.0f} s idle, with the opening round": str(len(traffic.sizes))}


def _running(corpus: Corpus, folder: Path, hub: Client, rounds: int) -> Column:
    """A replica's own server: how soon changes cross, and its calls beside those of one that has no hub."""
    stdio = [servers.MEMFABRIC, "stdio"]
    with (
        servers.over_stdio(stdio, servers.variables(folder / "replica")) as replica,
        servers.over_stdio(stdio, servers.variables(folder / "restored")) as alone,
    ):
        for server in replica, alone:
            server.call("list_memories", {"query": corpus.query()})
        column = {}
        for writer, goal in (replica, "hub"), (hub, "replica"):
            longest = max(_crossing(corpus, writer, folder / goal) for _ in range(5))
            column[f"a change reaches the {goal}, at most"] = f"{longest:.1f} s"
        times: dict[Client, list[float]] = {replica: [], alone: []}
        for _ in range(rounds * 5):
            _remember(hub, corpus.name(), corpus.fact())
            name, fact = corpus.name(), corpus.fact()
            for client, its_times in times.items():
                started = time.perf_counter()
                _remember(client, name, fact)
                client.call("read_memory", {"filename": name})
                its_times.append(time.perf_counter() - started)
            time.sleep(0.05)
    return column | {"calls while both sides change": f"{median(times[replica]) / median(times[alone]):.2f}× no sync"}


def _crossing(corpus: Corpus, writer: Client, goal: Path) -> float:
    name, fact = corpus.name(), corpus.fact()
    _remember(writer, name, fact)
    started = time.perf_counter()
    while fact not in (goal / "memory" / f"{name}.md").read_text(encoding="utf-8"):
        if time.perf_counter() - started > 60:
            raise RuntimeError("A change did not arrive within a minute.")
        time.sleep(0.02)
    return time.perf_counter() - started


def _remember(client: Client, name: str, fact: str) -> None:
    client.call("remember", {"filename": name, "content": fact})


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(*, files: tuple[int, ...] = (30, 10_000), rounds: int = 20, idle: float = 60) -> None:
    """Time sync on invented memories in the temporary folder, which should be on a real disk.

    Parameters
    ----------
    files
        A size of memory, in files of ten entries. Repeat it for several.
    rounds
        How many rounds of each kind are made.
    idle
        For how many seconds an idle replica's requests are counted.
    """
    columns = []
    for size in files:
        print(f"Measuring {size:,} files", file=sys.stderr)
        with TemporaryDirectory() as folder:
            columns.append(measure(size, Path(folder), rounds, idle))
    rows = ([row, *(column[row] for column in columns)] for row in columns[0])
    print(table("Sync: medians", ["", *(f"{size:,} files" for size in files)], rows))


if __name__ == "__main__":
    cyclopts.run(main)
