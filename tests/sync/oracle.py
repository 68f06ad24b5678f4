"""What must be true of a hub and its replicas at the end, worked out from what was done on each of them.

Each fact is a word of its own, such as `fact12x`, so it can be followed wherever it goes, and no two wordings share a
word. A family is a fact with the corrections that descend from it.
"""

import re
from collections import Counter, defaultdict

FACT = re.compile(r"fact\d+x")
PARENT = re.compile(r"^- (person\d+p)", re.M)
HEADING = re.compile(r"# (?:Part \d+|Chapter \d+|New)")  # These are typed by hand.


def facts_in(files):
    return set(FACT.findall("".join(files.values())))


def marked_in(files):
    """Return the facts that are marked as a conflict."""
    marked = re.findall(r"^## \d.*\(conflict.*\n.*|^ *- .*\(conflict.*", "\n".join(files.values()), re.M)
    return set(FACT.findall("\n".join(marked)))


class Oracle:
    def __init__(self):
        self.told, self.removed, self.purged = set(), set(), set()
        self.once_purged = set()  # A replica had followed the purge of these facts when the hub was restored.
        self.family, self.subject = {}, {}
        self.without_id = set()  # Families that began as text without an id.
        self.released = set()  # The owner has looked at this text without an id, and has chosen to send it.
        self.was_marked = set()  # These facts have been marked as a conflict on some side.
        self.lines = set()  # Families that are lines of a note, for which nothing is recorded.
        self.changed_by = defaultdict(set)  # The sides that have changed each family or list item.
        # `_excuses` says what may become of the facts in these.
        self.may_be_lost, self.removed_on_lost_hub, self.undone, self.left_by_purge = set(), set(), set(), set()
        self.chosen, self.rejected = set(), set()  # A side has settled a conflict by keeping or removing these.
        self.revived_by_restore = set()  # These facts had been removed when a backup put them on the hub again.
        self.deleted_parents = set()  # What another side adds under one of these list items has none to stand under.
        self.without_base = set()  # These facts were merged with no version that both sides are known to have had.

    def tell(self, subject, *, family=None):
        """Return a new fact. Its subject is its folder, with its date or the list item that it stands under."""
        fact = f"fact{len(self.told) + 1}x"
        self.told.add(fact)
        self.family[fact], self.subject[fact] = family or fact, subject
        return fact

    def correct(self, side, facts):
        self.remove(side, facts)
        return self.tell(self.subject[facts[0]], family=self.family[facts[0]])

    def touch(self, side, facts):
        for fact in facts:
            self.changed_by[self._unit(fact)].add(side)

    def _unit(self, fact):
        """A line that is deleted beside one that is added reads as a changed line, so a list item is one unit."""
        return self.subject[fact] if self.family[fact] in self.lines else self.family[fact]

    def remove(self, side, facts):
        self.touch(side, facts)
        self.removed.update(facts)

    def bring_back(self, side, facts):
        self.touch(side, facts)
        self.removed -= facts
        self.undone |= facts

    def settle(self, marked, files):
        """Note what an edit has done with the facts that were marked as a conflict before it."""
        self.chosen |= (marked & facts_in(files)) - marked_in(files)
        self.rejected |= marked - facts_in(files)

    def release(self, facts):
        self.released |= {fact for fact in facts if self.family[fact] in self.without_id} - self.purged

    def relatives(self, facts):
        families = {self.family[fact] for fact in facts}
        return {fact for fact in self.told if self.family[fact] in families}

    def faults(self, files):
        """Return what is wrong with these files, by kind, and the facts that needed each excuse."""
        counts = Counter(FACT.findall("".join(files.values())))
        faults = {
            "lost": self.told - self.removed - counts.keys(),
            "back": self.removed & counts.keys(),
            "doubled": {fact for fact, count in counts.items() if count > 1},
            "misplaced": {fact for fact, subject in subjects(files) if self._is_misplaced(fact, subject)},
        }
        excused = {}
        for kind, excuse, facts in self._excuses(marked_in(files)):
            excused[f"{kind}: {excuse}"] = faults[kind] & facts
            faults[kind] -= facts
        return faults, {excuse: sorted(facts) for excuse, facts in excused.items() if facts}

    def _excuses(self, in_conflict):
        """Yield the cases in which the design promises less: a kind of fault, why, and the facts."""
        yield "lost", "only the lost hub had it", self.may_be_lost
        yield "lost", "a purge wins over a correction", self.relatives(self.purged | self.once_purged)
        contested = {fact for fact in self.without_base if len(self.changed_by[self.family[fact]]) > 1}
        yield "lost", "with no base, a forgetting wins over a correction", contested
        yield "back", "only the lost hub knew of the removal", self.removed_on_lost_hub
        undone = {fact for fact in self.relatives(self.undone) if len(self.changed_by[self._unit(fact)]) > 1}
        yield "lost", "one side undid a removal, and another changed it", undone & self.undone
        yield "back", "one side undid a removal, and another changed it", undone
        yield "back", "two sides settled a conflict differently", self.chosen & self.rejected
        reopened = self.relatives(self.chosen & self.removed) & in_conflict
        yield "back", "one side chose a wording that another forgot, so it is a conflict again", reopened
        yield "back", "what a purge leaves wins over a correction", self.left_by_purge
        yield "back", "with no base, both wordings stay", self.without_base & self.was_marked
        lines = {fact for fact in self.without_base if self.family[fact] in self.lines}
        yield "back", "with no base, a removed line looks new", lines
        yield "back", "the owner released it", self.released
        yield "doubled", "with no base, a moved line looks new", lines
        cut = self.relatives(self.once_purged - self.purged) & self.without_base & self.was_marked
        yield "doubled", "a restored hub has lost a purge, so the cut and the whole wording both stay", cut
        yield "doubled", "the owner released it", self.released

    def _is_misplaced(self, fact, subject):
        return subject != self.subject[fact] and self.subject[fact] not in self.deleted_parents

    def needless_conflicts(self, files):
        """Return the facts that are marked as a conflict, though only one side has ever changed them."""
        return {fact for fact in marked_in(files) - self.without_base if len(self.changed_by[self._unit(fact)]) < 2}

    def explains_holding(self, ours, theirs):
        """Return whether the two sides differ in what a purge may hold back: text without an id, or that it has cut."""
        our_headings, their_headings = (set(HEADING.findall("".join(files.values()))) for files in (ours, theirs))
        differing = facts_in(ours) ^ facts_in(theirs)
        # A correction that outlived a forgetting may be of an entry that the other side cut first.
        is_cut = not differing.isdisjoint(self.relatives(self.left_by_purge) | marked_in(ours))
        is_without_id = any(self.family[fact] in self.without_id for fact in differing)
        return our_headings != their_headings or is_cut or is_without_id


def subjects(files):
    for path, text in files.items():
        folder, date, parent = path.rpartition("/")[0], None, None
        for line in text.splitlines():
            if heading := re.match(r"## (\d{4}-\d\d-\d\d)", line):
                date = heading[1]
            elif item := PARENT.match(line):
                parent = item[1]
            for fact in FACT.findall(line):
                yield fact, (folder, parent if line.startswith("  - ") else date)
