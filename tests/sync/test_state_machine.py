"""A hub and its replicas do things at random, from a seed, over a line that fails. Then all must agree.

Each fact is a word of its own, so that it can be followed wherever it goes.
"""

import os
import random
import re
import shutil
from collections import Counter
from contextlib import suppress

import pytest

from memfabric.errors import MemFabricError
from memfabric.sync.protocol import SyncFailed
from tests.store.interruptions import before_each_write
from tests.sync.network import Node, Replica

SEEDS = range(*map(int, os.environ.get("SYNC_SEEDS", "0:6").split(":")))
NAMES = ("cats", "dogs", "home", "trip", "food", "cars")
FACT = re.compile(r"fact\d+x")


class Killed(BaseException):
    pass


class Machine:
    def __init__(self, folder, seed):
        self.folder, self.dice = folder, random.Random(seed)
        self.hub = Node(folder / "hub")
        self.hub.put("work/start.md", "# Start\n")
        self.replicas = [
            Replica(folder / "owner", self.hub, is_owner=True),
            Replica(folder / "ahead", self.hub, now="2027-03-02T12:00Z"),
            Replica(folder / "confined", self.hub, now="2025-03-02T12:00Z", spaces=["work"]),
        ]
        for replica in self.replicas:
            replica.sync()
        self.told, self.purged = set(), set()
        self.retired = Counter()  # How often each fact was forgotten or corrected, on any side.
        self.corrected_from = {}
        # Where the design promises less. Each addition says why.
        self.may_return, self.may_be_lost = set(), set()
        self.unsettled = []  # Replicas that have not finished a round since the hub was restored.
        self.undoable, self.backup, self.log = {}, None, []

    def step(self):
        weights = {"remember": 8, "correct": 3, "forget": 3, "supersede": 1, "rename": 2, "merge": 2, "delete": 0.5}
        weights |= {"undo": 1.5, "edit_by_hand": 2, "purge": 0.7, "sync": 5, "sync_badly": 6, "be_killed": 4}
        weights |= {"back_up": 0.4, "restore": 0.2, "copy": 0.2}
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        node = self.dice.choice(self.replicas if action in ("sync", "sync_badly", "be_killed", "copy") else self.nodes)
        self.log.append(f"{node.folder.name} {action}")
        with suppress(SyncFailed if "sync" in action or action == "be_killed" else MemFabricError):
            getattr(self, action)(node)
        if self.unsettled:  # A round with a restored hub deletes nothing.
            self.may_return |= self.told

    @property
    def nodes(self):
        return [self.hub, *self.replicas]

    def new_fact(self):
        return f"fact{len(self.log)}x"

    def any_name(self, node, like=None):
        is_confined = "spaces" in getattr(node, "grant", ())
        at_work = like.startswith("work/") if like else is_confined or self.dice.random() < 0.3
        self.log[-1] += f" {(name := 'work/' * at_work + self.dice.choice(NAMES))}"
        return name

    def any_file(self, node, like=None):
        names = [path[:-3] for path in sorted(node.files()) if not like or ("/" in path) == ("/" in like)]
        self.log[-1] += f" {(name := self.dice.choice(names or ['work/none']))}"
        return name

    def any_fact(self, node):
        file = node.read(name := self.any_file(node), exact=True)
        if not (entries := [entry for entry in file.entries if FACT.search(entry.text)]):
            raise MemFabricError
        self.log[-1] += f" {(fact := FACT.search(self.dice.choice(entries).text)[0])}"
        return name, fact

    def remember(self, node):
        change = node.remember(self.any_name(node), f"{(fact := self.new_fact())}.").change
        self.told.add(fact)
        self.undoable[node] = change, lambda: self.retired.update([fact])

    def correct(self, node):
        name, old = self.any_fact(node)
        node.edit(name, old, f"{(fact := self.new_fact())}.")
        self.told.add(fact)
        self.retired[old] += 1
        self.corrected_from[fact] = old

    def forget(self, node):
        name, fact = self.any_fact(node)
        change = node.edit(name, fact).change
        self.retired[fact] += 1
        self.undoable[node] = change, lambda: self.may_return.add(fact)

    def supersede(self, node):
        name, old = self.any_fact(node)
        node.remember(name, f"{(fact := self.new_fact())}.", replaces=f"{old}.")
        self.told.add(fact)
        self.may_return.add(old)  # Beside another side's correction of it.
        self.retired[old] += 0

    def rename(self, node):
        self.undoable[node] = node.rename(name := self.any_file(node), self.any_name(node, name)).change, lambda: None

    def merge(self, node):
        source = self.any_file(node)
        change = node.merge(source, target := self.any_file(node, source)).change
        facts = FACT.findall(node.read(target).text)
        # Parting the files again moves entries, and one that was moved is not the one that another side forgot.
        self.undoable[node] = change, lambda: self.may_return.update(facts)

    def delete(self, node):
        facts = FACT.findall(node.read(name := self.any_file(node)).text)
        node.delete(name)
        self.retired.update(facts)

    def undo(self, node):
        change, then = self.undoable.pop(node, (None, None))
        if change:
            before = facts_of(node)
            node.undo(change)
            self.retired.update(before - facts_of(node))
            self.may_return |= facts_of(node) - before
            then()

    def edit_by_hand(self, node):
        path, fact = f"{self.any_name(node)}.md", self.new_fact()
        text = node.files().get(path, "")
        node.put(path, f"{text}\n## undated\n{fact}.\n" if text else f"{fact}.\n")
        self.told.add(fact)

    def purge(self, node):
        node = node if getattr(node, "is_owner", False) else self.hub
        _, fact = self.any_fact(node)
        if fact not in self.may_return:
            node.purge_text(fact)
            self.purged.add(fact)
            self.retired[fact] += 1
            self.backup = None

    def sync(self, replica):
        replica.sync()
        self.unsettled = [each for each in self.unsettled if each is not replica]

    def sync_badly(self, replica):
        """The line goes dead at some request, before or after the hub gets it. Any request may come twice."""
        left = self.dice.randrange(5)

        def line(deliver, action, request):
            nonlocal left
            if (left := left - 1) < 0:
                if self.dice.random() < 0.7:
                    deliver(action, request)
                raise SyncFailed("The line is dead.")
            if self.dice.random() < 0.3:
                deliver(action, request)
            return deliver(action, request)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(replica, "line", line)
            self.sync(replica)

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

    def back_up(self, _):
        self.backup = self.folder / f"backup{len(self.log)}"
        self.hub.close()
        shutil.copytree(self.hub.folder, self.backup)

    def restore(self, _):
        if self.backup and not any(self.purged & facts_of(node) for node in self.nodes):
            self.hub.close()
            shutil.rmtree(self.hub.folder)
            shutil.copytree(self.backup, self.hub.folder)
            self.hub.restart()
            self.may_be_lost |= self.told - set().union(*map(facts_of, self.nodes))  # Only the lost hub had them.
            self.unsettled = list(self.replicas)
            self.undoable.pop(self.hub, None)

    def copy(self, replica):
        replica.close()
        shutil.copytree(replica.folder, folder := self.folder / f"copy{len(self.log)}")
        self.replicas.append(Replica(folder, self.hub, is_owner=replica.is_owner, **replica.grant))
        self.unsettled += self.replicas[-1:] * (replica in self.unsettled)
        self.may_return |= facts_of(replica) - facts_of(self.hub)  # Both will send them, each in its own time.

    def check(self):
        for replica in self.replicas * 3:
            if replica.sync().waiting:  # For the owner, who has no purged text left to look for.
                assert not replica.sync(release=True).waiting
        files, changes = self.hub.files(), [node.changes(limit=1) for node in self.nodes]
        for replica in self.replicas:
            is_confined = "spaces" in replica.grant
            assert replica.files() == {p: text for p, text in files.items() if p.startswith("work/") or not is_confined}
            assert not replica.sync().moved
        assert changes == [node.changes(limit=1) for node in self.nodes]

        present = facts_of(self.hub)
        kept = {fact for fact in self.told if not self.retired[fact] and not self.lost_to_a_purge(fact)}
        assert not kept - self.may_be_lost - present
        assert not {fact for fact in present if self.retired[fact]} - self.may_return
        assert not [
            (node.folder.name, fact, node.traces(fact))
            for node in self.nodes
            for fact in self.purged
            if node.traces(fact)
        ]

    def lost_to_a_purge(self, fact):
        """In a purged file, a correction gives way to what the purging side did to the same entry."""
        while self.purged and (fact := self.corrected_from.get(fact)):
            if self.retired[fact] > 1 or fact in self.may_return:
                return True
        return False


def facts_of(node):
    return set(FACT.findall("".join(node.files().values())))


@pytest.mark.parametrize("seed", SEEDS)
def test_once_all_have_synced_they_agree_and_nothing_is_lost_or_back(tmp_path, seed):
    machine = Machine(tmp_path, seed)
    try:
        for _ in range(120):
            machine.step()
        machine.check()
    finally:
        print(*(f"{number} {line}" for number, line in enumerate(machine.log, 1)), sep="\n")
        for node in machine.nodes:
            node.close()
