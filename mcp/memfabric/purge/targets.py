"""What the owner can ask to purge, and how a name, an id or a change becomes the targets of a plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from memfabric.errors import Invalid, NotFound
from memfabric.markdown import ids, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.parts import Item, items, only_in, parts, sections
from memfabric.purge import history
from memfabric.purge.phrase import Phrase
from memfabric.purge.plan import Plan, Section, lines_of
from memfabric.purge.redaction import Redaction, entry_of
from memfabric.purge.results import What
from memfabric.store.history import ledger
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


def plan_for(view: View, db: Connection, request: Request) -> Plan:
    if request.phrase is None and request.change is None and not (request.ids or request.files):
        raise Invalid("Choose at least one entry or file to purge.")
    phrase = None if request.phrase is None else Phrase(request.phrase)
    plan = Plan(view, db, Redaction(phrase, request.whole))
    if phrase:
        plan.add_phrase()
    if request.change is not None:
        _add_change(view, plan, request.change)
    for reference in request.ids:
        _add_entry(view, db, plan, reference)
    for path in [path for name in request.files for path in _paths_named(view, db, name)]:
        plan.add_file(path)
    plan.complete(history_only=request.change is not None)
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


def _add_change(view: View, plan: Plan, number: int) -> None:
    for path, item, entry in _removed_by(view, number):
        if entry:
            plan.add_wordings(entry.id, path)
        else:  # It is a title or a field of the header.
            plan.add_match(path, item, None, is_current=False)
            plan.add_past(path)


def _add_entry(view: View, db: Connection, plan: Plan, reference: str) -> None:
    if not (given := _ID_OR_ITS_START.fullmatch(reference.strip())):
        raise Invalid(f"{reference[:80]!r} is not an entry's id. `memfabric read NAME` shows the ids.")
    start = given["start"]
    if given["name"]:
        paths = _paths_named(view, db, given["name"])
    else:  # A handle is written nowhere, so any file may have it.
        is_own_id = re.compile(rf"\^{start}\w*(?!\S)").search
        paths = sorted(history.holders(db, is_own_id)) or ledger.paths(db)
    living = [found for path in paths for found in _living_entries(view, db, plan, path, start)]
    had = {entry.id: each.path for path in paths for each in plan.sections(path) for entry in each.entries}
    had = {entry_id: path for entry_id, path in had.items() if entry_id.startswith(start)}
    had |= {entry_id: section.path for entry_id, section, _ in living}
    if not had:
        raise NotFound(f"Neither the memory nor its history has an entry with the id {reference!r}.")
    if len(had) > 1:
        raise Invalid(f"More than one id starts with {reference!r}. Give more of it.")
    ((entry_id, path),) = had.items()
    if len(living) > 1:
        choices = " or ".join(f"{names.label(section.path)}#^{entry_id}" for _, section, _ in living)
        raise Invalid(f"More than one file has an entry with this id. Say which you mean: {choices}")
    if not living and (holder := view.history.holders([entry_id]).get(entry_id)):  # It has been moved since.
        living = _living_entries(view, db, plan, holder, entry_id)
    plan.add_wordings(entry_id, path)
    for _, section, entry in living:
        plan.add_entry(section, entry)


def _living_entries(view: View, db: Connection, plan: Plan, path: str, start: str) -> list[tuple[str, Section, Entry]]:
    """Find the entries of today's file whose ids start so. Each comes with its id, and as its section alone has it."""
    text = ledger.copy_of(db, path) or ""
    copied = {each for each, holder in view.history.holders(ids.written_in(text)).items() if holder != path}
    current = {section.text: section for section in plan.sections(path) if section.is_current}
    found = []
    for entry in Document(text, copied=copied).entries if current else ():
        if entry.id.startswith(start):
            section = current[sections(text)[len(sections(text[: entry.end])) - 1]]
            found.append((entry.id, section, next(each for each in section.entries if each.content == entry.content)))
    return found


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
