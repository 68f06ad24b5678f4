"""A model that does whatever the tidy plan says, and an account of what the files hold before and after."""

import json
import re
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from memfabric import Memory
from memfabric.markdown.document import Document
from memfabric.tools.calls import CALLS

_MOST_ROUNDS = 500
_STEP = re.compile(r"^\d+\. (.*)\n   (\w+) (\{.*\})$", re.M)
_EMBED = re.compile(r"!\[\[[^\]]*\]\]|!\[[^\]]*\]\([^)]*\)")
_LINK_TARGET = re.compile(r"\[\[[^\]]*\]\]|\]\([^)]*\)")


class Step(NamedTuple):
    reason: str
    tool: str
    arguments: dict[str, Any]

    @property
    def needs_judgement(self) -> bool:
        return self.reason.endswith("(needs a judgement).")


def call(memory: Memory, tool: str, /, **arguments: Any) -> str:
    return CALLS[tool].parse(arguments).run(memory)


def printed_plan(memory: Memory) -> list[Step]:
    return [Step(reason, tool, json.loads(given)) for reason, tool, given in _STEP.findall(call(memory, "get_status"))]


def follow(memory: Memory) -> list[Step]:
    """Carry out plan after plan until no ready step is left, and give the steps taken. A refusal is raised."""
    taken: list[Step] = []
    for _ in range(_MOST_ROUNDS):
        ready = [step for step in printed_plan(memory) if not step.needs_judgement]
        if not ready:
            return taken
        for step in ready:
            call(memory, step.tool, **step.arguments)
        taken += ready
    raise AssertionError(f"The plan does not end: {taken[-1]}")


def notes_in(folder: Path) -> dict[str, bytes]:
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def lost(before: dict[str, bytes], after: dict[str, bytes]) -> list[str]:
    """The dated words and the embeds that no note has any more. A link's target may change with its file's name."""
    words = _dated_words(before, links=False) - _dated_words(after, links=True)
    return [*(f"{word} ({day})" for day, word in words), *(_embeds(before) - _embeds(after))]


def _documents(files: dict[str, bytes]) -> list[Document]:
    return [Document(data.decode(errors="replace")) for path, data in files.items() if path.endswith(".md")]


def _dated_words(files: dict[str, bytes], *, links: bool) -> set[tuple[date | None, str]]:
    entries = (entry for document in _documents(files) for entry in document.entries)
    said = ((entry.date, entry.content if links else _LINK_TARGET.sub(" ", entry.content)) for entry in entries)
    return {(day, word) for day, text in said for word in re.findall(r"\w+", text)}


def _embeds(files: dict[str, bytes]) -> Counter[str]:
    """By the last part of their targets, as a note that moves takes another way to them."""
    embeds = (embed for document in _documents(files) for embed in _EMBED.findall(document.text))
    return Counter({re.split(r"[/\[(]", embed)[-1] for embed in embeds})
