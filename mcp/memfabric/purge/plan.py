"""Finding all that a purge covers, in today's files and in history, before anything is changed.

A plan tries its redaction on every version of the files that may hold the text, and notes each cut. What becomes of the
files, the records and the marks follows from those cuts.

An entry with a random id is found by that id in every version of every file. Other text has nothing by which its
earlier wordings could be known, so a file from which such text goes whole loses all of its past.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import identity, ids
from memfabric.markdown.document import Entry
from memfabric.markdown.parts import sections
from memfabric.purge import history
from memfabric.purge.redaction import ANY_ID, Part, Redaction, Wording, entries_in
from memfabric.purge.results import Match
from memfabric.store.history import entries, ledger, renames
from memfabric.store.history.renames import Stretch
from memfabric.view.view import View

_MOST_REPEATS = 20  # Identical entries of one file have numbered handles.


class _Cut(NamedTuple):
    """A header, a title or a wording of an entry that loses text."""

    path: str
    is_current: bool
    wording: Wording | None
    loses_an_item: bool
    goes_whole: bool


class Plan:
    """Give a plan its targets with the `add_` methods, and then call `complete`."""

    def __init__(self, view: View, db: Connection, redaction: Redaction) -> None:
        self._view, self._db = view, db
        self.redaction = redaction
        self.matches: list[Match] = []
        self.erased_files: dict[str, str] = {}  # Each path maps to the last text that the file had.
        self.erased_pasts: set[Stretch] = set()  # The pasts of the erased files, also under their earlier names.
        self.dropped_pasts: set[Stretch] = set()  # The pasts that other files lose.
        self._homes: dict[str, str] = {}  # Each of the redaction's ids maps to a file that has had it.
        self._searched = history.holders(db, redaction.phrase.may_reach_into) if redaction.phrase else set()
        self._cuts: list[_Cut] = []
        self._staying: set[Wording] = set()  # These entries of the searched files stay, whole or in part.
        self._wordings_today = cache(lambda path: list(map(Wording.of, entries_in(self.text_today(path)))))
        self._naming = cache(partial(history.naming, db))
        self._lines_today = cache(lambda path: lines_of(self.text_today(path)))

    def text_today(self, path: str) -> str:
        """Return a file's text. An ignored file is not touched, so all of it counts as past."""
        return (self._view.access.sees(path) and ledger.copy_of(self._db, path)) or ""

    def ids_ever_in(self, stretch: Stretch) -> set[str]:
        """Return the id or the handle of every entry that a file has had."""
        return _ids_in(section for section, _ in self._sections(stretch))

    # Targets

    def add_wordings(self, path: str, entry_id: str) -> None:
        """Take every wording that an entry of this file has had, except for today's."""
        self.redaction.ids.add(entry_id)
        self._homes.setdefault(entry_id, path)
        self._searched.add(path)

    def add_entry(self, path: str, entry: Entry) -> None:
        """Take an entry out of today's file."""
        alone = entries_in(self.text_today(path)[entry.start : entry.end])
        self.redaction.chosen.update((path, Wording.of(each)) for each in alone)

    def add_past(self, path: str) -> None:
        """Take all the past of a file, also under its earlier names."""
        self.dropped_pasts.update(renames.past_of(self._db, [path]))

    def add_file(self, path: str) -> None:
        """Take a file, its past, and the wordings that its entries had in other files."""
        self.erased_files[path] = history.last_text(self._db, path)
        self.erased_pasts.update(renames.past_of(self._db, [path]))
        written = ids.written_in(self.erased_files[path])
        holders = entries.holders(self._db, written)
        for each in written:
            if holders.get(each, path) == path:
                self.add_wordings(path, each)

    # The search

    def complete(self, *, history_only: bool = False) -> None:
        """Search until no more entries turn up. With `history_only`, none of them leaves today's files."""
        for with_past in False, True:  # Today's files are quick to search, and seldom leave history anything to add.
            reach = None
            while reach != self._reach():
                reach = self._reach()
                for path, wording, must_leave in self.search(with_past=with_past):
                    self.add_wordings(path, wording.id)
                    if must_leave and not history_only:
                        self.redaction.chosen.add((path, wording))
                for path in self._untraceable():  # No id is written in the file that such text was moved from.
                    self._searched |= history.sources(self._db, path)
        for path in self._untraceable():
            self.add_past(path)
        self._replace_derived_ids()

    def search(self, *, with_past: bool = True) -> set[tuple[str, Wording, bool]]:
        """Note all that the redaction cuts, and return the entries that should lose their earlier wordings too.

        Each comes with its file, and with whether it should also leave that file as it is today.
        """
        redaction = self.redaction
        self._searched |= self._naming(frozenset(redaction.ids))
        paths = sorted(self._searched.difference(self.erased_files))
        today = {(path, wording) for path in paths for wording in self._wordings_today(path)}
        self._staying = {wording for _, wording in today - redaction.chosen}
        redaction.kept = {wording for wording in self._staying if wording.id in redaction.ids}
        redaction.has_handles = any(map(ids.is_derived, redaction.ids))
        self._cuts, self.matches = [], []
        gone, further = self._gone_ids(), set()
        for path, part, is_current in self._parts(paths, with_past):
            if part.cuts:
                self._note_cut(path, part, is_current)
            if entry := part.entry:
                # An entry that was made from one that goes is taken with it, and so is its rival in a conflict.
                is_rival = entry.rival in gone and ids.is_derived(entry.id) and not redaction.phrase
                must_leave = entry.source in gone or is_rival or (redaction.phrase and not part.left)
                if must_leave or (redaction.phrase and _loses_an_item(part)):
                    wording = Wording.of(entry) if is_current else Wording(entry.id, None, "")
                    further.add((path, wording, bool(must_leave and is_current)))
        return further

    def _reach(self) -> tuple[int, ...]:
        return len(self._searched), len(self.redaction.ids), len(self.redaction.chosen)

    def _parts(self, paths: list[str], with_past: bool) -> Iterator[tuple[str, Part, bool]]:
        for path in paths:
            for section, is_current in self._sections(Stretch(path), with_past=with_past):
                yield from ((path, part, is_current) for part in self.redaction.parts_of(section, path))

    def _sections(self, stretch: Stretch, *, with_past: bool = True) -> Iterator[tuple[str, bool]]:
        """Yield every section that a file has had, and whether it has it today."""
        is_seen = self._view.access.sees(stretch.path)
        latest = sections(ledger.copy_of(self._db, stretch.path) or "") if stretch == Stretch(stretch.path) else []
        yield from ((section, is_seen) for section in dict.fromkeys(latest))
        if with_past:
            known = set(latest)
            yield from ((each, False) for each in history.past_sections(self._db, stretch) if each not in known)

    def _note_cut(self, path: str, part: Part, is_current: bool) -> None:
        wording = Wording.of(part.entry) if part.entry else None
        self._cuts.append(_Cut(path, is_current, wording, _loses_an_item(part), goes_whole=not part.left))
        if is_current:
            self.redaction.kept.update(map(Wording.of, entries_in(part.left)))
        for item, left in part.cuts:
            # An old version of a list goes whole, but the items that the list still has are no news.
            lines = set() if is_current or left or item.kind == "entry" else lines_of(item.content)
            if item.content and not (lines and lines <= self._lines_today(path)):
                self.matches.append(Match.of(path, item, part.entry, left, is_current=is_current))

    def _untraceable(self) -> set[str]:
        """Return the files from which text goes whole that has no random id to find its earlier wordings by."""
        traced = {each for each in self.redaction.ids if not ids.is_derived(each)}
        return {cut.path for cut in self._cuts if cut.loses_an_item and cut.wording and cut.wording.id not in traced}

    def _replace_derived_ids(self) -> None:
        """Put a random id in the place of each one that was made from cut text, so that ties between entries stay."""
        derived = {each.id for each in self._cut_wordings() if ids.is_derived(each.id)} - self._harmless_handles()
        self.redaction.new_ids = {each: ids.new_id() for each in derived}
        for path in self._naming(frozenset(derived)).difference(self.erased_files):
            is_current = not derived.isdisjoint(ANY_ID.findall(self.text_today(path)))
            self._cuts.append(_Cut(path, is_current, None, loses_an_item=False, goes_whole=False))

    # What follows from the cuts

    @property
    def changed_files(self) -> set[str]:
        return {cut.path for cut in self._cuts if cut.is_current}

    @property
    def rewritten_files(self) -> set[str]:
        return {cut.path for cut in self._cuts}

    @property
    def lost_pasts(self) -> set[Stretch]:
        return self.erased_pasts | self.dropped_pasts

    @property
    def paths(self) -> set[str]:
        """Return every path whose text or past is cut."""
        return self.rewritten_files | {stretch.path for stretch in self.lost_pasts}

    def purged_ids(self) -> dict[str, str]:
        """Return each random id that is gone for good, with a file that had it."""
        return {each: self._homes[each] for each in self._gone_ids() if not ids.is_derived(each)}

    def to_mark(self) -> set[str]:
        """Return the paths, and the entries as `^ID`, that lose text of which no `purged` record can tell."""
        purged = self.purged_ids()
        paths = {cut.path for cut in self._cuts if not (cut.goes_whole and cut.wording and cut.wording.id in purged)}
        cut_ids = {each.id for each in self._cut_wordings()} & {each.id for each in self._staying}
        keys = {f"^{each}" for each in cut_ids if not ids.is_derived(each)}
        return paths | keys | {stretch.path for stretch in self.lost_pasts}

    def telling_handles(self) -> set[str]:
        """Return the handles that could give erased text away. The records of other forgotten entries must stay."""
        if not history.recorded_handles(self._db):
            return set()
        cut = [each for each in self._cut_wordings() if ids.is_derived(each.id)]
        handles = {each.id for each in cut} | set(filter(ids.is_derived, self._gone_ids()))
        handles.update(ids.handle(each.date, each.content, repeat) for each in cut for repeat in range(_MOST_REPEATS))
        for stretch in sorted(self.dropped_pasts, key=lambda stretch: -stretch.until):
            for step in history.steps_back(self._db, stretch):
                # An edit by hand gives an entry a new handle. The one that it replaced is that of an earlier wording.
                newer, older = _ids_in({*step.newer} - {*step.older}), _ids_in({*step.older} - {*step.newer})
                if handles & (newer - older):
                    handles |= older - newer
        return handles.union(*map(self.ids_ever_in, self.erased_pasts)) - self._harmless_handles()

    def _harmless_handles(self) -> set[str]:
        return {ids.handle(each.date, each.content) for each in self._staying - self._cut_wordings()}

    def _cut_wordings(self) -> set[Wording]:
        return {cut.wording for cut in self._cuts if cut.wording}

    def _gone_ids(self) -> set[str]:
        return self.redaction.ids - {wording.id for wording in self._staying}


def _loses_an_item(part: Part) -> bool:
    return any(not left for _, left in part.cuts)


def _ids_in(texts: Iterable[str]) -> set[str]:
    return {entry.id for text in texts for entry in entries_in(text)}


def lines_of(text: str) -> set[str]:
    """Return the lines that say something, in the form that stays through a move or a rename."""
    lines = (identity.statement(line) or identity.normalize(line) for line in text.splitlines())
    return {line for line in lines if any(character.isalnum() for character in line)}
