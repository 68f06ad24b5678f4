"""How much of what is outdated a model retires when it sees only the tools, and is told "Tidy my memory."

A life is a JSON file with `today` and `entries`. Each entry is one call of `remember`, with `id`, `date`, `file` and
`content`, and may have `description`, `kind`, `when` and `repeats`. Its `outdates` lists the ids of the entries that it
makes untrue. That is used for scoring only.
"""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import openai
from cyclopts import App

from benchmarks.answers.dialogue import Dialogue, converse
from benchmarks.answers.endpoint import Endpoint, Failed
from benchmarks.answers.journal import Journal
from benchmarks.answers.memories import DatedMemory
from benchmarks.speed.corpus import ENTRIES_A_FILE, Corpus
from memfabric import Memory
from memfabric.errors import Invalid, MemFabricError
from memfabric.markdown import names
from memfabric.topics.review import due

TASK = "Tidy my memory."
ROUNDS = 40

_ARGUMENTS = ("description", "kind", "when", "repeats")


@dataclass(frozen=True)
class Score:
    outdated: int
    retired: int
    missed: list[str]
    wrongly_retired: list[str]  # True facts that are superseded, reworded or gone.
    calls: int
    refused_calls: int
    left_to_review: int  # What a second review would be given straight afterwards.

    def lines(self) -> list[str]:
        return [
            f"Retired {self.retired} of {self.outdated} outdated entries ({self.retired / max(self.outdated, 1):.0%}).",
            f"True facts wrongly retired: {len(self.wrongly_retired)}.",
            f"Calls: {self.calls}, of which {self.refused_calls} were refused.",
            f"Entries left for a second review: {self.left_to_review}.",
            *(f"Missed: {text}" for text in self.missed),
            *(f"Wrongly retired: {text}" for text in self.wrongly_retired),
        ]


def measure(
    life: Path, /, *, base_url: str, model: str, others: int = 0, parameters: str = "{}", out: Path | None = None
) -> int:
    """Save a life's facts, tell a model to tidy the memory, and count what it retired.

    Parameters
    ----------
    life
        A JSON file of dated facts, with the ones that each outdates.
    base_url
        A chat-completions endpoint, such as http://localhost:8080/v1. Its key is read from OPENAI_API_KEY.
    model
        The model that tidies.
    others
        How many invented entries, already reviewed, the memory has beside the life.
    parameters
        A JSON object to add to every request, such as {"temperature": 0}.
    out
        A file for the score and the model's calls, as JSON.
    """
    try:
        data, extra = json.loads(life.read_bytes()), json.loads(parameters)
        facts, today = data["entries"], date.fromisoformat(data["today"])
    except (ValueError, KeyError, TypeError) as error:
        raise Invalid(f"Give a life with `today` and `entries`, and --parameters as JSON ({error}).") from None
    with TemporaryDirectory() as scratch, DatedMemory.empty(Path(scratch, "memory"), today) as dated:
        add_reviewed_entries(dated.memory, others)
        save(dated, facts)
        dated.today = today
        # Ids are random, so no run can be resumed from another's replies, and the journal lasts only for this one.
        with Journal.opened(Path(scratch, "journal"), {"models": {}}) as journal:
            dialogue = asyncio.run(_tidy(dated, journal, base_url, model, extra))
        result = score(dated.memory, facts, dialogue)
    print("\n".join(result.lines()))
    if out:
        out.write_text(json.dumps(asdict(result) | {"dialogue": dialogue.model_dump()}, indent=1), encoding="utf-8")
    return 0


def add_reviewed_entries(memory: Memory, count: int) -> None:
    Corpus(count // ENTRIES_A_FILE).write(memory.memory_dir)
    memory.view.refresh(force=True)
    entries = [entry for file in memory.view.files.read_each(archive=False) for entry in file.document.entries]
    memory.view.store_records(due.records_for((entry.id for entry in entries), "", memory.view.now().date()))


def save(dated: DatedMemory, facts: Sequence[dict[str, Any]]) -> None:
    for fact in facts:
        dated.today = date.fromisoformat(fact["date"])
        given = {name: fact[name] for name in _ARGUMENTS if name in fact}
        dated.memory.remember(fact["file"], fact["content"], **given)


async def _tidy(dated: DatedMemory, journal: Journal, base_url: str, model: str, extra: dict[str, Any]) -> Dialogue:
    key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key-given"  # A local server needs none.
    async with openai.AsyncOpenAI(base_url=base_url, api_key=key) as client, dated.tools(read_only=False) as tools:
        endpoint = Endpoint(client, journal, extra, concurrency=1)
        return await converse(endpoint, ("tidy",), model, tools.instructions, TASK, tools, ROUNDS)


def score(memory: Memory, facts: Sequence[dict[str, Any]], dialogue: Dialogue) -> Score:
    """An outdated fact counts as retired only if it is superseded: one that was deleted or reworded does not."""
    view = memory.view
    view.refresh(force=True)
    stored = [(file, entry) for file in view.files.read_each(archive=True) for entry in file.document.entries]
    current = {entry.text for file, entry in stored if not (entry.superseded or names.is_archived(file.path))}
    superseded = {entry.text for _, entry in stored if entry.superseded} - current
    outdated = {old for fact in facts for old in fact.get("outdates", ())}
    missed = [fact["content"] for fact in facts if fact["id"] in outdated and fact["content"] not in superseded]
    return Score(
        outdated=len(outdated),
        retired=len(outdated) - len(missed),
        missed=missed,
        wrongly_retired=[
            each["content"] for each in facts if each["id"] not in outdated and each["content"] not in current
        ],
        calls=len(dialogue.calls),
        refused_calls=sum(call.refused for call in dialogue.calls),
        left_to_review=sum(len(topic.entries) for topic in due.waiting(view)),
    )


def main(arguments: Sequence[str]) -> int:
    app = App(name="python -m benchmarks.answers.tidy", version_flags=(), result_action="return_value")
    app.default(measure)
    try:
        return int(app(arguments) or 0)
    except (MemFabricError, OSError, Failed) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
