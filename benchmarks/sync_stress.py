"""Whether sync loses, brings back or doubles a fact under load: `python -m benchmarks.sync_stress`.

A hub and two replicas run as real servers and sync in the background. Their tools save, correct, forget and move
entries and merge files at random, and now and then a server is killed. Each fact is a word of its own.
"""

import random
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from benchmarks.speed import servers
from benchmarks.tables import table
from memfabric import Memory

_FACT = re.compile(r"fact\d+x")
_NAMES = ("cats", "dogs", "home", "trip", "food", "cars")
_CALLS = {"remember": 10, "correct": 3, "forget": 4, "move": 3, "merge": 2}


class Server:
    """A hub if it has a port, and otherwise a replica."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder, self._port = folder, port
        self._stack = ExitStack()
        self._start()

    def kill_and_restart(self) -> None:
        self._process.kill()
        self.stop()
        self._start()

    def stop(self) -> None:
        self._stack.close()

    def call(self, tool: str, **arguments: object) -> bool:
        """Return whether the call was carried out. It is refused if a round has just taken away what it names."""
        try:
            if self._port is None:
                self._stdio.call(tool, arguments)
            else:
                with closing(servers.HttpClient(self._port, None)) as client:
                    client.call(tool, arguments)
        except RuntimeError:
            return False
        return True

    def facts(self) -> list[tuple[str, str]]:
        """Return each fact with the name of its file."""
        found = []
        for place in sorted(self.folder.glob("memory/*.md")):
            try:
                found += [(place.stem, fact) for fact in _FACT.findall(place.read_text(encoding="utf-8"))]
            except FileNotFoundError:
                continue
        return found

    def _start(self) -> None:
        command = ["stdio"] if self._port is None else ["serve", "--port", str(self._port)]
        started = servers.running([servers.MEMFABRIC, *command], servers.variables(self.folder))
        self._process: subprocess.Popen[bytes] = self._stack.enter_context(started)
        if self._port is None:
            self._stdio = servers.StdioClient(self._process)
        while self._port and not servers.listens(self._port):
            if self._process.poll() is not None:
                raise RuntimeError("The hub did not start.")
            time.sleep(0.02)


class Workload:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.told: set[str] = set()
        self.removed: set[str] = set()
        self.done: Counter[str] = Counter()
        self._next_fact = 0

    def step(self, server: Server) -> None:
        facts = server.facts()
        (kind,) = self.dice.choices(list(_CALLS), list(_CALLS.values())) if facts else ["remember"]
        name, old = self.dice.choice(facts or [("", "")])
        self._next_fact += 1
        new, other = f"fact{self._next_fact}x", self.dice.choice(_NAMES)
        operations: dict[str, dict[str, object]] = {
            "forget": {"entries": [old]},
            "move": {"source_file": name, "target_filename": other, "entries": [old]},
            "merge": {"source_files": [name, other], "target_filename": other},
        }
        if kind == "remember":
            is_done = server.call("remember", filename=other, content=f"{new}.")
        elif kind == "correct":
            is_done = server.call("update_memory", filename=name, old_text=old, content=new)
        else:
            is_done = server.call("reorganize", operations=[{"type": kind, **operations[kind]}])
        if is_done:
            self.done[kind] += 1
            if kind in ("remember", "correct"):
                self.told.add(new)
            if kind in ("forget", "correct"):
                self.removed.add(old)


def run(folder: Path, *, calls: int, kills: int, seed: int, pause: float) -> dict[str, int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    workload = Workload(seed)
    kill_at = set(workload.dice.sample(range(calls), kills))
    with ExitStack() as stack:
        hub = Server(folder / "hub", port)
        stack.callback(hub.stop)
        replicas = []
        for name in "laptop", "desktop":
            with Memory(folder / name) as memory:
                memory.sync.join(f"http://127.0.0.1:{port}")
            replicas.append(Server(folder / name))
            stack.callback(replicas[-1].stop)
        for number in range(calls):
            workload.step(workload.dice.choice([hub, *replicas]))
            time.sleep(workload.dice.uniform(0, 2 * pause))
            if number in kill_at:
                workload.dice.choice([hub, *replicas]).kill_and_restart()
        with Memory(hub.folder) as memory:
            rounds = len({change.batch for change in memory.changes(limit=None) if change.action == "sync"})
        for replica in replicas * 2:
            with Memory(replica.folder) as memory:
                memory.sync.run(allow_deletions=True)
        counts = Counter(fact for _, fact in hub.facts())
        apart = sum(replica.facts() != hub.facts() for replica in replicas)
    return {
        "facts saved": len(workload.told),
        "facts forgotten or corrected": len(workload.removed),
        "entries moved": workload.done["move"],
        "files merged": workload.done["merge"],
        "background rounds that wrote to the hub": rounds,
        "kills": kills,
        "lost": len(workload.told - workload.removed - counts.keys()),
        "back": len(workload.removed & counts.keys()),
        "doubled": sum(count > 1 for count in counts.values()),
        "replicas that differ from the hub": apart,
    }


def main(*, calls: int = 1000, kills: int = 15, seed: int = 0, pause: float = 0.1) -> None:
    """Run the servers in the temporary folder, and fail if any fact is lost, back or doubled.

    Parameters
    ----------
    calls
        How many tool calls are made in all.
    kills
        How many times a server is killed.
    seed
        It decides the calls and the kills. When the rounds fall between them is up to the machine.
    pause
        The mean number of seconds between two calls.
    """
    with TemporaryDirectory() as folder:
        figures = run(Path(folder), calls=calls, kills=kills, seed=seed, pause=pause)
    print(table("Sync under load", ["", "Count"], ([name, f"{count:,}"] for name, count in figures.items())))
    if any(figures[name] for name in ("lost", "back", "doubled", "replicas that differ from the hub")):
        sys.exit(1)


if __name__ == "__main__":
    cyclopts.run(main)
