"""Applying a list of operations in order, as one change: all of them or none."""

import hashlib
from collections.abc import Sequence

from memfabric.errors import Conflict, Invalid, NotFound, TooLarge
from memfabric.markdown import names
from memfabric.markdown.identity import version_of
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_OPERATIONS
from memfabric.topics.opening.standing import cut_pins
from memfabric.topics.reorganize.applier import Applier
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.reorganize.outcome import Preview, Reorganized
from memfabric.topics.writing.edit import occurrences
from memfabric.view.view import View

_MOST_ENTRIES = 1000


def reorganize(view: View, operations: Sequence[Operation], *, action: str | None = None) -> Reorganized:
    """Carry out operations. History records the change under `action`, or else under what the operations are."""
    _check(view, operations)
    request = hashlib.sha256(ascii(list(operations)).encode()).hexdigest()
    types = {operation.type for operation in operations}
    action = action or ("undo" if types == {"undo"} else "forget" if types == {"forget"} else "reorganize")
    view.refresh(force=True)  # Links and ids are found through the index.
    with view.change(action, request=request) as draft:
        earlier = view.history.changes(request=request, limit=1)
        done = next((change.number for change in earlier if not change.undone_by), None)
        already = f"These same operations were already carried out, as change {done}."
        # A second move might find another entry for its quote, so being able to apply is not enough.
        if done and _is_as_left_by(view, draft, done):
            raise Conflict(already)
        steps = Applier(view, draft)
        try:
            outcomes = tuple(steps.apply(each, n, len(operations)) for n, each in enumerate(operations, 1))
        except (Conflict, NotFound, Invalid) as error:
            raise type(error)(f"{already} {error}" if done else str(error)) from None
    filled = {name for each in outcomes if each.type in ("move", "split", "merge") for name in each.targets}
    bare = (view.files.name_of(file.path) for file in draft.written if not file.document.header.description)
    undescribed = tuple(name for name in bare if name in filled and not names.is_archived(name))
    forgotten = [placed.entry.content for each in outcomes if each.type == "forget" for placed in each.changed]
    still_in = occurrences(view, forgotten) if forgotten else ()
    return Reorganized(draft.number, outcomes, undescribed, cut_pins(view, draft.written), still_in)


def preview(view: View, operations: Sequence[Operation]) -> Preview:
    _check(view, operations)
    view.files.recover()
    view.refresh(force=True)
    draft = Draft(view.files)
    steps = Applier(view, draft)
    outcomes = tuple(steps.apply(each, n, len(operations)) for n, each in enumerate(operations, 1))
    edits = tuple(draft.edits())
    for edit in edits:
        view.access.check(edit)
    existing = (edit for edit in edits if edit.before is not None and not names.is_rules(edit.path))
    return Preview(outcomes, edits, {view.files.name_of(edit.path): version_of(edit.before or "") for edit in existing})


def _check(view: View, operations: Sequence[Operation]) -> None:
    view.require_write_access()
    if not operations:
        raise Invalid("operations is empty. Give at least one.")
    if len(operations) > MAX_OPERATIONS:
        raise TooLarge(f"A call may have {MAX_OPERATIONS} operations at most. Send them in several.")
    if sum(len(operation.entries or ()) for operation in operations) > _MOST_ENTRIES:
        raise TooLarge(f"A call may name {_MOST_ENTRIES:,} entries at most. Send them in several.")


def _is_as_left_by(view: View, draft: Draft, number: int) -> bool:
    left = {edit.path: edit.after for edit in view.history.edits(number)}
    return all(text == (file.text if (file := draft.get(path)) else None) for path, text in left.items())
