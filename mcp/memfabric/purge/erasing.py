"""Previewing a purge, carrying it out, and following one that was made on another machine."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from sqlite3 import Connection
from typing import TypeVar

from memfabric.errors import NotFound, ReadOnly, StorageError, Unreadable
from memfabric.markdown import names
from memfabric.purge import history, leftovers
from memfabric.purge.hook import Erasure, tell_keepers
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.purge.plan import Plan
from memfabric.purge.redaction import Redaction
from memfabric.purge.results import Purged, PurgePreview, for_preview
from memfabric.purge.targets import Request, own_paths, plan_for
from memfabric.store import disk
from memfabric.store.changes import Origin
from memfabric.store.history import ledger
from memfabric.store.history.renames import Stretch
from memfabric.store.records import Record
from memfabric.view.view import View

T = TypeVar("T")


def preview(view: View, request: Request) -> PurgePreview:
    _require_owner(view)
    view.refresh(force=True)
    plan = _read(view, lambda db: plan_for(view, db, request))
    files, earlier_names, dropped_pasts = _names(plan, request)
    is_current = bool(plan.changed_files or plan.erased_files.intersection(own_paths(view)))
    matches = for_preview(plan.matches, plan.redaction.phrase)
    return PurgePreview(matches, files, earlier_names, is_current, dropped_pasts)


def purge(view: View, request: Request) -> Purged:
    """Erase what a request covers. Every step can be repeated, so a purge that fails is simply run again."""
    _require_owner(view)
    with _locked(view):
        view.store.notice(own_paths(view))
        try:
            plan = _read(view, lambda db: plan_for(view, db, request))
        except NotFound:
            if not view.store.history.set_aside():
                _scrub(view)  # An earlier purge may have failed at this last step.
            raise
        for file in view.store.history.set_aside():  # These go first, so that a second attempt gets to that step.
            file.unlink()
        unread = _unreadable(view, own_paths(view) if request.phrase else plan.changed_files)
        plan.changed_files -= unread.keys()
        _put_marks(view, plan)
        deleted = frozenset(plan.erased_files | plan.earlier_paths.difference(own_paths(view)))
        erasure = Erasure(frozenset(plan.paths), deleted, plan.redaction.clean, phrase=request.phrase is not None)
        notes = tell_keepers(view, erasure)
        _change_files(view, plan)
        _change_history(view, plan)
        _scrub(view)
        spared = _read(view, lambda db: leftovers.find(view, db, plan))
    files, earlier_names, dropped_pasts = _names(plan, request)
    return Purged(files, len(plan.paths), (*spared, *notes), tuple(unread.values()), earlier_names, dropped_pasts)


def follow(view: View, marks: Collection[Mark] = (), ids: Collection[str] = (), *, again: bool = False) -> None:
    """Erase from history what a purge on another machine erased there. No file changes.

    Sync calls this once it has written the merged files, with the marks and the `purged` records that it received.
    With `again`, marks that were followed before count too.
    """
    _require_owner(view)
    with _locked(view), PurgeMarks(view.data_dir) as own_marks:
        new_marks = set(marks) if again else set(marks) - set(own_marks.all())
        if not (new_marks or ids):
            return
        keys = {mark.key for mark in new_marks}
        paths = [path for path in _read(view, ledger.paths) if key_of(path) in keys]
        view.store.notice(paths)
        plan = _read(view, partial(_plan_to_follow, view, paths, ids))
        deleted = frozenset(path for path in paths if not view.files.exists(path))
        touched = frozenset({*paths, *plan.paths})
        tell_keepers(view, Erasure(touched, deleted, plan.redaction.clean, followed=True))
        if plan.paths:
            _change_history(view, plan)
        if plan.paths or view.store.history.set_aside():
            _scrub(view)
        own_marks.put(new_marks)  # This is last, so that the next round repeats a follow that failed.
        if plan.paths or new_marks:
            _record_change(view)


def _plan_to_follow(view: View, paths: list[str], ids: Collection[str], db: Connection) -> Plan:
    """Take every earlier wording of a marked file's entries, wherever it is, as a mark does not say what was purged."""
    plan = Plan(view, db, Redaction(ids=set(ids)))
    for path in paths:
        if history.has_removed_text(db, path):
            plan.add_past(path)
            plan.redaction.ids.update(entry.id for section in plan.sections(path) for entry in section.entries)
    plan.complete(history_only=True, followed=True)
    return plan


def _require_owner(view: View) -> None:
    view.require_write_access()
    if not view.access.is_owner:
        raise ReadOnly("Only the owner can purge, with no spaces set.")


@contextmanager
def _locked(view: View) -> Iterator[None]:
    with view.store.lock.held():
        view.store.folder.drive.require()
        view.store.inspect()
        yield


def _read(view: View, query: Callable[[Connection], T]) -> T:
    """Query history on a connection of its own, so that the long work holds up no other thread's reads."""
    with view.store.history.new_connection() as own:
        return own.read(query)


def _put_marks(view: View, plan: Plan) -> None:
    nonce = os.urandom(8).hex()
    with PurgeMarks(view.data_dir) as marks:
        marks.put((Mark(key_of(each), nonce) for each in plan.marked), unsent=True)


def _change_files(view: View, plan: Plan) -> None:
    """Make the one change that cuts today's files and stores the `purged` records."""
    known = {record.id: record for record in view.history.records(list(plan.purged_ids))}
    with view.change("purge") as draft:
        draft.records = [
            Record(each, names.folder_of(path), known[each].counter + 1 if each in known else 1, "purged")
            for each, path in plan.purged_ids.items()
        ]
        for path in sorted(plan.changed_files):
            if file := draft.get(path):
                draft.restore(path, plan.redaction.clean(file.text, path))
    if not draft.edits():
        _record_change(view)


def _record_change(view: View) -> None:
    """Record that a purge was made, which is how sync learns of it."""
    origin = Origin(view.client, "purge", view.clock())
    view.store.history.write(lambda db: ledger.finish(db, ledger.record(db, origin, ())))


def _change_history(view: View, plan: Plan) -> None:
    living = plan.erased_files.intersection(own_paths(view))

    def update(db: Connection) -> None:
        whole_pasts = [stretch for stretch in plan.dropped if stretch == Stretch(stretch.path)]
        history.drop(db, whole_pasts)  # This comes first, to spare the work of rewriting them.
        for path in plan.rewritten:
            clean = partial(plan.redaction.clean, path=path)
            history.rewrite(db, path, clean)
            if (text := ledger.copy_of(db, path)) and clean(text) != text:  # The file is ignored, or cannot be read.
                ledger.put_copy(db, path, clean(text))
        history.drop(db, list(plan.dropped))
        history.forget_hashes(db, plan.derived_ids)
        for path in plan.erased_files:
            ledger.put_copy(db, path, None)
        for path in living:  # This comes last, so that a file does not go unless its history can.
            _delete(view, path)

    with view.store.history.new_connection() as own:
        own.write(update)


def _delete(view: View, path: str) -> None:
    place = view.store.folder.place(path)
    try:
        place.unlink(missing_ok=True)
        disk.sync_folder(place.parent)
    except OSError as error:
        raise StorageError(f"The disk refused to delete {path}: {error.strerror}. Run the purge again.") from error


def _scrub(view: View) -> None:
    """Leave nothing of what was erased in temporary files, in history's free pages or in the index."""
    folder = view.store.folder
    view.store.sweep([*folder.scan().leftovers, *folder.place(names.RULES).parent.glob(".*.tmp")])
    with view.store.history.new_connection() as own:
        own.scrub()
    view.index.erase()


def _unreadable(view: View, paths: Collection[str]) -> dict[str, str]:
    """Say, for each of these files that cannot be read, why not."""
    reasons = {}
    for path in paths:
        try:
            view.files.read(path)
        except Unreadable as error:
            reasons[path] = str(error)
    return reasons


def _names(plan: Plan, request: Request) -> tuple[tuple[str, ...], ...]:
    """Name the files that are erased or changed, the earlier names of erased ones, and those that lose their past."""
    files = {names.label(path) for path in plan.erased_files | plan.changed_files} or set(request.files)
    earlier = {names.label(path) for path in plan.earlier_paths} - files
    dropped = {names.label(each.path) for each in plan.dropped if each.path not in plan.erased_files} - earlier
    return tuple(sorted(files)), tuple(sorted(earlier)), tuple(sorted(dropped))
