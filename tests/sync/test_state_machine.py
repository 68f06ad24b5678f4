"""A hub and its replicas do things at random, from a seed, over a line that fails. Then all must agree.

Odd seeds start from entries without ids, as a memory from an earlier release has them. Every third seed also has
the hub restored from a backup, and replicas that lose their state.
`SYNC_SEEDS=0:200 pytest tests/sync/test_state_machine.py -s` runs more seeds, and prints the figures of each.
"""

import os
import random
import re
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from memfabric.errors import MemFabricError
from memfabric.sync.protocol import SyncFailed
from tests.store.interruptions import before_each_write
from tests.sync.network import Node, Replica
from tests.sync.oracle import FACT, PARENT, Oracle, facts_in, marked_in

SEEDS = range(*map(int, os.environ.get("SYNC_SEEDS", "2:6").split(":")))
STEPS = 100
NAMES = ("cats", "dogs", "home", "trip", "notes")
WRITES = {
    "remember": 6,
    "correct": 4,
    "forget": 3,
    "supersede": 2,
    "move": 3,
    "rename": 1,
    "merge": 1.5,
    "delete": 0.3,
    "undo": 1.5,
    "purge": 1,
    "add_line": 3,
    "change_line": 2,
    "delete_line": 2,
    "restructure": 2,
    "move_by_hand": 1,
}
ROUNDS = {"sync": 5, "sync_while_writing": 5, "sync_badly": 4, "be_killed": 3, "rejoin": 0.4, "copy": 0.2}
ACCIDENTS = {"back_up": 0.8, "restore": 0.5, "lose_state": 0.3}


class Killed(BaseException):
    pass


class NothingToChoose(Exception):
    pass


class Machine:
    def __init__(self, folder, seed):
        self.folder, self.dice, self.oracle = folder, random.Random(seed), Oracle()
        self.log, self.undoable, self.backup = [], {}, None
        self.has_held = defaultdict(set)  # By node, every fact that it has had.
        self.erased_on_hub, self.needless_conflicts = set(), set()
        self.starting_over = set()  # Replicas that have lost what they agreed with the hub, until their next round.
        self.holding_with_cause = set()  # A file waits for its owner, also once the text that held it has gone.
        self.has_accidents = seed % 3 == 2
        self.weights = WRITES | ROUNDS | (ACCIDENTS if self.has_accidents else {})
        self.hub = Node(folder / "hub")
        self.fill(with_ids=seed % 2 == 0)
        self.replicas = [
            Replica(folder / "owner", self.hub, is_owner=True),
            Replica(folder / "ahead", self.hub, now="2027-03-02T12:00Z"),
            Replica(folder / "confined", self.hub, spaces=["work"]),
        ]
        for replica in self.replicas:
            replica.sync()

    def fill(self, *, with_ids):
        self.hub.create_folder("work")
        for name in "cats", "dogs", "work/cats", "work/home":
            if with_ids:
                for _ in range(3):
                    self.remember(self.hub, name)
            else:
                entries = [self.new_text(name, "2026-03-02") for _ in range(3)]
                self.oracle.without_id.update(FACT.findall(" ".join(entries)))
                self.hub.put(f"{name}.md", "# Old\n" + "".join(f"\n## 2026-03-02\n{text}\n" for text in entries))
        for name in "notes", "work/notes":
            parents = [f"person{number}p" for number in range(3)]
            lines = (f"- {parent}\n{self.new_line(name, parent)}{self.new_line(name, parent)}" for parent in parents)
            self.hub.put(f"{name}.md", "# Notes\n\n" + "".join(lines))

    @property
    def nodes(self):
        return [self.hub, *self.replicas]

    def step(self, weights=None, nodes=None):
        weights = weights or self.weights
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        node = self.dice.choice(nodes or (self.replicas if action in ROUNDS else self.nodes))
        self.log.append(f"{node.folder.name} {action}")
        marked = marked_in(node.files())
        with suppress(SyncFailed if action in ROUNDS else MemFabricError, NothingToChoose):
            getattr(self, action)(node)
        if action in WRITES:
            self.oracle.settle(marked, node.files())
        self.observe()

    def observe(self):
        oracle = self.oracle
        for node in self.nodes:
            self.has_held[node] |= facts_in(files := node.files())
            oracle.was_marked |= marked_in(files)
        for replica in self.starting_over:
            differing = (text for _, text in replica.files().items() ^ self.hub.files().items())
            oracle.without_base.update(FACT.findall("".join(differing)))
        self.needless_conflicts |= oracle.needless_conflicts(self.hub.files())
        self.erased_on_hub |= oracle.purged & self.has_held[self.hub] - facts_in(self.hub.files())

    # Choices

    def choose(self, options):
        if not options:
            raise NothingToChoose
        self.log[-1] += f" {(choice := self.dice.choice(options))}"
        return choice

    def any_name(self, node, like=None):
        at_work = like.startswith("work/") if like else node.is_confined or self.dice.random() < 0.3
        return self.choose([f"work/{name}" if at_work else name for name in NAMES])

    def any_file(self, node, like=None):
        return self.choose([path[:-3] for path in sorted(node.files()) if not like or ("/" in path) == ("/" in like)])

    def any_entry(self, node):
        """Return a file's name, and the facts of one of its dated entries."""
        name = self.any_file(node)
        entries = [FACT.findall(entry.text) for entry in node.read(name, exact=True).entries if entry.date]
        return name, self.choose([facts for facts in entries if facts])

    def any_line(self, node, pattern):
        """Return a file's path, its text, and one of its lines."""
        files = node.files()
        path = self.choose([path for path in sorted(files) if re.search(pattern, files[path], re.M)])
        return path, files[path], self.choose(re.findall(pattern, files[path], re.M))

    def new_text(self, name, date):
        """Return what a new entry says. Some hold two facts, so that a purge can cut one of them."""
        facts = [self.oracle.tell((name.rpartition("/")[0], date))]
        if self.dice.random() < 0.3:
            facts.append(self.oracle.tell(self.oracle.subject[facts[0]], family=facts[0]))
        return " ".join(facts) + "."

    def new_line(self, name, parent):
        fact = self.oracle.tell((name.rpartition("/")[0], parent))
        self.oracle.without_id.add(fact)
        self.oracle.lines.add(fact)
        return f"  - {fact}\n"

    # What tools do

    def remember(self, node, name=None, **options):
        name = name or self.any_name(node)
        text = self.new_text(name, node.view.now().date().isoformat())
        try:
            self.undoable[node] = node.remember(name, text, **options).change
        except MemFabricError:
            self.oracle.removed.update(FACT.findall(text))

    def correct(self, node):
        name, facts = self.any_entry(node)
        self.undoable[node] = node.edit(name, facts[0], f"{self.oracle.correct(node, facts)}.").change

    def forget(self, node):
        name, facts = self.any_entry(node)
        self.undoable[node] = node.edit(name, facts[0]).change
        self.oracle.remove(node, facts)

    def supersede(self, node):
        name, facts = self.any_entry(node)
        before = set(self.oracle.told)
        self.remember(node, name, replaces=" ".join(facts))
        self.oracle.touch(node, facts)
        for fact in self.oracle.told - before:  # Two successors of one entry are a conflict.
            self.oracle.changed_by[self.oracle.family[fact]] = self.oracle.changed_by[self.oracle.family[facts[0]]]

    def move(self, node):
        name, facts = self.any_entry(node)
        self.undoable[node] = node.move(name, facts[0], self.any_name(node, name)).change

    def rename(self, node):
        self.undoable[node] = node.rename(name := self.any_file(node), self.any_name(node, name)).change

    def merge(self, node):
        self.undoable[node] = node.merge(name := self.any_file(node), self.any_file(node, name)).change

    def delete(self, node):
        text = node.files()[f"{(name := self.any_file(node))}.md"]
        node.delete(name)
        self.oracle.remove(node, FACT.findall(text))
        self.oracle.deleted_parents.update((name.rpartition("/")[0], parent) for parent in PARENT.findall(text))

    def undo(self, node):
        before = facts_in(node.files())
        node.undo(self.choose([self.undoable.pop(node)] if self.undoable.get(node) else []))
        after = facts_in(node.files())
        self.oracle.remove(node, before - after)
        self.oracle.bring_back(node, after - before)
        if node is self.hub:  # It had only removed these, and has yet to hear of their purge.
            self.erased_on_hub -= after - before

    def purge(self, node):
        node = node if node.is_owner else self.hub
        fact = self.choose(sorted(facts_in(node.files())))
        before = facts_in(node.files())
        node.purge_text(fact, entries=self.oracle.family[fact] not in self.oracle.lines and self.dice.random() < 0.6)
        after = facts_in(node.files())
        family = self.oracle.relatives([fact])
        assert before - after <= family, "A purge took something else."
        self.oracle.purged.add(fact)
        self.oracle.remove(node, before - after)
        self.oracle.left_by_purge |= family & after
        for excused in self.oracle.left_by_purge, self.oracle.undone, self.oracle.removed_on_lost_hub:
            excused.discard(fact)

    # What people do in an editor

    def add_line(self, node):
        path, text, item = self.any_line(node, r"^- person\d+p\n(?:  - .*\n)*")
        parent = PARENT.match(item)[1]
        if self.dice.random() < 0.3:
            folder, neighbour, parent = path.rpartition("/")[0], parent, f"person{len(self.log) + 10}p"
            self.oracle.changed_by[folder, parent] = self.oracle.changed_by[folder, neighbour]
            addition = f"- {parent}\n{self.new_line(path, parent)}"
        else:
            addition = self.new_line(path, parent)
        end = re.search(rf"^{re.escape(item)}(?!  - )", text, re.M).end()  # A longer item may start the same way.
        node.put(path, text[:end] + addition + text[end:])
        self.oracle.touch(node, FACT.findall(addition))

    def change_line(self, node):
        path, text, line = self.any_line(node, r"^  - fact.*\n")
        corrected = text.replace(line, f"  - {self.oracle.correct(node, FACT.findall(line))}\n", 1)
        node.put(path, corrected.replace(line, ""))  # A merge with no base may have left two copies.

    def delete_line(self, node):
        path, text, line = self.any_line(node, r"^  - fact.*\n")
        node.put(path, text.replace(line, ""))
        self.oracle.remove(node, FACT.findall(line))

    def restructure(self, node):
        path, text, line = self.any_line(node, r"^- person.*\n")
        above = self.dice.choice(["\n", f"\n## Part {len(self.log)}\n", f"\n# Chapter {len(self.log)}\n\n"])
        node.put(path, text.replace(line, above + line, 1))

    def move_by_hand(self, node):
        path, text, entry = self.any_line(node, r"^## \d{4}-.*\nfact.*\n")
        node.put(path, text.replace(entry, ""))
        target = f"{self.any_name(node, path)}.md"
        node.put(target, f"{node.files().get(target, '# New')}\n\n{entry}")
        node.list()  # A running server notices both edits together. Taken apart, they are a forgetting and its undo.

    # Rounds

    def sync(self, replica):
        erased = self.erased_on_hub - facts_in(self.hub.files())
        if not replica.sync(allow_deletions=True).waiting:
            self.starting_over.discard(replica)
            self.holding_with_cause.discard(replica)
        elif self.explains_holding(replica):
            self.holding_with_cause.add(replica)
        back = erased & self.erased_on_hub & self.oracle.purged & facts_in(self.hub.files())
        assert not back, "A round brought purged text to the hub."

    def explains_holding(self, replica):
        return (self.oracle.purged or self.backup) and self.oracle.explains_holding(replica.files(), self.hub.files())

    def sync_over(self, replica, line):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(replica, "line", line)
            self.sync(replica)

    def sync_while_writing(self, replica):
        """Either side may be written to between any two requests."""

        def line(deliver, action, request):
            if self.dice.random() < 0.3:
                self.step(WRITES, [self.hub, replica])
            reply = deliver(action, request)
            if self.dice.random() < 0.3:
                self.step(WRITES, [self.hub, replica])
            return reply

        self.sync_over(replica, line)

    def sync_badly(self, replica):
        """The line goes dead at some request, before or after the hub gets it. Any request may come twice."""
        left = self.dice.randrange(6)

        def line(deliver, action, request):
            nonlocal left
            if (left := left - 1) < 0:
                if self.dice.random() < 0.7:
                    deliver(action, request)
                raise SyncFailed("The line is dead.")
            if self.dice.random() < 0.3:
                deliver(action, request)
            return deliver(action, request)

        self.sync_over(replica, line)

    def be_killed(self, replica):
        """From some write on, on the replica or on the hub, no write happens. Then both start anew."""
        left = self.dice.randrange(45)

        def write(kind):
            nonlocal left
            if (left := left - 1) < 0:
                raise Killed

        with suppress(Killed), pytest.MonkeyPatch.context() as patch:
            before_each_write(write, patch.setattr)
            self.sync(replica)
        for node in replica, self.hub:
            node.restart()
            node.list()

    def rejoin(self, replica):
        replica.service.stop()

    # Accidents

    def lose_state(self, _):
        replica = self.dice.choice(self.replicas)
        replica.lose_state()
        self.starting_over.add(replica)

    def copy(self, replica):
        if replica.sync(allow_deletions=True).waiting:  # What two replicas have yet to send is each one's own addition.
            raise NothingToChoose
        replica.back_up(folder := self.folder / f"copy{len(self.log)}")
        self.replicas.append(Replica(folder, self.hub, is_owner=replica.is_owner, **replica.grant))
        if replica in self.starting_over:
            self.starting_over.add(self.replicas[-1])

    def back_up(self, _):
        self.backup = self.folder / f"backup{len(self.log)}"
        self.hub.back_up(self.backup)

    def restore(self, _):
        backup, oracle = self.choose([self.backup] if self.backup else []), self.oracle
        self.hub.restore_from(backup)
        # What only the lost hub knew is lost with it: facts, removals and purges.
        held = set().union(*(facts_in(node.files()) for node in self.nodes))
        known_gone = set().union(*(self.has_held[each] - facts_in(each.files()) for each in self.replicas))
        oracle.may_be_lost |= oracle.told - held
        # It now counts as another side.
        oracle.touch("the lost hub", oracle.undone | (revived := oracle.removed & facts_in(self.hub.files())))
        oracle.revived_by_restore |= revived
        oracle.removed_on_lost_hub |= oracle.removed - known_gone
        # A purge that only a token's replica remembers is not final on the hub, but still wins over a correction.
        oracle.once_purged |= {
            fact for fact in oracle.purged if any(self.has_erased(each, fact) for each in self.replicas)
        }
        owners = [each for each in self.replicas if each.is_owner]
        oracle.purged = {fact for fact in oracle.purged if any(self.has_erased(each, fact) for each in owners)}
        self.erased_on_hub.clear()
        self.has_held[self.hub].clear()
        self.starting_over.update(self.replicas)
        self.undoable.pop(self.hub, None)

    def has_erased(self, node, fact):
        return fact in self.has_held[node] and not node.traces(fact)

    # The end

    def settle(self):
        """Sync until all agree, and release what waits as its owner would. Return the count of each kind of wait."""
        held = Counter()
        for replica in self.replicas * 3:
            if waiting := replica.sync(allow_deletions=True).waiting:
                held["held"] += len(waiting)
                if not (replica in self.holding_with_cause or self.explains_holding(replica)):
                    held["held needlessly"] += len(waiting)
                texts = (node.files().get(each.path, "") for each in waiting for node in (replica, self.hub))
                self.oracle.release(FACT.findall("".join(texts)))
                for node in replica, self.hub:
                    for fact in sorted(self.oracle.purged & facts_in(node.files())):
                        node.purge_text(fact)
                assert not replica.sync(release=True, allow_deletions=True).waiting
                self.holding_with_cause.discard(replica)
            self.observe()
        return held

    def check(self):
        held = self.settle()
        files, changes = self.hub.files(), [node.changes(limit=1) for node in self.nodes]
        for replica in self.replicas:
            seen = {path: text for path, text in files.items() if path.startswith("work/") or not replica.is_confined}
            assert replica.files() == seen
            assert not replica.sync().moved
        assert changes == [node.changes(limit=1) for node in self.nodes]

        faults, excused = self.oracle.faults(files)
        faults["traces"] = {fact for fact in self.oracle.purged if self.hub.traces(fact)}
        # No phrase is sent. So a restored hub cannot say in which file's past a replica has a line that it removed.
        traceable = self.oracle.purged - (self.oracle.revived_by_restore & self.oracle.relatives(self.oracle.lines))
        faults["traces"] |= {fact for fact in traceable if any(each.traces(fact) for each in self.replicas)}
        needless = {"needless conflicts": len(self.needless_conflicts)}
        figures = {
            "facts": len(self.oracle.told),
            "removed": len(self.oracle.removed),
            "purged": len(self.oracle.purged),
        }
        print("FIGURES", figures | {kind: len(facts) for kind, facts in faults.items()} | held | needless)
        print("EXCUSED", excused)
        found = {kind: sorted(facts) for kind, facts in faults.items() if facts}
        assert not found, found
        # With no base, a purge holds back more. The small allowances keep holding everything from passing.
        assert len(self.needless_conflicts) <= 2 and held["held needlessly"] <= (6 if self.has_accidents else 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_once_all_have_synced_they_agree_and_nothing_is_lost_back_or_doubled(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("memfabric.markdown.ids.urandom", random.Random(seed).randbytes)
    monkeypatch.setattr("memfabric.store.placing.SAVE_SECONDS", 0)  # No editor here is ever halfway through a save.
    machine = Machine(tmp_path, seed)
    try:
        for _ in range(STEPS):
            machine.step()
        machine.check()
    except BaseException:
        print(*(f"{number} {line}" for number, line in enumerate(machine.log, 1)), sep="\n")
        raise
    finally:
        for node in machine.nodes:
            node.close()
