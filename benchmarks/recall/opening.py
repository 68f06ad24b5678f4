"""How often one call of `list_memories` has the facts that a request needs: `python -m benchmarks.recall.opening`.

The data is a JSON file with `today`, `entries` and `requests`. An entry has an `id`, `date`, `file` and `content`, and
may have a `description`, `kind`, `when`, `repeats` and `outdates`, the ids of the entries that it makes untrue. A
request has `needs`, the ids of the entries that its answer needs, and `about`, which a model wrote for it. `coming_up`
and `open_todos`, if the file has them, are the ids of the entries that the agenda must show.
"""

import asyncio
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
from fastmcp import Client

from benchmarks.tables import table
from memfabric import Memory, Operation
from memfabric.tools.server import build_server

_AGENDA = re.compile(r"^(?:Open to-dos|Coming up within \d+ days):$(.*?)^[^\n]*, as name \(", re.M | re.S)


@dataclass(frozen=True)
class Score:
    others: int  # The entries that the memory has beside the data's.
    requests: int
    with_about: int  # These count the requests that got every entry they need.
    without_about: int
    with_query: int
    characters: float  # The mean length of an opening with `about`.
    agenda: int
    agenda_shown: int
    outdated_shown: int  # The outdated entries that are in any opening.


def main(*, data: list[Path], among: Path | None = None) -> None:
    """Save each file's facts, retiring what they outdate, and open a conversation for each of its requests.

    Parameters
    ----------
    data
        A JSON file of dated facts and of requests. It can be repeated. docs/benchmarks.md has its format.
    among
        A folder of markdown files. Each file of data is measured a second time, in a memory that holds them too.
    """
    rows = []
    for path in data:
        life = json.loads(path.read_text(encoding="utf-8"))
        for score in [measure(life), *([measure(life, among)] if among else [])]:
            found = score.with_about, score.without_about, score.with_query
            agenda = f"{score.agenda_shown} of {score.agenda}" if score.agenda else ""
            shares = [f"{100 * count / score.requests:.1f}" for count in found]
            rest = f"{score.characters:,.0f}", agenda, score.outdated_shown
            rows.append((path.stem, f"{score.others:,}", score.requests, *shares, *rest))
    columns = ["Data", "Other entries", "Requests", "about", "no about", "query", "Characters", "Agenda", "Outdated"]
    print(table("Requests that get every entry they need in one call, in per cent", columns, rows))


def measure(life: dict[str, Any], among: Path | None = None) -> Score:
    texts = {entry["id"]: " ".join(entry["content"].split()) for entry in life["entries"]}
    requests = life["requests"]
    with saved(life, among) as memory:
        others = sum(file.entries for file in memory.list()) - len(texts)
        (plain,) = asyncio.run(_ask(memory, [{}]))
        openings = asyncio.run(_ask(memory, [{"about": request["about"]} for request in requests]))
        searches = asyncio.run(_ask(memory, [{"query": request["about"]} for request in requests]))

    def shows(reply: str, entry_id: str) -> bool:
        return texts[entry_id] in " ".join(reply.split())

    def answered(replies: Sequence[str]) -> int:
        pairs = zip(replies, requests, strict=True)
        return sum(all(shows(reply, each) for each in request["needs"]) for reply, request in pairs)

    due = {*life.get("coming_up", ()), *life.get("open_todos", ())}
    outdated = {old for entry in life["entries"] for old in entry.get("outdates", ())}
    agenda, everything = _AGENDA.search(plain), " ".join(" ".join([plain, *openings]).split())
    return Score(
        others=others,
        requests=len(requests),
        with_about=answered(openings),
        without_about=answered([plain] * len(requests)),
        with_query=answered(searches),
        characters=fmean(map(len, openings)),
        agenda=len(due),
        agenda_shown=sum(shows(agenda[1], each) for each in due) if agenda else 0,
        outdated_shown=sum(texts[each] in everything for each in outdated),
    )


@contextmanager
def saved(life: dict[str, Any], among: Path | None = None) -> Iterator[Memory]:
    """Make a memory that has been kept true: each entry is saved on its day, and supersedes what it outdates."""
    day = life["entries"][0]["date"]

    def clock() -> float:
        return datetime.fromisoformat(f"{day}T12:00Z").timestamp()

    with TemporaryDirectory() as folder, Memory(folder, timezone="UTC", clock=clock) as memory:
        ids: dict[str, str] = {}
        for entry in life["entries"]:
            day = entry["date"]
            given = {name: entry[name] for name in ("description", "kind", "when", "repeats") if name in entry}
            ids[entry["id"]] = f"^{memory.remember(entry['file'], entry['content'], **given).id}"
            if outdated := [ids.pop(old) for old in entry.get("outdates", ()) if old in ids]:
                memory.reorganize([Operation(type="supersede", entries=outdated, by=ids[entry["id"]])])
        day = life["today"]
        if among:
            shutil.copytree(among, memory.memory_dir, dirs_exist_ok=True)
        yield memory


async def _ask(memory: Memory, calls: Sequence[dict[str, str]]) -> list[str]:
    async with Client(build_server(memory)) as client:
        results = [await client.call_tool("list_memories", dict(arguments)) for arguments in calls]
    return ["".join(part.text for part in result.content if part.type == "text") for result in results]


if __name__ == "__main__":
    cyclopts.run(main)
