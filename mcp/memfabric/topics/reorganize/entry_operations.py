"""What the operations on entries do to a draft: supersede, mark, forget and move."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from memfabric.errors import Invalid
from memfabric.markdown import conflicts, edits, items, names
from memfabric.markdown.passages import excerpt
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.text import for_model
from memfabric.topics.linking import carried
from memfabric.topics.lookup import Finder, Found, Placed
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.reorganize.outcome import Outcome
from memfabric.topics.writing import guards, supersede
from memfabric.topics.writing.supersede import write_found
from memfabric.view.view import View


@dataclass(frozen=True)
class EntryOperations:
    view: View
    draft: Draft
    operation: Operation
    source: StoredFile | None  # The file to look for the entries in, if the operation names one.

    def supersede(self) -> Outcome:
        keep, by_file = self.operation.keep, self._meant()
        guards.check_no_key(keep)
        if keep and len(set(self.operation.entries or ())) > 1:
            raise Invalid("keep is what still holds of one entry. Give that entry a supersede of its own.")
        successor = self._successor([each for meant in by_file for each in meant])
        day, successor_id = (successor.entry.date, successor.entry.id) if successor else (None, None)
        retired = []
        for meant in by_file:
            if not keep:
                supersede.check_not_partly_quoted(self.view, meant, advice="Put whatever of it still holds in keep.")
            retired.append(supersede.retire(self.view, self.draft, meant, day=day, successor=successor_id, keep=keep))
        changed = tuple(placed for each in retired for placed in each.entries)
        if successor:
            changed += self._name_successor([each for meant in by_file for each in meant], successor)
        if successor and changed:
            self._write_id_of(successor)
        return Outcome("supersede", self._names(by_file), changed=changed, kept=retired[0].kept)

    def mark(self) -> Outcome:
        fields = guards.as_marks(self.operation.kind, self.operation.when, self.operation.repeats)
        by_file, changed = self._meant(), list[Placed]()
        for meant in by_file:
            file, entries = meant[0].file, dict.fromkeys(each.whole for each in meant)
            for entry in entries:
                guards.check_repeats(fields, entry)
            to_mark = [entry for entry in entries if entry.mark_fields() | fields != entry.mark_fields()]
            result = write_found(self.draft, file, edits.set_marks(file.document, to_mark, **fields))
            name = self.view.files.name_of(file.path)
            changed += [Placed(name, result.document.by_id.get(entry.id, entry)) for entry in to_mark]
        return Outcome("mark", self._names(by_file), changed=tuple(changed))

    def forget(self) -> Outcome:
        by_file, finder = self._meant(), Finder(self.view)
        advice = for_model("To cut out only a part, use update_memory.")
        for meant in by_file:
            supersede.check_not_partly_quoted(self.view, meant, advice=advice)
            file = meant[0].file
            text = items.remove(file.document, [items.Item(each.entry, each.whole) for each in meant])
            write_found(self.draft, file, conflicts.settle_edited(file.document, text))
        forgotten = tuple(finder.placed(each) for meant in by_file for each in meant)
        return Outcome("forget", self._names(by_file), changed=forgotten, left_empty=self._emptied(by_file))

    def move(self, path: str) -> Outcome:
        """Move whole entries, word for word and in date order, to the end of the file at `path`."""
        by_file = self._meant()
        if any(meant[0].file.path == path for meant in by_file):
            raise Invalid("A move needs a target_filename other than the file that has the entries.")
        moved = dict.fromkeys((each.file, each.whole) for meant in by_file for each in meant)
        in_order = sorted(moved, key=lambda pair: (pair[1].date or date.min, pair[0].path, pair[1].start))
        blocks = [
            carried(self.view, self.draft, edits.portable(file.document, entry), file.path, path)
            for file, entry in in_order
        ]
        target = self.draft.get(path) or StoredFile(
            path, f"# {names.title(path, self.operation.target_filename or '')}\n"
        )
        self.draft.write(path, edits.append(target.document, blocks))
        for meant in by_file:
            write_found(self.draft, meant[0].file, edits.remove(meant[0].file.document, (each.whole for each in meant)))
        targets = (self.view.files.name_of(path),)
        return Outcome("move", self._names(by_file), targets, len(moved), left_empty=self._emptied(by_file))

    def _meant(self) -> list[list[Found]]:
        """Find the operation's entries, and return those of each file together."""
        finder = Finder(self.view, self.draft)
        by_path: dict[str, list[Found]] = defaultdict(list)
        for reference in dict.fromkeys(self.operation.entries or ()):
            for found in finder.meant(reference, self.source):
                self.view.access.require(found.file.path)
                if all(found.entry != each.entry for each in by_path[found.file.path]):
                    by_path[found.file.path].append(found)
        return list(by_path.values())

    def _successor(self, meant: list[Found]) -> Found | None:
        if not self.operation.by:
            return None
        successor = Finder(self.view, self.draft).whole_entry(self.operation.by)
        words = excerpt(successor.entry.content)
        if any((each.file.path, each.whole.id) == (successor.file.path, successor.entry.id) for each in meant):
            raise Invalid(f"{words!r} cannot supersede itself. Set by to the entry that outdates it, or leave by out.")
        if any(successor.entry.successor == each.whole.id for each in meant):
            raise Invalid(f"{words!r} is itself superseded by that entry, so neither would hold.")
        if successor.entry.date:
            advice = "If the two are the wrong way round, swap them. Otherwise leave by out."
            supersede.check_not_newer(meant, successor.entry.date, self.view.today(), advice=advice)
        return successor

    def _name_successor(self, meant: list[Found], successor: Found) -> tuple[Placed, ...]:
        """Have the entries that were superseded already, without saying by what, name this one."""
        unnamed = [each for each in meant if each.whole.superseded and not each.whole.successor]
        for each in unnamed:
            file = self.draft.drafted.get(each.file.path) or each.file
            entry = file.document.by_id[each.whole.id]
            write_found(self.draft, file, edits.set_marks(file.document, [entry], successor=successor.entry.id))
        return tuple(map(Finder(self.view).placed, unnamed))

    def _write_id_of(self, named: Found) -> None:
        """Make the handle of an entry that a mark now names its id, so that the mark still finds it after an edit."""
        if named.entry.has_id or not self.view.access.may(named.file.path):
            return
        file = self.draft.drafted.get(named.file.path) or named.file
        if entry := file.document.by_id.get(named.entry.id):
            write_found(self.draft, file, edits.set_marks(file.document, [entry]))

    def _emptied(self, by_file: Iterable[list[Found]]) -> tuple[str, ...]:
        files = (self.draft.get(meant[0].file.path) for meant in by_file)
        return tuple(self.view.files.name_of(file.path) for file in files if file and not file.document.entries)

    def _names(self, by_file: Iterable[list[Found]]) -> tuple[str, ...]:
        return tuple(self.view.files.name_of(meant[0].file.path) for meant in by_file)
