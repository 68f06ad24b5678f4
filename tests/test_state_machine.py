"""Random sequences of every operation, outside edits and undo, against a model that is just lists."""

import contextlib
import functools
import itertools
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from memfabric import Conflict, Invalid, Memory, NotFound, Stale
from memfabric.topics import read_reply
from memfabric.topics.lookup import find
from tests.plain_model import Done, Fact, File, markdown, pick, tokens_in
from tests.store.interruptions import interrupted
from tests.texts import no_ids

NAMES = ["alpha", "beta", "gamma", "delta", "archive/old"]
names = st.sampled_from(NAMES)
days = st.integers(0, 3).map(lambda n: date(2026, 1, 1) + timedelta(n))
picks = st.integers(0, 50)
steps = st.integers(0, 20)
has_files = precondition(lambda self: self.files)
has_facts = precondition(lambda self: self.facts())


class MemoryMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.dir = tempfile.mkdtemp()
        self.memory = Memory(self.dir)
        self.files = {}
        self.history = {}
        self.tokens = (f"t{number}x" for number in itertools.count(100))
        self.settled = {}, {}
        self.ids = {}  # Each token's id, from when it is first seen. A correction hands it on to the new token.
        self.doubled = set()
        self.successors = {}  # The id that a superseded token was last told to name.

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.dir)

    def facts(self):
        return [(name, fact) for name, file in self.files.items() for fact in file.facts]

    def disk(self):
        root = self.memory.memory_dir
        return {path.relative_to(root).as_posix()[:-3]: path.read_bytes() for path in root.rglob("*.md")}

    def set_facts(self, name, facts):
        self.files[name] = replace(self.files.get(name, File()), facts=tuple(facts))

    def swap(self, name, old, *new):
        self.set_facts(name, [each for fact in self.files[name].facts for each in (new if fact is old else [fact])])

    def relink(self, old, new):
        for name, file in list(self.files.items()):
            self.set_facts(name, [replace(f, link=new) if f.link in old else f for f in file.facts])

    def fresh(self, day):
        return Fact(next(self.tokens), day)

    def done(self, number):
        if number:
            assert number > max(self.history, default=0)
            self.history[number] = Done(self.settled[0], dict(self.files), self.settled[1], self.disk())
        self.settled = dict(self.files), self.disk()

    def reorganize(self, refused=None, **operation):
        """Returns the change's number, or None after checking that the operation is refused."""
        if not refused:
            return self.memory.reorganize([operation]).change
        with pytest.raises((refused, Conflict)) as refusal:
            self.memory.reorganize([operation])
        assert refusal.type is refused or "already carried out" in str(refusal.value)
        return None

    def reference(self, fact, by_id):
        return f"^{self.ids[fact.token][:8]}" if by_id and fact.token in self.ids else fact.token

    @initialize(day=days, has_ids=st.booleans())
    def begin(self, day, has_ids):
        if has_ids:
            for name in "alpha", "beta", "alpha":
                self.remember(name, day, "beta", None, None, None)
            return
        for name, count in ("alpha", 2), ("beta", 1):
            self.set_facts(name, [Fact(next(self.tokens), day, "beta") for _ in range(count)])
            (self.memory.memory_dir / f"{name}.md").write_bytes(markdown(self.files[name].facts).encode())
        self.memory.changes()
        self.done(None)
        self.remember("beta", day, None, None, None, None)

    @rule(
        name=names,
        day=days,
        link=st.none() | names,
        expires=st.none() | days,
        pinned=st.none() | st.booleans(),
        description=st.none() | st.sampled_from(["About: this", "Plain words"]),
    )
    def remember(self, name, day, link, expires, pinned, description):
        fact = Fact(next(self.tokens), day, link, expires=expires)
        result = self.memory.remember(
            name.upper(), fact.text, entry_date=day, expires=expires, pinned=pinned, description=description
        )
        old = self.files.get(name, File())
        self.files[name] = File(
            (*old.facts, fact), old.pinned if pinned is None else pinned, description or old.description
        )
        self.done(result.change)

    @has_facts
    @rule(number=picks)
    def remember_again(self, number):
        name, fact = pick(self.facts(), number)
        if not fact.superseded:
            result = self.memory.remember(name, f"  {fact.text.upper()} ", entry_date=fact.day)
            assert (result.known, result.change) == (True, None)

    @has_facts
    @rule(number=picks, name=names, day=days, by_id=st.booleans())
    def supersede(self, number, name, day, by_id):
        home, old = pick(self.facts(), number)
        if not home.startswith("archive/") and self.is_unique(old):
            new = self.fresh(day)
            # A part of a pinned entry would be refused.
            replaces = self.reference(old, by_id) if by_id else old.text
            if day < old.day and not old.superseded:
                with pytest.raises(Invalid, match="newer"):
                    self.memory.remember(name, new.text, entry_date=day, replaces=replaces)
                return
            result = self.memory.remember(name, new.text, entry_date=day, replaces=replaces)
            assert [each.entry.text for each in result.superseded] == [old.text] * (not old.superseded)
            self.swap(home, old, replace(old, superseded=True))
            if not old.superseded:
                self.successors[old.token] = result.id
            self.set_facts(name, [*self.files.get(name, File()).facts, new])
            self.done(result.change)

    @has_facts
    @rule(number=picks, how=st.sampled_from(["supersede", "mark", "forget"]), keeps=st.booleans())
    def judge_by_id(self, number, how, keeps):
        name, fact = pick(self.facts(), number)
        if not self.is_unique(fact) or fact.token not in self.ids or (how == "supersede" and fact.superseded):
            return
        operation, kept = {"type": how, "entries": [self.reference(fact, True)]}, None
        if how == "mark":
            operation["kind"] = "none" if fact.kind else "todo"
        elif how == "supersede" and keeps:
            kept = replace(fact, token=next(self.tokens), link=None)
            operation["keep"] = kept.text
        try:
            change = self.reorganize(**operation)
        except Conflict as refusal:
            assert "already carried out" in str(refusal)
            return
        becomes = {
            "supersede": [replace(fact, superseded=True)],
            "mark": [replace(fact, kind=None if fact.kind else "todo")],
        }
        self.swap(name, fact, *becomes.get(how, ()))
        if how == "supersede":
            self.successors[fact.token] = None
        if kept:
            self.set_facts(name, [*self.files[name].facts, kept])
            assert self.memory.read(name).entries[-1].source == self.ids[fact.token]
        self.done(change)

    @has_files
    @rule(number=picks, day=days, copies_ids=st.booleans())
    def rewrite_as_shown(self, number, day, copies_ids):
        name, new = pick(self.files, number), self.fresh(day)
        shown = read_reply.in_full(self.memory.view, [name], 1).partition("===\n")[2] + "\n"
        self.set_facts(name, [*self.files[name].facts, new])
        self.done(self.memory.update(name, (shown if copies_ids else no_ids(shown)) + markdown([new])).change)

    def is_unique(self, fact):
        # Undoing a move after an append, say, can rightly leave a fact in two places.
        return sum(other.token == fact.token for _, other in self.facts()) == 1

    @has_facts
    @rule(number=picks, forget=st.booleans())
    def correct_or_forget(self, number, forget):
        name, fact = pick(self.facts(), number)
        if self.is_unique(fact):
            new = replace(fact, token=next(self.tokens))
            result = self.memory.update(name, "" if forget else new.text, old_text=fact.text)
            self.swap(name, fact, *([] if forget else [new]))
            if fact.token in self.ids:
                self.ids[new.token] = self.ids[fact.token]
            self.done(result.change)

    @has_files
    @rule(number=picks, day=days, stale=st.booleans())
    def rewrite(self, number, day, stale):
        name, facts = pick(self.files, number), [self.fresh(day)]
        if stale:
            with pytest.raises(Stale):
                self.memory.update(name, markdown(facts), version="a0000000")
        else:
            result = self.memory.update(name, markdown(facts), version=self.memory.read(name).version)
            assert result.lost.entries == len(self.files[name].facts)
            self.set_facts(name, facts)
            self.done(result.change)

    @rule(old=names, new=names)
    def rename(self, old, new):
        refused = NotFound if old not in self.files else Invalid if old == new else new in self.files and Conflict
        if change := self.reorganize(refused, type="rename", old_filename=old, new_filename=new):
            self.files[new] = self.files.pop(old)
            self.relink([old], new)
            self.done(change)

    @precondition(lambda self: len(self.files) > 1)
    @rule(number=picks, into=names, day=st.none() | days)
    def merge(self, number, into, day):
        sources = [pick(self.files, number), pick(self.files, number + 1)]
        written = [self.fresh(day)] if day else []
        refused = into in self.files and into not in sources and Conflict
        operation = {"source_files": sources, "target_filename": into, "content": markdown(written)}
        if change := self.reorganize(refused, type="merge", **operation):
            old = [self.files.pop(name) for name in sorted(sources, key=lambda name: name != into)]
            facts = written or sorted(dict.fromkeys(old[0].facts + old[1].facts), key=lambda fact: fact.day)
            self.files[into] = File(
                tuple(facts), old[0].pinned or old[1].pinned, old[0].description or old[1].description
            )
            self.relink(sources, into)
            self.done(change)

    @has_files
    @rule(number=picks, parts=st.lists(names, min_size=2, max_size=2, unique=True), day=days)
    def split(self, number, parts, day):
        source, written = pick(self.files, number), {name: [self.fresh(day)] for name in parts}
        refused = any(name in self.files and name != source for name in parts) and Conflict
        texts = {name: markdown(facts) for name, facts in written.items()}
        if change := self.reorganize(refused, type="split", source_file=source, new_files=texts):
            if source not in parts:
                del self.files[source]
            for name, facts in written.items():
                self.set_facts(name, facts)
            self.done(change)

    @has_files
    @rule(number=picks, into=names, day=days)
    def synthesize(self, number, into, day):
        source, facts = pick(self.files, number), [self.fresh(day)]
        operation = {"source_files": [source], "target_filename": into, "content": markdown(facts)}
        operation["versions"] = {source: self.memory.read(source).version}
        if change := self.reorganize(
            into in self.files and into != source and Conflict, type="synthesize", **operation
        ):
            self.set_facts(into, facts)
            self.done(change)

    @has_facts
    @rule(number=picks, into=names, by_id=st.booleans())
    def move(self, number, into, by_id):
        source, fact = pick(self.facts(), number)
        operation = {"source_file": source, "target_filename": into, "entries": [self.reference(fact, by_id)]}
        if self.is_unique(fact) and (change := self.reorganize(source == into and Invalid, type="move", **operation)):
            self.swap(source, fact)
            self.set_facts(into, [*self.files.get(into, File()).facts, fact])
            self.done(change)

    @rule(name=names)
    def delete(self, name):
        if change := self.reorganize(name not in self.files and NotFound, type="delete", filename=name):
            del self.files[name]
            self.done(change)

    @has_files
    @rule(number=picks)
    def a_failing_operation_takes_the_others_with_it(self, number):
        with pytest.raises(NotFound):
            self.memory.reorganize([{"type": "delete", "filename": pick(self.files, number)}] * 2)

    @has_files
    @rule(number=picks, day=days, how=st.sampled_from(["append", "crlf", "delete"]))
    def edit_outside(self, number, day, how):
        name = pick(self.files, number)
        path, data = self.memory.memory_dir / f"{name}.md", self.disk()[name]
        if how == "delete":
            path.unlink()
            del self.files[name]
        elif how == "crlf":
            path.write_bytes(re.sub(rb"\r?\n", b"\r\n", data))
        else:
            self.set_facts(name, [*self.files[name].facts, self.fresh(day)])
            path.write_bytes(data + markdown(self.files[name].facts[-1:]).encode())
        if self.disk().get(name) != data:
            latest = self.memory.changes(limit=1)[0]
            assert (latest.client, latest.files[0].name) == ("outside", name)
            self.done(latest.number)

    @has_facts
    @rule(number=picks, into=names, day=days, in_target=st.booleans(), edit_at=steps, kill_at=st.none() | steps)
    def edit_outside_during_a_move(self, number, into, day, in_target, edit_at, kill_at):
        """If the move stops short of `edit_at`, the edit comes after it, or between the kill and the restart."""
        source, fact = pick(self.facts(), number)
        if source == into or not self.is_unique(fact):
            return
        edited, by_hand = into if in_target and into in self.files else source, self.fresh(day)

        @functools.cache
        def edit():
            with open(self.memory.memory_dir / f"{edited}.md", "ab") as file:
                file.write(markdown([by_hand]).encode())

        reported = None
        with interrupted(edit_at=edit_at, edit=edit, kill_at=kill_at), contextlib.suppress(Stale):
            reported = self.reorganize(type="move", source_file=source, target_filename=into, entries=[fact.token])
        edit()
        self.restart(lose_cache=False)
        moved = fact.token not in self.memory.read(source).text
        assert moved == bool(reported) or (moved and kill_at is not None)
        if moved:
            self.swap(source, fact)
            self.set_facts(into, [*self.files.get(into, File()).facts, fact])
        text = self.memory.read(edited).text
        facts = list(self.files[edited].facts)
        is_before_the_moved = moved and edited == into and text.index(by_hand.token) < text.index(fact.token)
        facts.insert(len(facts) - is_before_the_moved, by_hand)
        self.set_facts(edited, facts)
        self.memory.changes()
        self.done(None)

    @rule(back=st.integers(0, 4))
    def undo(self, back):
        number = pick(reversed(self.history), back)
        done, now = self.history[number], self.disk()
        touched = [name for name in NAMES if done.bytes_before.get(name) != done.bytes_after.get(name)]
        as_left = [name for name in touched if now.get(name) == done.bytes_after.get(name)]
        grown = [n for n in touched if n in now and n in done.after and now[n].startswith(done.bytes_after[n])]
        if done.undone:
            with pytest.raises(Conflict, match=r"by change \d+"):
                self.memory.undo(number)
            return
        if set(touched) != {*as_left, *grown}:
            self.undo_among_later_changes(number, done)
            return
        change = self.memory.undo(number).change
        for name in touched:
            added = self.files.pop(name).facts[len(done.after[name].facts) :] if name in now else ()
            if name in done.before:
                self.files[name] = done.before[name]
            if added:
                self.set_facts(name, self.files.get(name, File()).facts + added)
        assert all(self.disk().get(name) == done.bytes_before.get(name) for name in as_left)
        self.done(change)
        done.undone_by = self.history.get(change)

    def undo_among_later_changes(self, number, done):
        """It may be refused. If not, what the change took out is back, what it brought is gone, and the rest stays."""
        before, after, now = map(tokens_in, (done.before, done.after, self.files))
        try:
            change = self.memory.undo(number).change
        except Conflict as refusal:
            assert re.search(r"change \d+.*change \d+", str(refusal), re.I)
            return
        self.files = {name: File.of(self.memory.read(name)) for name in self.disk()}
        assert tokens_in(self.files) == (now - (after - before)) | (before - after)
        self.done(change)
        done.undone_by = self.history.get(change)

    @rule(lose_cache=st.booleans())
    def restart(self, lose_cache):
        self.memory.close()
        if lose_cache:
            shutil.rmtree(f"{self.dir}/cache")
        self.memory = Memory(self.dir)

    @invariant()
    def the_memory_agrees_with_the_model(self):
        assert self.disk() == self.settled[1]
        listed = {file.name: file for file in self.memory.list() + self.memory.list(archive=True)}
        assert listed.keys() == self.files.keys()
        for name, file in self.files.items():
            read = self.memory.read(name)
            assert File.of(read).facts == file.facts
            assert File(file.facts, listed[name].pinned, listed[name].description) == file
            assert set(read.backlinks) == {home for home, fact in self.facts() if fact.link == name != home}
        assert self.memory.search("fact").total == len(self.facts())

    @invariant()
    def every_entry_keeps_its_id_and_is_found_by_it(self):
        stored = [
            (name, fact, entry)
            for name, file in self.files.items()
            for fact, entry in zip(file.facts, self.memory.read(name).entries, strict=True)
        ]
        holders = Counter(self.ids.get(fact.token, fact.token) for _, fact, _ in stored)
        for name, fact, entry in stored:
            if holders[self.ids.get(fact.token, fact.token)] > 1:  # Only one of two copies can have the id.
                self.doubled.add(fact.token)
            if fact.token in self.doubled:
                self.ids.pop(fact.token, None)
                continue
            assert self.ids.setdefault(fact.token, entry.id) == entry.id
            assert find(self.memory.view, entry.id).name == name
            if fact.superseded and fact.token in self.successors:
                assert entry.successor == self.successors[fact.token]

    @invariant()
    def history_gives_back_every_text(self):
        for number in list(self.history)[:1] + list(self.history)[-3:]:
            done = self.history[number]
            for edit in self.memory.view.history.edits(number):
                texts = [None if text is None else text.encode() for text in (edit.before, edit.after)]
                assert texts == [done.bytes_before.get(edit.name), done.bytes_after.get(edit.name)]


TestMemoryMachine = MemoryMachine.TestCase
TestMemoryMachine.settings = settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate])


@pytest.mark.parametrize(
    "step",
    [
        lambda machine: machine.rename("beta", "gamma"),
        lambda machine: machine.merge(0, "gamma", None),
        lambda machine: machine.move(0, "gamma", True),
        lambda machine: machine.correct_or_forget(0, False),
        lambda machine: machine.supersede(0, "gamma", date(2026, 1, 2), True),
        lambda machine: machine.judge_by_id(0, "supersede", True),
        lambda machine: machine.rewrite_as_shown(0, date(2026, 1, 2), True),
    ],
)
def test_each_first_step_and_its_undo_keep_the_handles_of_entries_without_ids(step):
    """The random sequences reach few of these before something else has written the ids."""
    machine = MemoryMachine()
    try:
        for each in lambda _: machine.begin(date(2026, 1, 1), False), step, lambda _: machine.undo(0):
            each(machine)
            machine.the_memory_agrees_with_the_model()
            machine.every_entry_keeps_its_id_and_is_found_by_it()
    finally:
        machine.teardown()
