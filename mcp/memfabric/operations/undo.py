"""Looking through history, and taking changes back."""

from collections.abc import Iterator
from itertools import takewhile

from memfabric.errors import Conflict, Message, NotFound
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document
from memfabric.operations import history
from memfabric.operations.view.view import View
from memfabric.results.changes import Change, Edit, Filter, Undone
from memfabric.store.draft import Draft


def changes(view: View, *, limit: int | None, before: int | None, name: str | None, batch: str | None) -> list[Change]:
    return history.changes(view, Filter(before=before, batch=batch), limit=limit, name=name)


def undo(view: View, number: int) -> Undone:
    with view.change("undo") as draft:
        files, kept_in = take_back(view, draft, number)
    return Undone(draft.number, number, files, kept_in)


def restore(view: View, name: str) -> Undone:
    """Bring back one deleted file, whatever else its change did."""
    view.refresh()
    with view.change("undo") as draft:
        paths = view.history.paths_named(name)
        if not (found := next((each for each in view.history.deleted() if each.path in paths), None)):
            raise NotFound(Message("history.not_deleted", name=name))
        number = found.change.number
        edit = view.history.edit(number, found.path)
        _check_name_is_free(view, draft, number, edit)
        if take_back_edit(draft, edit) is None:
            raise _overtaken(view, number, edit)
        if len(found.change.files) == 1 and view.history.is_all_in_sight(found.change):
            draft.undoes.append(number)
    return Undone(draft.number, number, (found.name,), ())


def take_back(view: View, draft: Draft, number: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Put an undo into a draft. Returns the files' names, and those of them that keep later entries."""
    change = view.history.change(number)
    if not view.history.is_all_in_sight(change):
        raise Conflict(Message("history.out_of_reach", number=number))
    if change.undone_by or number in draft.undoes:
        raise Conflict(Message("history.already_undone", number=number, by=change.undone_by or "this one"))
    if change.is_erased:
        raise Conflict(Message("history.purged", number=number))
    kept_in = []
    for edit in view.history.edits(number):
        _check_name_is_free(view, draft, number, edit)
        kept = take_back_edit(draft, edit)
        if kept is None:
            raise _overtaken(view, number, edit)
        if kept:
            kept_in.append(edit.name)
    draft.undoes.append(number)
    for touch in change.files:
        if touch.into and not draft.get(touch.into):  # It goes back to its old name.
            draft.delete(touch.into, into=touch.path)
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


def _check_name_is_free(view: View, draft: Draft, number: int, edit: Edit) -> None:
    """A deleted `Plan.md` does not come back beside a `plan.md` that was made since."""
    if edit.after is not None or edit.path == names.RULES:
        return
    others = [path for path in view.history.paths_named(edit.name) if path != edit.path and draft.get(path)]
    for change in view.history.changes(paths=others):
        if change.number > number and any(each.path in others and each.kind == "created" for each in change.files):
            raise Conflict(Message("history.made_anew", number=number, name=edit.name, change_number=change.number))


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


def _overtaken(view: View, number: int, edit: Edit) -> Conflict:
    view.history.notice([edit.path])

    def obstacle(lineage: Iterator[tuple[int, Edit]]) -> int | None:
        later = takewhile(lambda step: step[0] > number, lineage)
        return next((n for n, each in later if _added_since(edit.after, each.before) is not None), None)

    later = view.history.lineage(edit.path, obstacle)
    cause = f"change {later}" if later else Message("history.earlier_operation")
    return Conflict(Message("history.overtaken", number=number, name=edit.name, cause=cause))
