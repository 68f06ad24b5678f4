"""What the owner can ask to purge, and how a name, an id or a change becomes the targets of a plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from memfabric.errors import Invalid, NotFound
from memfabric.markdown import ids, names
from memfabric.markdown.document import Entry
from memfabric.markdown.parts import Item, items, only_in, parts
from memfabric.purge import history
from memfabric.purge.phrase import Phrase
from memfabric.purge.plan import Plan, ids_ever_in, lines_of
from memfabric.purge.redaction import Redaction, entry_of
from memfabric.purge.results import Match, What
from memfabric.store.history import entries, ledger
from memfabric.store.history.renames import Stretch
from memfabric.view.view import View

_ID_OR_ITS_START = re.compile(rf"(?:(?P<name>.+)#)?\^?(?P<start>{ids.START_PATTERN})")
# In SQLite's rows and indexes, a path follows a small number.
_STORED_PATH = re.compile(rb"(?<![^\x00-\x1f])[^\x00-\x1f]{1,300}?\.md", re.I)


@dataclass(frozen=True)
class Request:
    """A request gives a phrase, or a change, or any number of entries and files."""

    phrase: str | None = None
    whole: bool = False  # With this, each entry that has the phrase goes whole.
    change: int | None = None
    ids: Sequence[str] = ()  # Each is an id or its start, which may follow a file's name as in `NAME#^ID`.
    files: Sequence[str] = ()

    @property
    def what(self) -> What:
        if self.phrase is not None:
            return "entries" if self.whole else "phrase"
        if self.change is not None:
            return "change"
        return "ids" if self.ids else "file"


def plan_for(view: View, request: Request, db: Connection) -> Plan:
    if request.phrase is None and request.change is None and not (request.ids or request.files):
        raise Invalid("Choose at least one entry or file to purge.")
    plan = Plan(view, db, Redaction(None if request.phrase is None else Phrase(request.phrase), request.whole))
    removed = [] if request.change is None else _removed_by(view, request.change)
    for path, _, entry in removed:
        if entry:
            plan.add_wordings(path, entry.id)
        else:  # It is a title or a field of the header.
            plan.add_past(path)
    for reference in request.ids:
        _add_entry(view, db, plan, reference)
    for path in [path for name in request.files for path in _paths_named(view, db, name)]:
        plan.add_file(path)
    plan.complete(history_only=request.change is not None)
    plan.matches += [Match.of(path, item) for path, item, entry in removed if not entry]
    if request.change is not None and not plan.paths:
        raise NotFound(
            f"Change {request.change} has no forgotten text that can be purged by itself. "
            "Give a phrase or a file instead."
        )
    return plan


def forgotten(view: View, number: int) -> list[str]:
    """Return the entries that a change took out of its files, and the wordings that it replaced."""
    return list(dict.fromkeys(item.content for _, item, _ in _removed_by(view, number)))


def _removed_by(view: View, number: int) -> list[tuple[str, Item, Entry | None]]:
    """Find what a change removed or reworded in the files that it kept. Moved or extended text is still there."""
    edits = [(edit.path, edit.before or "", edit.after) for edit in view.history.edits(number)]
    added = [item for _, before, after in edits for item in only_in(after or "", before)]
    added_lines = {line for item in added for line in lines_of(item.body)}
    added_text = "\n".join(item.key[1] for item in added)
    found = []
    for path, before, after in edits:
        if after is not None:
            missing, unchanged = {item.key for item in only_in(before, after)}, set(parts(after))
            for part in (part for part in parts(before) if part not in unchanged):
                for item in items(part):
                    if item.key in missing and lines_of(item.body) - added_lines and item.key[1] not in added_text:
                        found.append((path, item, entry_of(part)))
    return found


def _add_entry(view: View, db: Connection, plan: Plan, reference: str) -> None:
    if not (given := _ID_OR_ITS_START.fullmatch(reference.strip())):
        raise Invalid(f"{reference[:80]!r} is not an entry's id. `memfabric read NAME` shows the ids.")
    start, name = given["start"], given["name"]
    if name:
        paths = _paths_named(view, db, name)
    else:  # A handle is written nowhere, so any file may have it.
        paths = sorted(history.holders(db, re.compile(rf"\^{start}\w*(?!\S)").search)) or ledger.paths(db)
    living = [(path, entry) for path in paths for entry in plan.today(path).entries if entry.id.startswith(start)]
    homes = {entry.id: path for path, entry in living}
    if not homes:
        homes = {each: path for path in paths for each in ids_ever_in(db, Stretch(path)) if each.startswith(start)}
    if not homes:
        raise NotFound(f"Neither the memory nor its history has an entry with the id {reference!r}.")
    if len(homes) > 1:
        raise Invalid(f"More than one id starts with {reference!r}. Give more of it.")
    ((entry_id, home),) = homes.items()
    if len(living) > 1:
        choices = " or ".join(f"{names.label(path)}#^{entry_id}" for path, _ in living)
        raise Invalid(f"More than one file has an entry with this id. Say which you mean: {choices}")
    if holder := home if living else entries.holders(db, [entry_id]).get(entry_id):  # It may have been moved since.
        plan.add_entry(holder, entry_id)
    plan.add_wordings(home, entry_id)


def _paths_named(view: View, db: Connection, name: str) -> list[str]:
    """Find the file that has a name now, and each deleted or ignored file that had it."""
    known = view.history.paths_named(name, among=ledger.paths(db))
    # A deleted twin's exact name must not reach the file that has the name to itself now.
    living = None if known == [name] and not view.files.exists(name) else view.files.find(name)
    paths = set(known) - set(own_paths(view))
    if living:
        paths.add(living)
    if not paths and not any(_has_name(file, name) for file in view.store.history.set_aside()):
        raise NotFound(f"Neither the memory nor its history has a file named {name!r}. Check the name.")
    return sorted(paths)


def own_paths(view: View) -> list[str]:
    return [*view.files.paths(archive=True), *view.files.rules_paths()]


def _has_name(damaged_history: Path, name: str) -> bool:
    paths = set(_STORED_PATH.findall(damaged_history.read_bytes())) - {names.RULES.encode()}
    return names.fold(name) in {names.fold(path.decode(errors="replace")) for path in paths} - {""}
