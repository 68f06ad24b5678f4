"""Whatever the memory, a model may carry out the tidy plan as printed."""

import os
import re
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.vault.following import call, follow, lost, notes_in, printed_plan
from memfabric import MemFabricError, Memory
from tests.conftest import Clock

NAMES = ("pets", "pet", "ana-job", "ana-career", "2026-03-04", "2026-04-03", "notes", "work/pets", "work/ana-trips")
EXTRAS = ("", "See [[pets]].", "Ask [[Dr Ode|the vet]] or [[gone]].", "![[Books.base]]", "![](pic.png)", "long " * 400)
ACTIONS = ("remember", "expire", "forget", "correct", "part", "arrive", "age", "pin", "delete", "type")


class Life:
    """Each fact has a word of its own, so that it can be traced."""

    def __init__(self, memory):
        self.memory, self.files = memory, memory.memory_dir
        self.words = (f"w{number}q" for number in count())
        self.forgotten, self.elsewhere = set(), {}

    def live(self, action, name, extra):
        path = self.files / f"{name}.md"
        entries = self.memory.read(name, exact=True).entries if path.exists() else ()
        own = [word for entry in entries for word in re.findall(r"w\d+q", entry.text)]
        if action in ("remember", "expire", "pin") or not own:
            day = f"2026-01-{len(own) % 3 + 1:02}"
            more = {"expire": {"expires": "2026-01-09"}, "pin": {"pinned": True}}.get(action, {})
            self.memory.remember(name, f"{next(self.words)} {extra}", entry_date=day, **more)
        elif action in ("forget", "correct"):
            word = own[len(extra) % len(own)]
            self.memory.update(name, next(self.words) if action == "correct" else "", old_text=word)
            self.forgotten.add(word)
        elif action == "delete":
            self.memory.delete(name)
            self.forgotten.update(own)
        elif action == "type":
            path.write_text(f"{path.read_text()}\n## Typed\n- {next(self.words)}\n")
        elif action == "age":
            os.utime(path, (1e9, 1e9))
        elif action == "part":
            self.elsewhere[name] = f"{path.read_text()}\n## 2026-02-01\n{next(self.words)} {extra}\n"
        else:
            self.let_copies_arrive()

    def let_copies_arrive(self):
        for name, text in self.elsewhere.items():
            (self.files / f"{name} (conflicted copy {next(self.words)}).md").write_text(text)
        self.elsewhere = {}


@settings(max_examples=15)
@given(
    st.lists(st.tuples(*map(st.sampled_from, (ACTIONS, NAMES[:4] * 2 + NAMES, EXTRAS))), min_size=12, max_size=30),
    st.booleans(),
)
def test_following_the_plan_loses_nothing_and_revives_nothing(events, has_folders):
    with tempfile.TemporaryDirectory() as scratch, Memory(Path(scratch), timezone="UTC", clock=Clock()) as memory:
        life = Life(memory)
        if has_folders:
            memory.create_folder("work")
        (life.files / "pic.png").write_bytes(b"")
        for action, name, extra in events:
            life.live(action, name if has_folders else name.replace("/", "-"), extra)
        originals = notes_in(life.files)
        life.let_copies_arrive()
        before = notes_in(life.files)

        follow(memory)

        after = notes_in(life.files)
        kept = {path: data for path, data in originals.items() if "conflicted" not in path}
        assert lost(kept, after) == []
        assert facts(after) == facts(before) - life.forgotten
        for step in printed_plan(memory):
            assert step.needs_judgement
            with pytest.raises(MemFabricError):
                call(memory, step.tool, **step.arguments)


def facts(files):
    return {word for data in files.values() for word in re.findall(r"\bw\d+q\b", data.decode())}
