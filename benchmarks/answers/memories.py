"""One conversation's memory: the product's own server, living at the conversation's dates."""

import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from fastmcp import Client

from benchmarks.answers.dialogue import Call, Tools
from benchmarks.answers.endpoint import Function
from benchmarks.answers.options import markdown_in
from benchmarks.datasets import Conversation, write_archive
from memfabric import Memory
from memfabric.markdown.document import Document
from memfabric.markdown.names import RULES
from memfabric.store.rules import default_rules
from memfabric.tools.server import build_server


class DatedMemory:
    def __init__(self, data_dir: Path, folder: Path, today: date) -> None:
        self.today = today
        self._folder = folder
        self._stamps: set[float] = set()
        self.memory = Memory(data_dir, memory_dir=folder, timezone="UTC", clock=lambda: _noon(self.today))

    @classmethod
    @contextmanager
    def empty(cls, folder: Path, today: date) -> Iterator[Self]:
        """Whatever `folder` held is dropped: a resumed run makes it again from the journal's replies."""
        if folder.exists():
            shutil.rmtree(folder)
        with TemporaryDirectory(prefix="memfabric-answers-") as data_dir:
            # Otherwise every listing would ask the model to offer onboarding.
            rules = Path(data_dir, RULES)
            rules.parent.mkdir()
            rules.write_bytes(default_rules().replace("is_onboarded: false", "is_onboarded: true").encode())
            dated = cls(Path(data_dir), folder, today)
            with dated.memory:
                yield dated

    @asynccontextmanager
    async def tools(self, *, read_only: bool) -> AsyncIterator[Tools]:
        async with Client(build_server(self.memory.as_client("benchmark", read_only=read_only))) as client:
            tools = await Tools.of(client, read_only=read_only)
            yield tools if read_only else _DatingTools(client, tools.definitions, self)

    def copy_in(self, source: Path) -> None:
        for file in markdown_in(source):
            copy = self._folder / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        self.date_new_files(by_entries=True)

    def archive(self, conversation: Conversation) -> None:
        write_archive(conversation, self._folder)
        self.date_new_files(by_entries=True)

    def date_new_files(self, *, by_entries: bool = False) -> None:
        """The listing shows a file's modification time, which the disk takes from the real clock."""
        for file in markdown_in(self._folder):
            if file.stat().st_mtime not in self._stamps:
                stamp = _noon((by_entries and _last_entry(file)) or self.today)
                os.utime(file, (stamp, stamp))
                self._stamps.add(stamp)


@dataclass(frozen=True)
class _DatingTools(Tools):
    memory: DatedMemory

    async def call(self, function: Function) -> tuple[Call, str]:
        result = await super().call(function)
        self.memory.date_new_files()
        return result


def _last_entry(file: Path) -> date | None:
    entries = Document(file.read_text(encoding="utf-8", errors="replace")).entries
    # Not every file system can date a file before 1980.
    return max((entry.date for entry in entries if entry.date and entry.date.year >= 1980), default=None)


def _noon(day: date) -> float:
    return datetime.combine(day, time(12), UTC).timestamp()
