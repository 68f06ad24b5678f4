"""Finding all that a purge covers, before anything is changed.

A plan first cuts today's files, by removing the chosen entries and the phrase. It then tries a redaction on every
earlier version, which spares only the wordings that today's files keep. What becomes of the files, the records and the
marks follows from the cuts that it has noted.

An entry with a random id is found by that id in every version of every file. Other text has nothing by which its
earlier wordings could be known, so a file from which such text goes whole loses all of its past, as does a file
that such text was moved from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import edits, identity, ids
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.parts import items, sections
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
    wording: Wording | None = None
    loses_an_item: bool = False
    goes_whole: bool = False
    source: str | None = None  # The entry was made from a part of that one.


class Plan:
    """Give a plan its targets with the `add_` methods, and then call `complete`."""

    def __init__(self, view: View, db: Connection, redaction: Redaction) -> None:
        self._view, self._db = view, db
        self.redaction, self._phrase_only = redaction, Redaction(redaction.phrase, redaction.whole)
        self.matches: list[Match] = []
        self.erased_files: dict[str, str] = {}  # Each path maps to the last text that the file had.
        self.erased_pasts: set[Stretch] = set()  # The pasts of the erased files, also under their earlier names.
        self.dropped_pasts: set[Stretch] = set()  # The pasts that other files lose.
        self.sources: set[str] = set()  # These lose their past because text was moved out of them.
        self.leaving: set[tuple[str, str]] = set()  # The path and id of each entry that leaves today's files.
        self._homes = dict.fromkeys(redaction.ids, "")  # Each id whose wordings go maps to a file that has had it.
        self._searched = history.holders(db, redaction.phrase.may_reach_into) if redaction.phrase else set()
        self._former_copies: set[Wording] = set()
        self._cuts: list[_Cut] = []
        self._naming = cache(partial(history.naming, db))
        self._past = cache(lambda path: list(dict.fromkeys(history.all_sections(db, Stretch(path)))))
        self._lines_today = cache(lambda path: lines_of(self.today(path).text))

    def today(self, path: str) -> Document:
        """Return a file as it is now. An ignored file is not touched, so all of it counts as past."""
        text = ledger.copy_of(self._db, path) if self._view.access.sees(path) else None
        return Document(text or "", copied=entries.copies(self._db).get(path, ()))

    def new_text(self, path: str, document: Document) -> str:
        """Return what is left of a file of today."""
        text = edits.remove(document, self._leaving_from(path, document))
        return replace(self._phrase_only, new_ids=self.redaction.new_ids).clean(text)

    # Targets

    def add_entry(self, path: str, entry_id: str) -> None:
        """Take an entry out of today's file, with every wording that it has had."""
        self.leaving.add((path, entry_id))
        self.add_wordings(path, entry_id)

    def add_wordings(self, path: str, entry_id: str) -> None:
        """Take every wording that an entry of this file has had, except for today's."""
        self._homes.setdefault(entry_id, path)
        self._searched.add(path)

    def add_past(self, path: str) -> None:
        """Take all the past of a file, also under its earlier names."""
        self.dropped_pasts.update(renames.past_of(self._db, [path]))

    def add_holders_of_removed_text(self, paths: Iterable[str]) -> None:
        """Also search the files that have had a line which these have lost, as a move by hand writes no id."""
        removed: set[str] = set()
        for path in paths:
            past = (entry for section in self._past(path) for entry in entries_in(section))
            lines = {line for entry in past if entry.date and not entry.has_id for line in entry.text.splitlines()}
            removed |= lines.difference(self.today(path).text.splitlines(), [""])
        if removed:
            self._searched |= history.holders(self._db, lambda text: not removed.isdisjoint(text.splitlines()))

    def add_file(self, path: str) -> None:
        """Take a file, its past, and the wordings that its entries had in other files."""
        self.erased_files[path] = history.last_text(self._db, path)
        self.erased_pasts.update(renames.past_of(self._db, [path]))
        written = [*ids.written_in(self.erased_files[path]), *history.forgotten_from(self._db, path)]
        holders = entries.holders(self._db, written)
        for each in written:
            if holders.get(each, path) == path:
                self.add_wordings(path, each)

    def add_pasts_of_sources(self) -> None:
        """Take the past of each file from which text without an id was moved into a lost past, and is gone there."""
        done: set[Stretch] = set()
        while stretches := self.lost_pasts - done:
            done |= stretches
            for stretch in stretches:
                path = stretch.path
                staying = set() if path in self.erased_files else lines_of(self.new_text(path, self.today(path)))
                for source, removed, written in history.arrivals(self._db, stretch):
                    without_id = (each for text in written for each in entries_in(text) if ids.is_derived(each.id))
                    if lines_of("\n".join(each.text for each in without_id)) & lines_of(removed) - staying:
                        self.add_past(source)
                        self.sources.add(source)

    def add_former_copies(self) -> None:
        """Take the past wordings that had a taken entry's lines under another id or none. Call this after `search`.

        Those are the entry that it was made from, and the same text after a hand edit or as another machine saved it.
        """
        taken = defaultdict(list)
        for path, wording in {(cut.path, cut.wording) for cut in self._cuts if cut.wording and cut.goes_whole}:
            for line in _own_lines(wording.content):
                taken[path, line].append(wording)
        sources = {(cut.wording.id, cut.source) for cut in self._cuts if cut.wording}
        for path in {path for path, _ in taken}:
            suspects = (each for each in self._past(path) if any((path, line) in taken for line in each.splitlines()))
            for entry in (entry for section in suspects for entry in entries_in(section)):
                lines = _own_lines(entry.text)
                for wording in (each for line in lines for each in taken.get((path, line), ())):
                    is_copy = entry.date in (wording.date, None) and lines <= _own_lines(wording.content)
                    if entry.id not in self._homes and (is_copy or (wording.id, entry.id) in sources):
                        self._former_copies.add(Wording.of(entry))
        self._former_copies -= self.redaction.kept
        if self._former_copies:
            self.search()

    # The search

    def complete(self, *, history_only: bool = False) -> None:
        """Search until no more entries turn up. With `history_only`, none of them leaves today's files."""
        # A phrase in today's files nearly always names every entry, which saves going through history twice.
        self.search(with_past=False)
        self._widen(history_only)
        self.search()
        while self._widen(history_only):
            self.search()
        for path in self._untraceable():
            self.add_past(path)
        self.add_former_copies()
        self.add_pasts_of_sources()
        self._replace_derived_ids()

    def search(self, *, with_past: bool = True) -> None:
        """Note every cut that the targets lead to."""
        self._searched |= self._naming(frozenset(self._homes))
        paths = sorted(self._searched.difference(self.erased_files))
        self._cuts, self.matches = [], []
        kept = frozenset(wording for path in paths for wording in self._cut_today(path))
        copies = frozenset(self._former_copies)
        self.redaction = replace(self._phrase_only, ids=frozenset(self._homes), kept=kept, wordings=copies)
        for path in paths if with_past else ():
            today = set(sections(self.today(path).text))
            for section in self._past(path):
                if section not in today:
                    self._note(path, self.redaction.parts_of(section), is_current=False)

    def _cut_today(self, path: str) -> Iterator[Wording]:
        """Note what a file of today loses, and yield the wordings that it keeps."""
        document = self.today(path)
        leaving = self._leaving_from(path, document)
        for entry in sorted(leaving, key=lambda entry: entry.start):
            cuts = [(item, "") for item in items(document.text[entry.start : entry.end])]
            self._note(path, [Part(entry, "", cuts)], is_current=True)
        for section in sections(edits.remove(document, leaving)):
            judged = self._phrase_only.parts_of(section)
            self._note(path, judged, is_current=True)
            yield from map(Wording.of, entries_in("".join(part.left for part in judged)))

    def _leaving_from(self, path: str, document: Document) -> list[Entry]:
        return [document.by_id[each] for home, each in self.leaving if home == path and each in document.by_id]

    def _note(self, path: str, judged: Iterable[Part], *, is_current: bool) -> None:
        for entry, rest, cuts in judged:
            if cuts:
                wording = Wording.of(entry) if entry else None
                loses_an_item, source = not all(left for _, left in cuts), entry.source if entry else None
                self._cuts.append(_Cut(path, is_current, wording, loses_an_item, not rest, source))
            for item, left in cuts:
                # An old version of a list goes whole, but the items that the list still has are no news.
                lines = set() if is_current or left or item.kind == "entry" else lines_of(item.content)
                if item.content and not (lines and lines <= self._lines_today(path)):
                    self.matches.append(Match.of(path, item, entry, left, is_current=is_current))

    def _widen(self, history_only: bool) -> bool:
        """Add the targets that the cuts lead to, and tell whether there were any."""
        before = len(self._homes), len(self.leaving), len(self._searched)
        for cut in self._cuts:
            if cut.wording and cut.loses_an_item:
                self.add_wordings(cut.path, cut.wording.id)
        for path in self._naming(self.redaction.ids).difference(self.erased_files) if not history_only else ():
            for entry in filter(self.redaction.depends_on_gone, self.today(path).entries):
                self.add_entry(path, entry.id)
        for path in self._untraceable():  # No id is written in a file that such text was moved from.
            self._searched |= history.sources(self._db, path)
        return before != (len(self._homes), len(self.leaving), len(self._searched))

    def _untraceable(self) -> set[str]:
        """Return the files that lose an item whose entry has no random id, or has one that a copy keeps."""
        lost = ((cut.path, cut.wording) for cut in self._cuts if cut.wording and cut.loses_an_item)
        return {path for path, wording in lost if ids.is_derived(wording.id) or wording in self.redaction.kept}

    def _replace_derived_ids(self) -> None:
        """Put a random id in the place of each one that was made from cut text, so that ties between entries stay."""
        derived = {each.id for each in self._cut_wordings() if ids.is_derived(each.id)} - self._harmless_handles()
        self.redaction = replace(self.redaction, new_ids={each: ids.new_id() for each in derived})
        for path in self._naming(frozenset(derived)).difference(self.erased_files):
            self._cuts.append(_Cut(path, is_current=not derived.isdisjoint(ANY_ID.findall(self.today(path).text))))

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
        return {each: self._homes[each] for each in self.redaction.gone_ids if not ids.is_derived(each)}

    def to_mark(self) -> set[str]:
        """Return the paths, and the entries as `^ID`, that lose text of which no `purged` record can tell."""
        purged = self.purged_ids()
        paths = {cut.path for cut in self._cuts if not (cut.goes_whole and cut.wording and cut.wording.id in purged)}
        cut_ids = {each.id for each in self._cut_wordings()} & {each.id for each in self.redaction.kept}
        keys = {f"^{each}" for each in cut_ids if not ids.is_derived(each)}
        return paths | keys | {stretch.path for stretch in self.lost_pasts}

    def telling_handles(self) -> set[str]:
        """Return the handles that could give erased text away.

        Any in a lost past may be that of an earlier wording, and no later purge could find it by its text. For the
        entries that were only forgotten there, the file's mark then holds back the old copies.
        """
        if not history.recorded_handles(self._db):
            return set()
        cut = [each for each in self._cut_wordings() if ids.is_derived(each.id)]
        handles = {ids.handle(each.date, each.content, repeat) for each in cut for repeat in range(_MOST_REPEATS)}
        handles.update((each.id for each in cut), *(ids_ever_in(self._db, each) for each in self.lost_pasts))
        return (handles | self.redaction.gone_ids) - self._harmless_handles()

    def _harmless_handles(self) -> set[str]:
        return {ids.handle(each.date, each.content) for each in self.redaction.kept - self._cut_wordings()}

    def _cut_wordings(self) -> set[Wording]:
        return {cut.wording for cut in self._cuts if cut.wording}


def ids_ever_in(db: Connection, stretch: Stretch) -> set[str]:
    """Return the id or the handle of every entry that a file has had."""
    return {entry.id for section in history.all_sections(db, stretch) for entry in entries_in(section)}


def _own_lines(text: str) -> set[str]:
    return set(text.splitlines()) - {""}


def lines_of(text: str) -> set[str]:
    """Return the lines that say something, in the form that stays through a move or a rename."""
    lines = (identity.statement(line) or identity.normalize(line) for line in text.splitlines())
    return {line for line in lines if any(character.isalnum() for character in line)}
