"""Puts a conversation's questions to the real tool, and to plain BM25."""

import asyncio
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from fastmcp import Client

from benchmarks.datasets import Conversation, Question, write_archive
from benchmarks.recall.evidence import Evidence
from memfabric import Memory
from memfabric.search import search
from memfabric.search.weights import WEIGHTS
from memfabric.tools.server import build_server
from memfabric.topics.phrasing import within
from memfabric.topics.search_reply import ENTRY_CHARACTERS, MAX_CHARACTERS

MEMFABRIC, BM25 = "MemFabric", "plain BM25"
# The weights that each signal goes by.
SIGNALS = {
    "synonyms": ["synonym"],
    "other forms and compounds": ["form"],
    "misspellings": ["misspelling"],
    "neighbouring entries": ["neighbour"],
    "the question before": ["question"],
    "the passage": ["passage"],
    "dates in the query": ["period"],
    "share of the query": ["share"],
    "less for long entries": ["length"],
    "speaker": ["speaker"],
    "substance": ["substance"],
    "less for words of asking": ["filler"],
    "the assistant's reply": ["reply"],
    "the user first": ["user_first", "other_speaker", "advice"],
    "wishes": ["wish"],
}


@dataclass(frozen=True, slots=True)
class Outcome:
    question: Question
    files: Sequence[str]  # The best, in order.
    evidence: float  # The share of the question's evidence that the reply shows.
    files_of_ten_entries: Sequence[str] = ()


def ask(conversation: Conversation, *, signals: Iterable[str] = ()) -> dict[str, list[Outcome]]:
    """The outcomes of MemFabric, of plain BM25, and of MemFabric without each of these signals."""
    questions = [question for question in conversation.questions if question.sessions]
    if not questions:
        return {}
    now = datetime.combine(questions[0].asked_on, time(12), UTC).timestamp()
    evidence = Evidence(conversation)
    with TemporaryDirectory() as folder, Memory(Path(folder), timezone="UTC", clock=lambda: now) as memory:
        write_archive(conversation, memory.memory_dir)
        ours = asyncio.run(_ask_tool(memory, questions, evidence))
        outcomes = {MEMFABRIC: [_with_ten_entries(memory, each) for each in ours]}
        for signal in signals:
            with patch.object(search, "WEIGHTS", replace(WEIGHTS, **dict.fromkeys(SIGNALS[signal], 0))):
                outcomes[signal] = asyncio.run(_ask_tool(memory, questions, evidence))
    return outcomes | {BM25: _ask_bm25(conversation, questions, evidence)}


async def _ask_tool(memory: Memory, questions: Sequence[Question], evidence: Evidence) -> list[Outcome]:
    outcomes = []
    async with Client(build_server(memory)) as client:
        for question in questions:
            result = await client.call_tool("list_memories", {"query": question.text})
            reply = "".join(part.text for part in result.content if part.type == "text")
            named = re.search(r"^Best files: (.*)", reply, re.M)
            outcomes.append(Outcome(question, named[1].split(", ") if named else [], evidence.shown(question, reply)))
    return outcomes


def _with_ten_entries(memory: Memory, outcome: Outcome) -> Outcome:
    # The reply groups entries by file, so their order has to come from the library.
    hits = memory.search(outcome.question.text, limit=10).hits
    return replace(outcome, files_of_ten_entries=[hit.name for hit in hits])


def _ask_bm25(conversation: Conversation, questions: Sequence[Question], evidence: Evidence) -> list[Outcome]:
    """FTS5 as it comes, with Porter's stemmer: files ranked as wholes, and the best entries in as much room."""
    with closing(sqlite3.connect(":memory:")) as db:
        for table in ("files", "entries"):
            db.execute(f"CREATE VIRTUAL TABLE {table} USING fts5 (name UNINDEXED, text, tokenize = porter)")
        for session in conversation.sessions:
            entries = [f"{session.day} {turn.entry}" for turn in session.turns]
            db.execute("INSERT INTO files VALUES (?, ?)", (session.name, "\n".join(entries)))
            db.executemany("INSERT INTO entries VALUES (?, ?)", [(session.name, text) for text in entries])

        def best(table: str, question: Question) -> list[tuple[str, str]]:
            match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question.text))
            return db.execute(f"SELECT name, text FROM {table}(?) ORDER BY rank LIMIT 100", (match,)).fetchall()

        outcomes = []
        for question in questions:
            files, found = best("files", question), best("entries", question)
            lines = within((text[: len("YYYY-MM-DD ") + ENTRY_CHARACTERS] for _, text in found), MAX_CHARACTERS)
            names, ten = [name for name, _ in files], [name for name, _ in found[:10]]
            outcomes.append(Outcome(question, names, evidence.shown(question, "\n".join(lines)), ten))
        return outcomes
