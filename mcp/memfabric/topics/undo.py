"""Taking changes back, by a three-way merge with what has been changed since."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from memfabric.errors import Conflict, NotFound
from memfabric.markdown import edits, ids, names
from memfabric.markdown.document import UNDATED, Document
from memfabric.markdown.marks import Marks
from memfabric.markdown.merge import merge
from memfabric.markdown.parts import Item, only_in, parts
from memfabric.search.catalog.entries import with_successors
from memfabric.store.changes import Change, Edit, Filter, Undone, undo_batch
from memfabric.store.draft import Draft
from memfabric.view.view import View


def undo(view: View, number: int) -> Undone:
    view.refresh()
    with view.change("undo") as draft:
        undone = take_back(view, draft, number)
    return replace(undone, change=draft.number)


def undo_whole_batch(view: View, batch: str) -> Undone:
    """Take back every change of a batch in one change, or none of them."""
    with view.change("undo", batch=undo_batch(batch)) as draft:
        standing = [change for change in view.history.changes(batch=batch) if not change.undone_by]
        if not standing:
            raise NotFound(f"History has nothing of {batch[:60]!r} that is left to take back.")
        results = [take_back(view, draft, change.number) for change in standing]
    files = tuple(dict.fromkeys(name for undone in results for name in undone.files))
    kept_in = tuple(dict.fromkeys(name for undone in results for name in undone.kept_in))
    return Undone(draft.number, standing[0].number, files, kept_in)


def restore(view: View, name: str, *, change: int | None = None) -> Undone:
    """Bring back one deleted file, whatever else its change did. If its name is taken, its entries join that file.

    `change` says which deletion is meant, where there were several. Without it, that is the latest.
    """
    view.refresh()
    with view.change("undo") as draft:
        paths = view.history.paths_named(name)
        deletions = (each for each in view.history.deleted() if each.path in paths)
        if not (found := next((each for each in deletions if change in (None, each.change.number)), None)):
            raise NotFound(f"History has no deleted file named {name!r}. It may have been renamed, merged or purged.")
        number = found.change.number
        edit = view.history.edit(number, found.path)
        path = edit.path if names.is_rules(edit.path) else view.files.find(view.spaces.shown(edit.name)) or edit.path
        now = draft.get(path)
        draft.restore(path, merge("", now.text, edit.before or "", mark=True).text if now else edit.before)
        if len(found.change.files) == 1 and view.history.is_all_in_sight(found.change):
            draft.undoes.append(number)
    return Undone(draft.number, number, (found.name,), (found.name,) if now else ())


def take_back(view: View, draft: Draft, number: int) -> Undone:
    """Put an undo into a draft. The result has no number of its own yet."""
    change = view.history.change(number)
    if not view.history.is_all_in_sight(change):
        raise Conflict(
            f"Change {number} cannot be undone from this connection, which sees only a part of the memory. Ask the "
            "owner."
        )
    if change.undone_by or number in draft.undoes:
        raise Conflict(f"Change {number} was already undone, by change {change.undone_by or 'this one'}.")
    if change.is_erased:
        raise Conflict(f"Change {number} cannot be undone, as its text has been purged.")
    files = {}
    for touch in change.files:
        view.access.require(touch.path)
        edit = view.history.edit(number, touch.path)
        _check_name_is_free(view, draft, number, edit)
        if not any(each.kind == "deleted" for each in change.files):
            edit = _under_its_name_now(view, draft, number, edit)
        if (kept := take_back_edit(draft, edit)) is None:
            raise _overtaken(view, draft, number, edit)
        files[edit.name] = kept
    files = dict.fromkeys(revive_replaced(view, draft, change), False) | files
    draft.undoes.append(number)
    for touch in change.files:
        if touch.into and not draft.get(touch.into):  # It goes back to its old name.
            draft.delete(touch.into, into=touch.path)
    return Undone(None, number, tuple(files), tuple(name for name, kept in files.items() if kept))


def take_back_edit(draft: Draft, edit: Edit) -> bool | None:
    """Put one file back. Say whether it keeps later changes, or None if those are in the way."""
    now = file.text if (file := draft.get(edit.path)) else None
    if edit.before == edit.after:  # It only named the file, or a purge has emptied it.
        return False
    if now == edit.after or (edit.after is None and now == edit.before):
        draft.restore(edit.path, edit.before)
        return False
    # What has been moved since would stay where it went, so a merge without conflicts is not enough.
    if now is None or edit.after is None or _gone_since(edit, now):
        return None
    start = _opening(edit.path, edit.after) if edit.before is None else edit.before
    merged = merge(edit.after, _with_own_heading(edit, now), start)
    if merged.conflicts:
        return None
    kept = merged.text.strip() != start.strip()
    draft.restore(edit.path, merged.text if kept else edit.before)
    return kept


def revive_replaced(view: View, draft: Draft, change: Change) -> list[str]:
    """Make current again each entry that was later superseded by one which the undo of a change has taken away.

    The result is then the same as if that change had used `replaces`. Return the names of the files that change.
    """
    if change.action == "undo":  # It only brought entries back, so they were not new.
        return []
    if not (successors := with_successors(view.catalog)):
        return []
    added = {each for edit in view.history.edits(change.number) for each in _new_ids(edit)}
    if not (naming := [(each, path) for each, path in successors if each in added]):
        return []
    holders = [*view.history.holders(each for each, _ in naming).values(), *draft.drafted]
    gone = added.difference(*(file.document.by_id for file in map(draft.get, holders) if file))
    revived = []
    for path in sorted({path for _, path in naming if view.access.may(path)}):
        file = draft.get(path)
        if file and (replaced := [entry for entry in file.document.entries if entry.successor in gone]):
            draft.write(path, edits.set_marks(file.document, replaced, **Marks().mark("superseded")))
            revived.append(view.files.name_of(path))
    return revived


def _new_ids(edit: Edit) -> set[str]:
    return Document(edit.after or "").by_id.keys() - Document(edit.before or "").by_id.keys()


def _opening(path: str, text: str) -> str:
    """Return the title that a new file was given, which stays for the entries that were added since."""
    title = Document(text).title
    return f"# {names.title(path, title.text if title else '')}\n"


def _gone_since(edit: Edit, now: str) -> list[Item]:
    """Return what an edit wrote that the file no longer has as it was written.

    An older entry that the edit only changed does not count while the file has it, as the merge follows it by its id.
    """
    if now.startswith(edit.after or ""):
        return []
    written = only_in(edit.after or "", edit.before or "", marks=True)
    gone = set(only_in(edit.after or "", now, marks=True))
    followed = Document(edit.before or "").by_id.keys() & ids.written_in(now)
    lost = (item for item in written if item in gone and item.kind != "title")
    return [item for item in lost if followed.isdisjoint(ids.written_in(item.text))]


def _with_own_heading(edit: Edit, now: str) -> str:
    """Give a heading to lines that were added by hand under the entry that goes, or they would get an older date."""
    after = edit.after or ""
    if not (now.startswith(after) and after.endswith(("\n", "\r"))):
        return now
    document, added = Document(after), now[len(after) :].lstrip()
    if not added or added.startswith(("#", "`", "~")) or not document.entries:
        return now
    if not document.entries[-1].has_heading or parts(after)[-1] in (edit.before or ""):  # That entry is not the edit's.
        return now
    return edits.append(document, [f"## {UNDATED}\n{added}"])


def _under_its_name_now(view: View, draft: Draft, number: int, edit: Edit) -> Edit:
    """Point an edit at the file that has its text now, if its own was renamed or merged since."""
    path = next(reversed(view.history.later_paths(edit.path, number)), edit.path)
    is_as_left = (file := draft.get(edit.path)) and file.text == edit.after
    return replace(edit, path=path) if draft.get(path) and not is_as_left else edit


def _check_name_is_free(view: View, draft: Draft, number: int, edit: Edit) -> None:
    """Refuse to bring back a deleted `Plan.md` beside a `plan.md` that was made since."""
    if edit.after is not None or names.is_rules(edit.path):
        return
    other = view.files.find(view.spaces.shown(edit.name))
    if not other or other == edit.path or names.fold(other) != edit.name or not draft.get(other):
        return
    for change in view.history.changes(Filter(after=number), paths=[other]):
        if any(each.path == other and each.kind == "created" for each in change.files):
            raise Conflict(f"Change {number} cannot be undone, as {edit.name} was made anew by change {change.number}.")


def _overtaken(view: View, draft: Draft, number: int, edit: Edit) -> Conflict:
    """Return the refusal of an undo. It names the latest change that took out a line which this one wrote.

    If there is none, it names the latest that took out any line, or else the latest of all.
    """
    view.history.notice([edit.path])
    file = draft.get(edit.path)
    written = {line for item in _gone_since(edit, file.text if file else "") for line in item.body.splitlines()}

    def obstacle(removals: Iterator[tuple[int, str]]) -> int | None:
        last_removal = last_change = None
        for later, removed in takewhile(lambda each: each[0] > number, removals):
            if not written.isdisjoint(removed.splitlines()):
                return later
            last_change = last_change or later
            if removed:
                last_removal = last_removal or later
        return last_removal or last_change

    later = None if file != draft.original(edit.path) else view.history.removals(edit.path, obstacle)
    cause = f"change {later}" if later else "an earlier operation of this call"
    return Conflict(
        f"Change {number} cannot be undone, as {edit.name} was then altered by {cause}. Undo the later changes first, "
        "newest to oldest, or edit the file instead."
    )


def undo_reply(result: Undone) -> str:
    done = f"That is change {result.change}." if result.change else "No file had to change."
    kept = f"\nLater changes stay in {', '.join(result.kept_in)}." if result.kept_in else ""
    return f"Undid change {result.undone} in {', '.join(result.files)}. {done}{kept}"
