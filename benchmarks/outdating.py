"""How often the reply to `remember` shows the entries that the new fact outdates: `python -m benchmarks.outdating`."""

import json
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts

from benchmarks.tables import table
from memfabric import Memory
from memfabric.markdown.ids import SHOWN_START
from memfabric.tools.calls import Remember


@dataclass(frozen=True)
class Score:
    others: int  # The entries that the memory had before the life began.
    outdated: int
    shown: int
    mean_characters: float  # The length of a whole reply.


def main(life: Path, /, *, among: Path | None = None) -> None:
    """Save a life fact by fact, as assistants that never pass `replaces` would, and read each reply.

    Parameters
    ----------
    life
        A JSON file whose `entries` each have an `id`, `date`, `file` and `content`, and may have a `description` and
        `outdates`, the ids of earlier entries that it makes untrue.
    among
        A folder of markdown files. The life is saved a second time, into a memory that holds them.
    """
    entries = json.loads(life.read_text(encoding="utf-8"))["entries"]
    scores = [measure(entries), *([measure(entries, among)] if among else [])]
    rows = [
        (
            f"{each.others:,}",
            f"{each.shown} of {each.outdated}",
            f"{each.shown / each.outdated:.0%}",
            f"{each.mean_characters:.0f}",
        )
        for each in scores
    ]
    columns = ["Other entries", "Shown", "Share", "Characters a reply"]
    print(table("Outdated entries in the reply to the fact that outdates them", columns, rows))


def measure(entries: list[dict[str, Any]], among: Path | None = None) -> Score:
    """An entry counts as shown if the reply has its id. Nothing is retired, so outdated entries go on competing."""
    now = datetime.now(UTC)
    with TemporaryDirectory() as folder, Memory(folder, timezone="UTC", clock=lambda: now.timestamp()) as memory:
        if among:
            shutil.copytree(among, memory.memory_dir, dirs_exist_ok=True)
            memory.search("anything")
        others = sum(file.entries for file in memory.list())
        short_ids: dict[str, str] = {}
        shown, lengths = [], []
        for entry in entries:
            now = datetime.fromisoformat(f"{entry['date']}T12:00Z")
            call = Remember(filename=entry["file"], content=entry["content"], description=entry.get("description"))
            reply = call.run(memory)
            short_ids[entry["id"]] = memory.read(entry["file"], links=False).entries[-1].id[:SHOWN_START]
            shown += [short_ids[old] in reply for old in entry.get("outdates", ())]
            lengths.append(len(reply))
    return Score(others, len(shown), sum(shown), mean(lengths))


if __name__ == "__main__":
    cyclopts.run(main)
