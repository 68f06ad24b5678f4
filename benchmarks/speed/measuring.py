"""The measurements for one size of memory. Each is a column of a table: its cells by row."""

import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from datetime import date
from pathlib import Path
from statistics import median, quantiles

from benchmarks.speed import servers
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.servers import Client, HttpServer
from memfabric import Memory
from memfabric.auth.grants import Grants
from memfabric.auth.records import Permissions
from memfabric.markdown import edits
from memfabric.settings import Settings

Call = tuple[str, dict[str, object]]  # A tool and its arguments.
Calls = dict[str, Callable[[], Call]]
Column = dict[str, str]

NOOP: Call = ("noop", {})
CLIENTS = 32
_NEW_FILE = "remember, in a new file"
_STARTS = 11  # Importing fastmcp alone varies by more than the difference that is measured.


def our_calls(corpus: Corpus) -> Calls:
    return {
        "read": lambda: ("read_memory", {"filename": corpus.name()}),
        "remember": lambda: ("remember", {"filename": corpus.name(), "content": corpus.fact()}),
        "list": lambda: ("list_memories", {}),
        "search": lambda: ("list_memories", {"query": corpus.query()}),
    }


def rarer_calls(corpus: Corpus) -> Calls:
    def new_name() -> str:
        return "-".join(corpus.fact().split()[1:6:2])

    def correction() -> Call:
        name = corpus.name()
        facts = corpus.files[name]
        facts.append(corpus.fact())
        return "remember", {"filename": name, "content": facts[-1], "replaces": facts.pop(0)}

    return {
        _NEW_FILE: lambda: ("remember", {"filename": new_name(), "content": corpus.fact()}),
        "remember, with replaces": correction,
        "list, with about": lambda: ("list_memories", {"about": corpus.about()}),
        "status": lambda: ("get_status", {}),
    }


def reference_calls(corpus: Corpus) -> Calls:
    return {
        "read": lambda: ("open_nodes", {"names": [corpus.name()]}),
        "remember": lambda: (
            "add_observations",
            {"observations": [{"entityName": corpus.name(), "contents": [corpus.fact()]}]},
        ),
        # It matches a query as one string, so a question would find nothing.
        "search": lambda: ("search_nodes", {"query": " ".join(corpus.files[corpus.name()][0].split()[1:4])}),
    }


def first_build(data_dir: Path) -> Column:
    started = time.perf_counter()
    with Memory(data_dir) as memory:
        memory.search("anything")
    return {"first search of new files, with their history": f"{time.perf_counter() - started:.2f} s"}


def over_http(corpus: Corpus, data_dir: Path, rounds: int) -> tuple[Column, Column]:
    """The time of each call, and the costs of running the server. It starts with no index, its worst case."""
    shutil.rmtree(data_dir / "cache")
    calls = our_calls(corpus)
    with servers.over_http(servers.NOOP) as idle, _serve(data_dir) as server:
        costs = _while_building(server, calls)
        with idle.client() as noop, server.client() as client:
            times = _beside_noop(client, noop, calls, rounds)
            rarer = _beside_noop(client, noop, rarer_calls(corpus), max(2, rounds // 4))
            times |= {name: cell for name, cell in rarer.items() if name != "no-op"}
        costs["memory beyond the no-op server"] = f"{server.megabytes() - idle.megabytes():.0f} MB"
        costs[f"{CLIENTS} clients, no-op"] = _crowd(idle, [lambda: NOOP], rounds)
        costs[f"{CLIENTS} clients, the four calls in turn"] = _crowd(server, list(calls.values()), rounds)
    return times, costs


def confined(corpus: Corpus, data_dir: Path, rounds: int) -> dict[str, Column]:
    """A column for a token that has all of a memory in folders, one that has half, and one that has a hundredth."""
    folders, columns = corpus.folders, {}
    shares = {"all": ["all"], "half": folders[::2], "1%": folders[::100]}
    with servers.over_http(servers.NOOP) as idle, _serve(data_dir) as server:
        for share, spaces in shares.items():
            with closing(Grants(Settings(data_dir=data_dir))) as grants, Memory(data_dir) as memory:
                token = grants.create_token(f"for {share}", Permissions.checked(memory, spaces))
            part = corpus if share == "all" else corpus.within(spaces)
            calls = our_calls(part) | {_NEW_FILE: rarer_calls(part)[_NEW_FILE]}
            with idle.client() as noop, server.client(token) as client:
                columns[share] = _beside_noop(client, noop, calls, rounds)
    return columns


def long_topic(corpus: Corpus, data_dir: Path, rounds: int, entries: int = 3000) -> Column:
    """Time `remember` in one long topic that is added to the memory. Every fifth of its entries names a day."""
    facts = [f"{corpus.fact()} On 3 March 2026." if number % 5 == 0 else corpus.fact() for number in range(entries)]
    text = "\n".join(["# Long topic\n", *(edits.new_entry(fact, date(2026, 1, 1)) for fact in facts)])
    (data_dir / "memory" / "long-topic.md").write_text(text, encoding="utf-8")
    name = f"remember, in a topic of {entries:,} entries"
    calls: Calls = {name: lambda: ("remember", {"filename": "long-topic", "content": corpus.fact()})}
    with (
        servers.over_http(servers.NOOP) as idle,
        _serve(data_dir) as server,
        idle.client() as noop,
        server.client() as client,
    ):
        client.call("list_memories", {"query": corpus.query()})
        return {name: _beside_noop(client, noop, calls, rounds)[name]}


def start(data_dir: Path) -> Column:
    """From the command to the first listing."""
    extra = [
        _first_reply(_serve(data_dir), ("list_memories", {})) - _first_reply(servers.over_http(servers.NOOP), NOOP)
        for _ in range(_STARTS)
    ]
    return {"start beyond the no-op server": f"{median(extra):.2f} s"}


def over_stdio(corpus: Corpus, data_dir: Path, rounds: int, reference: Sequence[str]) -> Column:
    with servers.over_stdio(servers.NOOP) as noop:
        with servers.over_stdio([servers.MEMFABRIC, "stdio"], servers.variables(data_dir)) as client:
            column = _beside_noop(client, noop, our_calls(corpus), rounds)
        if reference:
            corpus.write_graph(graph := data_dir / "graph.jsonl")
            with servers.over_stdio(reference, {"MEMORY_FILE_PATH": str(graph)}) as client:
                theirs = _beside_noop(client, noop, reference_calls(corpus), max(2, rounds // 10))
            column |= {f"server-memory: {name}": cell for name, cell in theirs.items() if name != "no-op"}
    return column


def _serve(data_dir: Path) -> AbstractContextManager[HttpServer]:
    return servers.over_http([servers.MEMFABRIC, "serve", "--port"], servers.variables(data_dir))


def _timed(client: Client, call: Call) -> float:
    started = time.perf_counter()
    client.call(*call)
    return 1000 * (time.perf_counter() - started)


def _beside_noop(client: Client, noop: Client, calls: Calls, rounds: int) -> Column:
    """Calls alternate with no-ops, so that whatever else the machine does slows both."""
    column: Column = {}
    every_idle: list[float] = []
    for name, make in calls.items():
        for _ in range(3):
            client.call(*make())
        idle, busy = zip(*((_timed(noop, NOOP), _timed(client, make())) for _ in range(rounds)), strict=True)
        column[name] = f"{median(busy) / median(idle):.1f}× ({median(busy):.1f} ms, p95 {_p95(busy):.0f})"
        every_idle += idle
    return {"no-op": f"{median(every_idle):.1f} ms"} | column


def _while_building(server: HttpServer, calls: Calls) -> Column:
    with server.client() as searcher, server.client() as other, ThreadPoolExecutor(1) as pool:
        other.call(*calls["read"]())
        searching = pool.submit(_timed, searcher, calls["search"]())
        meanwhile: list[float] = []
        while not (meanwhile and searching.done()):
            meanwhile += (_timed(other, calls[name]()) for name in ("read", "remember"))
            time.sleep(0.25)
    return {
        "first search with the index deleted": f"{searching.result() / 1000:.2f} s",
        "reads and writes meanwhile": f"{median(meanwhile):.0f} ms, at most {max(meanwhile):.0f}",
    }


def _crowd(server: HttpServer, makers: Sequence[Callable[[], Call]], rounds: int) -> str:
    def run(first: int) -> list[float]:
        with server.client() as client:
            turns = range(first, first + max(2, rounds // 5))
            return [_timed(client, makers[turn % len(makers)]()) for turn in turns]

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [each for its_times in pool.map(run, range(CLIENTS)) for each in its_times]
    return f"{len(times) / (time.perf_counter() - started):.0f} calls/s, p95 {_p95(times):.0f} ms"


def _first_reply(starting: AbstractContextManager[HttpServer], call: Call) -> float:
    with starting as server, server.client() as client:
        client.call(*call)
        return time.perf_counter() - server.started


def _p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]
