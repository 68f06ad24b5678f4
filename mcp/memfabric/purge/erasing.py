"""Previewing a purge, carrying it out, and following one that was made on another machine."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from sqlite3 import Connection

from memfabric.errors import NotFound, ReadOnly, StorageError, Unreadable
from memfabric.importing import origins
from memfabric.markdown import names
from memfabric.purge import history, leftovers
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.purge.plan import Plan, ids_ever_in
from memfabric.purge.redaction import Erasure, Redaction
from memfabric.purge.results import Match, Purged, PurgePreview, for_preview
from memfabric.purge.targets import Request, own_paths, plan_for
from memfabric.store import disk
from memfabric.store.changes import Origin
from memfabric.store.history import ledger, renames
from memfabric.store.history.history import History
from memfabric.store.history.renames import Stretch
from memfabric.store.records import Record
from memfabric.sync import purging
from memfabric.view.view import View


def preview(view: View, request: Request) -> PurgePreview:
    _require_owner(view)
    view.refresh(force=True)
    with view.store.history.new_connection() as own:
        plan = own.read(partial(plan_for, view, request))
    files, earlier_names, dropped_pasts = _names(plan, request)
    living = plan.erased_files.keys() & own_paths(view)
    for path, text in plan.erased_files.items():
        plan.matches += Match.all_in(path, text, is_current=path in living)
    matches = for_preview(plan.matches, plan.redaction.phrase)
    return PurgePreview(matches, files, earlier_names, bool(living or plan.changed_files), dropped_pasts)


def purge(view: View, request: Request) -> Purged:
    """Erase what a request covers. Every step can be repeated, so a purge that fails is simply run again."""
    with _locked(view) as own:
        paths = own_paths(view)
        view.store.notice(paths)
        try:
            plan = own.read(partial(plan_for, view, request))
        except NotFound:
            if not own.set_aside():
                _scrub(view, own)  # An earlier purge may have failed at this last step.
            raise
        for file in own.set_aside():  # These go first, so that a second attempt gets to that step.
            file.unlink()
        unread = _unreadable(view, paths if request.phrase else plan.changed_files)
        marked = plan.to_mark()
        with PurgeMarks(view.data_dir) as marks:
            _mark(marks, marked)
        deleted = plan.erased_files.keys() | {stretch.path for stretch in plan.erased_pasts}.difference(paths)
        by_id = frozenset(plan.paths - marked)
        notes = _erase_copies(view, Erasure(plan.paths, deleted, plan.redaction.clean, bool(request.phrase), by_id))
        _change_files(view, plan, plan.changed_files - unread.keys())
        own.write(partial(_change_history, view, plan, plan.erased_files.keys() & paths))
        _scrub(view, own)
        spared = own.read(partial(leftovers.find, view, plan))
    files, earlier_names, dropped_pasts = _names(plan, request, unread)
    return Purged(files, len(plan.paths), (*spared, *notes), tuple(unread.values()), earlier_names, dropped_pasts)


def follow(view: View, marks: Collection[Mark] = (), ids: Collection[str] = (), *, again: bool = False) -> None:
    """Erase from history what a purge on another machine erased there. No file changes.

    Sync calls this once it has written the merged files, with the marks and the `purged` records that it received.
    With `again`, marks that were followed before count too.
    """
    with _locked(view) as own, PurgeMarks(view.data_dir) as own_marks:
        new_marks = set(marks) if again else set(marks) - set(own_marks.all())
        if not (new_marks or ids):
            return
        keys = {mark.key for mark in new_marks}
        paths = {path for path in own.read(ledger.paths) if key_of(path) in keys}
        view.store.notice(paths)
        plan = own.read(partial(_plan_to_follow, view, paths, ids))
        deleted = {path for path in paths if not view.files.exists(path)}
        _erase_copies(view, Erasure(paths | plan.paths, deleted, plan.redaction.clean, followed=True))
        # The other side may have received a move as a removal and an addition, so it needs marks of these.
        _mark(own_marks, plan.sources - paths)
        if plan.paths:
            view.index.erase()  # Once history is clean, a second attempt would find no reason to.
            own.write(partial(_change_history, view, plan, set()))
        if plan.paths or own.set_aside():
            _scrub(view, own)
        own_marks.put(new_marks)  # This is last, so that the next round repeats a follow that failed.
        if plan.paths or new_marks:
            _record_change(view)


def _plan_to_follow(view: View, paths: set[str], ids: Collection[str], db: Connection) -> Plan:
    """Take every earlier wording of a marked file's entries, wherever it is, as a mark does not say what was purged."""
    plan = Plan(view, db, Redaction(ids=frozenset(ids)))
    # A file may have been renamed here before the purge arrived.
    later_paths = {later for path in paths for later in renames.later_paths(db, path, 0)}
    for path in filter(partial(history.has_removed_text, db), paths | later_paths):
        plan.add_past(path)
        for entry_id in ids_ever_in(db, Stretch(path)):
            plan.add_wordings(path, entry_id)
    plan.add_pasts_of_sources()
    plan.add_holders_of_removed_text(paths | later_paths)
    plan.search()
    plan.add_former_copies()
    return plan


def _require_owner(view: View) -> None:
    view.require_write_access()
    if not view.access.is_owner:
        raise ReadOnly("Only the owner can purge, with no spaces set.")


@contextmanager
def _locked(view: View) -> Iterator[History]:
    """Hold the lock, and give history on a connection of its own, so that other threads' reads go on."""
    _require_owner(view)
    with view.store.lock.held(), view.store.history.new_connection() as own:
        view.store.folder.drive.require()
        view.store.inspect()
        yield own


def _mark(marks: PurgeMarks, subjects: set[str]) -> None:
    nonce = os.urandom(8).hex()
    marks.put((Mark(key_of(each), nonce) for each in subjects), unsent=True)


def _erase_copies(view: View, erasure: Erasure) -> list[str]:
    """Erase the text that imports and sync keep as the bases of their merges, and say what is out of reach."""
    origins.erase(view, erasure)
    return purging.erase(view, erasure)


def _change_files(view: View, plan: Plan, paths: set[str]) -> None:
    """Make the one change that cuts today's files and stores the `purged` records."""
    purged = plan.purged_ids()
    counters = {record.id: record.counter for record in view.history.records(purged)}
    records = [
        Record(each, names.folder_of(path), counters.get(each, 0) + 1, "purged") for each, path in purged.items()
    ]
    # The view would also bring the index up to date, which is about to be erased.
    with view.store.change(Origin(view.client, "purge", view.clock()), view.files) as draft:
        draft.records = view.history.acceptable(records)
        for path in sorted(paths):
            if file := draft.get(path):
                draft.restore(path, plan.new_text(path, file.document))
    if not draft.edits():
        _record_change(view)


def _record_change(view: View) -> None:
    """Record that a purge was made, which is how sync learns of it."""
    origin = Origin(view.client, "purge", view.clock())
    view.store.history.write(lambda db: ledger.finish(db, ledger.record(db, origin, ())))


def _change_history(view: View, plan: Plan, to_delete: set[str], db: Connection) -> None:
    handles = plan.telling_handles()
    history.drop(db, plan.lost_pasts)
    for path in plan.rewritten_files:
        history.rewrite(db, path, plan.redaction.clean)
    for path in plan.erased_files:
        ledger.put_copy(db, path, None)
    history.forget_hashes(db, handles)
    for path in to_delete:  # This comes last, so that a file does not go unless its history can.
        place = view.store.folder.place(path)
        try:
            place.unlink(missing_ok=True)
            disk.sync_folder(place.parent)
        except OSError as error:
            raise StorageError(f"The disk refused to delete {path}: {error.strerror}. Run the purge again.") from error


def _scrub(view: View, own: History) -> None:
    """Leave nothing of what was erased in temporary files, in history's free pages or in the index."""
    folder = view.store.folder
    view.store.sweep([*folder.scan().leftovers, *folder.place(names.RULES).parent.glob(".*.tmp")])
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


def _names(plan: Plan, request: Request, unread: Collection[str] = ()) -> tuple[tuple[str, ...], ...]:
    """Name the files that are erased or changed, the earlier names of erased ones, and those that lose their past."""
    paths = plan.erased_files.keys() | plan.changed_files.difference(unread)
    files = set(map(names.label, paths)) or set(request.files)
    earlier = {names.label(each.path) for each in plan.erased_pasts} - files
    dropped = {names.label(each.path) for each in plan.dropped_pasts - plan.erased_pasts}
    return tuple(sorted(files)), tuple(sorted(earlier)), tuple(sorted(dropped))
