"""Finding all that a purge covers, in today's files and in history, before anything is changed.

An entry with a random id is found by that id in every version of every file. Other text has nothing by which its
earlier wordings could be known, so a file from which such text goes whole loses all of its past.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import identity, ids, names
from memfabric.markdown.document import Entry
from memfabric.markdown.parts import Item, items, parts, sections
from memfabric.purge import history
from memfabric.purge.redaction import ANY_ID, Part, Redaction, Wording, entries_in, entry_of
from memfabric.purge.results import Match
from memfabric.store.history import ledger, renames
from memfabric.store.history.renames import Stretch
from memfabric.view.view import View

_MOST_REPEATS = 20  # Identical entries of one file have numbered handles.


class Section(NamedTuple):
    path: str
    text: str
    is_current: bool
    entries: tuple[Entry, ...]


class Plan:
    """Give a plan its targets with the `add_` methods, and then call `complete`."""

    def __init__(self, view: View, db: Connection, redaction: Redaction) -> None:
        self._view, self._db = view, db
        self._loaded: dict[str, list[Section]] = {}
        self._entries_in = cache(entries_in)
        self.redaction = redaction
        self.matches: list[Match] = []

        # What becomes of files:
        self.erased_files: set[str] = set()
        self.earlier_paths: set[str] = set()  # These files were renamed or merged into an erased one.
        self.rewritten: set[str] = set()  # Every version of these files goes through the redaction.
        self.changed_files: set[str] = set()  # In these of them, that cuts today's text.
        self.dropped: set[Stretch] = set()  # All the edits of these stretches go.

        # What other machines and backups are told, and what they must not learn:
        self.purged_ids: dict[str, str] = {}  # Each random id that is gone for good maps to a file that held it.
        self.marked: set[str] = set()  # No record says what these paths, and entries as `^ID`, lose. They get a mark.
        self.derived_ids: set[str] = set()  # The records of these go, since they could give their text away.

    @property
    def paths(self) -> set[str]:
        return self.rewritten | self.erased_files | {stretch.path for stretch in self.dropped}

    def sections(self, path: str) -> list[Section]:
        """Return every section that a file has or has had, with today's first."""
        if path not in self._loaded:
            is_seen = self._view.access.sees(path)  # An ignored file is not touched, so all of it counts as past.
            current = dict.fromkeys(sections(ledger.copy_of(self._db, path) or ""), is_seen)
            past = dict.fromkeys((t for t in history.past_sections(self._db, Stretch(path)) if t not in current), False)
            found = (current | past).items()
            self._loaded[path] = [Section(path, text, now, self._entries_in(text)) for text, now in found]
        return self._loaded[path]

    def add_phrase(self) -> None:
        """Take the phrase wherever it is. If an item goes whole, so do the earlier wordings of its entry."""
        assert self.redaction.phrase
        for path in history.holders(self._db, self.redaction.phrase.may_reach_into):
            self.sections(path)
        for section, part in list(self._altered_parts()):
            if part.entry and not all(cut.left for cut in part.altered):
                self.add_wordings(part.entry.id, section.path)
                if not part.left:
                    self.add_entry(section, part.entry)

    def add_wordings(self, entry_id: str, path: str) -> None:
        """Take every wording that an entry of this file has had, except for today's."""
        self.sections(path)
        self.redaction.ids.add(entry_id)

    def add_entry(self, section: Section, entry: Entry) -> None:
        """Take an entry out of today's file, if that is where the section is."""
        if section.is_current:
            self.redaction.chosen.add((section.path, section.text, Wording.of(entry)))

    def add_past(self, path: str) -> None:
        """Take all the past of a file, also under its earlier names."""
        self.dropped.update(renames.past_of(self._db, [path]))

    def add_file(self, path: str) -> None:
        """Take a file, its past, and the wordings that its entries had in other files."""
        self.erased_files.add(path)
        self.earlier_paths.update(stretch.path for stretch in renames.past_of(self._db, [path]))
        self.add_past(path)
        text = history.last_text(self._db, path)
        is_current = self._view.access.sees(path) and self._view.files.exists(path)
        for part in parts(text):
            for item in items(part):
                if item.content and item.kind not in ("title", "field"):
                    self.add_match(path, item, entry_of(part), is_current=is_current)
        written = set(ids.written_in(text))
        self._load_holders(written)
        self.redaction.ids |= written - {entry.id for entry in self._surviving()}

    def add_match(self, path: str, item: Item, entry: Entry | None, left: str = "", *, is_current: bool) -> None:
        left = "\n".join(each.content for each in items(left)) if left else ""
        self.matches.append(
            Match(names.label(path), item.date, item.content, left, is_current, entry.id if entry else "")
        )

    def complete(self, *, history_only: bool = False, followed: bool = False) -> None:
        """Work out all that follows from the targets.

        With `history_only`, no entry leaves today's files. A purge that is `followed` from another machine has been
        worked out there, so it takes no further entry, no further file's past, and no id.
        """
        self._load_wordings()
        while not followed and self._add_dependent_entries(history_only):
            self._load_wordings()
        redaction = self.redaction
        surviving = list(self._surviving())
        surviving_ids = {entry.id for entry in surviving}
        redaction.kept = {Wording.of(entry) for entry in surviving if entry.id in redaction.ids}
        for section in self._all_sections():
            for entry in section.entries:
                if entry.id in redaction.ids and entry.id not in surviving_ids and not ids.is_derived(entry.id):
                    self.purged_ids.setdefault(entry.id, section.path)
        cut_wordings = self._note_cuts(may_drop=not followed)

        self.derived_ids |= self._derived_ids_in_dropped_pasts() - {entry.id for entry in self._surviving()}
        # The handle of a text that stays gives nothing away.
        self.derived_ids -= {ids.handle(e.date, e.content) for e in surviving if Wording.of(e) not in cut_wordings}
        if not followed:
            self._replace_ids({wording.id for wording in cut_wordings} & self.derived_ids)
        self.marked |= {
            f"^{each.id}" for each in cut_wordings if each.id in surviving_ids and not ids.is_derived(each.id)
        }
        self.marked |= self.erased_files | {stretch.path for stretch in self.dropped}

    def _load_wordings(self) -> None:
        """Load each file that may have had one of the entries, with its id or before it was given one."""
        self._load_holders(self.redaction.ids)
        derived = set(filter(ids.is_derived, self.redaction.ids))
        searched: set[str] = set()
        while paths := {s.path for s in self._all_sections() if any(e.id in derived for e in s.entries)} - searched:
            searched |= paths
            for source in set().union(*(history.sources(self._db, path) for path in paths)):
                self.sections(source)

    def _load_holders(self, wanted: set[str]) -> None:
        for path in self._naming(wanted):
            self.sections(path)

    def _naming(self, wanted: set[str]) -> set[str]:
        """Return the files whose text or past has one of these ids written in it."""
        return history.holders(self._db, lambda text: wanted.intersection(ANY_ID.findall(text))) if wanted else set()

    def _add_dependent_entries(self, history_only: bool) -> bool:
        """Take what was made from part of an entry that goes, and its other wording in a conflict."""
        gone = self.redaction.ids - {entry.id for entry in self._surviving()}
        added = False
        for section in self._all_sections():
            for entry in section.entries:
                is_other_wording = entry.rival in gone and ids.is_derived(entry.id) and not self.redaction.phrase
                if entry.source in gone or is_other_wording:
                    added = added or entry.id not in self.redaction.ids
                    self.add_wordings(entry.id, section.path)
                    if not history_only:
                        self.add_entry(section, entry)
        return added

    def _note_cuts(self, *, may_drop: bool) -> set[Wording]:
        """Note what each file loses, and return the wordings that are cut or erased."""
        cut_wordings = set()
        lines_today = cache(lambda path: lines_of(ledger.copy_of(self._db, path) or ""))
        for section, part in list(self._altered_parts()):
            path, entry = section.path, part.entry
            if entry:
                cut_wordings.add(Wording.of(entry))
                if ids.is_derived(entry.id):
                    self.derived_ids.add(entry.id)
                    self.derived_ids.update(ids.handle(entry.date, entry.content, n) for n in range(_MOST_REPEATS))
            if path in self.erased_files:
                continue
            self.rewritten.add(path)
            if section.is_current:
                self.changed_files.add(path)
                if remainder := entry_of(part.left):
                    self.redaction.kept.add(Wording.of(remainder))
            if part.left or not (entry and entry.id in self.purged_ids):
                self.marked.add(path)
            is_found_by_id = entry and not ids.is_derived(entry.id) and entry.id in self.redaction.ids
            if may_drop and entry and not is_found_by_id and not all(cut.left for cut in part.altered):
                self.add_past(path)
            for item, left in part.altered:
                lines = lines_of(item.content)
                # An old version of a list goes whole, but the items that the list still has are no news.
                if not section.is_current and not left and part.cuts[1:] and lines and lines <= lines_today(path):
                    continue
                if item.content:
                    self.add_match(path, item, entry, left, is_current=section.is_current)
        return cut_wordings

    def _derived_ids_in_dropped_pasts(self) -> set[str]:
        """Return the derived ids in the pasts that go, any of which may be the hash of an earlier wording."""
        texts: set[str] = set()
        for stretch in self.dropped:
            if stretch == Stretch(stretch.path):
                texts.update(section.text for section in self.sections(stretch.path))
            else:
                texts.update(history.past_sections(self._db, stretch))
        return {entry.id for text in texts for entry in self._entries_in(text) if ids.is_derived(entry.id)}

    def _replace_ids(self, derived: set[str]) -> None:
        """Put a random id in the place of each derived one, so that an entry that stays keeps its ties to others."""
        self.redaction.new_ids = {each: ids.new_id() for each in derived}
        for path in self._naming(derived) - self.erased_files:
            self.rewritten.add(path)
            self.marked.add(path)
            today = ledger.copy_of(self._db, path) or ""
            if self._view.access.sees(path) and derived.intersection(ANY_ID.findall(today)):
                self.changed_files.add(path)

    def _altered_parts(self) -> Iterator[tuple[Section, Part]]:
        redaction = self.redaction
        wanted = redaction.ids | {wording.id for *_, wording in redaction.chosen}
        for section in self._all_sections():
            has_phrase = redaction.phrase and redaction.phrase.spans(section.text)
            if has_phrase or any(entry.id in wanted for entry in section.entries):
                yield from ((section, part) for part in redaction.parts_of(section.text, section.path) if part.altered)

    def _surviving(self) -> Iterator[Entry]:
        """Yield the entries of the loaded files that stay in the memory, whole or in part."""
        for section in self._all_sections():
            if section.is_current and section.path not in self.erased_files:
                for entry in section.entries:
                    if (section.path, section.text, Wording.of(entry)) not in self.redaction.chosen:
                        yield entry

    def _all_sections(self) -> Iterable[Section]:
        return [section for path in sorted(self._loaded) for section in self._loaded[path]]


def lines_of(text: str) -> set[str]:
    """Return the lines that say something, in the form that stays through a move or a rename."""
    lines = (identity.statement(line) or identity.normalize(line) for line in text.splitlines())
    return {line for line in lines if any(character.isalnum() for character in line)}
