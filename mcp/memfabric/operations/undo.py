"""Looking through history, and taking changes back."""

from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from memfabric.errors import Conflict, NotFound
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document
from memfabric.operations.view.view import Workspace
from memfabric.results.changes import Change, Edit
from memfabric.store.draft import Draft
from memfabric.store.history import ledger


@dataclass(frozen=True)
class Undone:
    change: int | None
    undone: int
    files: tuple[str, ...]
    kept_in: tuple[str, ...]  # Files that were added to since, and keep those entries.


def changes(
    workspace: Workspace, *, limit: int | None, before: int | None, name: str | None, batch: str | None
) -> list[Change]:
    workspace.index.refresh()
    paths = None if name is None else paths_named(workspace, name)
    return workspace.store.history.read(partial(ledger.changes, limit=limit, before=before, paths=paths, batch=batch))


def paths_named(workspace: Workspace, name: str) -> list[str]:
    """The paths that history has under a name. An exact file name stands for that file alone."""
    known = workspace.store.history.read(ledger.paths)
    if name in known and name != f"{names.fold(name)}.md":
        return [name]
    wanted = names.fold(name)
    return [path for path in known if wanted and path != names.RULES and names.fold(path) == wanted]


def find_change(workspace: Workspace, number: int) -> Change:
    change = workspace.store.history.read(partial(ledger.change, number=number))
    if not change:
        latest = workspace.store.history.read(partial(ledger.changes, limit=1))
        hint = f"The latest is change {latest[0].number}." if latest else "It has none at all."
        raise NotFound(f"History has no change {number}. {hint}")
    return change


def edits_of(workspace: Workspace, number: int) -> list[Edit]:
    find_change(workspace, number)
    return workspace.store.history.read(partial(ledger.edits_of, number=number))


def undo(workspace: Workspace, number: int) -> Undone:
    with workspace.change("undo") as draft:
        files, kept_in = take_back(workspace, draft, number)
    return Undone(draft.number, number, files, kept_in)


def take_back(workspace: Workspace, draft: Draft, number: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Put an undo into a draft. Returns the files' names, and those of them that keep later entries."""
    change = find_change(workspace, number)
    if change.undone_by or number in draft.undoes:
        raise Conflict(f"Change {number} was already undone, by change {change.undone_by or 'this one'}.")
    if change.is_erased:
        raise Conflict(f"Change {number} cannot be undone, as its text has been purged.")
    kept_in = []
    for edit in edits_of(workspace, number):
        _check_name_is_free(workspace, draft, number, edit)
        kept = take_back_edit(draft, edit)
        if kept is None:
            raise _overtaken(workspace, number, edit)
        if kept:
            kept_in.append(edit.name)
    draft.undoes.append(number)
    return tuple(touch.name for touch in change.files), tuple(kept_in)


def take_back_edit(draft: Draft, edit: Edit) -> bool | None:
    """Put one file back. Says whether it keeps entries added since, or None if it has changed otherwise."""
    file = draft.get(edit.path)
    added = _added_since(edit.after, file.text if file else None)
    if added is None:
        return None
    start = f"# {names.title(edit.path)}\n" if edit.before is None else edit.before
    text = edits.append(Document(start), [added.lstrip("\r\n")]) if added.strip() else edit.before
    draft.restore(edit.path, text)
    return bool(added.strip())


def _check_name_is_free(workspace: Workspace, draft: Draft, number: int, edit: Edit) -> None:
    """A deleted `Plan.md` does not come back beside a `plan.md` that was made since."""
    if edit.after is not None or edit.path == names.RULES:
        return
    others = [path for path in paths_named(workspace, edit.name) if path != edit.path and draft.get(path)]
    for change in workspace.store.history.read(partial(ledger.changes, paths=others)):
        if change.number > number and any(each.path in others and each.kind == "created" for each in change.files):
            raise Conflict(f"Change {number} cannot be undone, as {edit.name} was made anew by change {change.number}.")


def _added_since(then: str | None, now: str | None) -> str | None:
    """What has been appended to a file, or None if it has changed in any other way."""
    if then == now:
        return ""
    if then is None or now is None or not now.startswith(then):
        return None
    added = now[len(then) :]
    if then and then[-1] not in "\r\n" and added[0] not in "\r\n":
        return None
    # An append first closes a code fence that was left open, and that belongs to the old text.
    added = added.lstrip("\r\n").removeprefix(Document(then).outline.open_fence)
    # Lines added to the last entry would otherwise fall under an older one's date.
    under_heading = any(entry.has_heading for entry in Document(then).entries[-1:])
    return f"## undated\n{added.lstrip()}" if under_heading and added.lstrip()[:1] not in "#" else added


def _overtaken(workspace: Workspace, number: int, edit: Edit) -> Conflict:
    workspace.store.notice([edit.path])

    def obstacle(db: Connection) -> int | None:
        later = [(n, each) for n, each in ledger.lineage(db, edit.path) if n > number]
        return next((n for n, each in later if _added_since(edit.after, each.before) is not None), None)

    later = workspace.store.history.read(obstacle)
    cause = f"change {later}" if later else "an earlier operation of this call"
    return Conflict(
        f"Change {number} cannot be undone, as {edit.name} was then altered by {cause}. Undo the later changes "
        "first, newest to oldest, or edit the file instead."
    )
