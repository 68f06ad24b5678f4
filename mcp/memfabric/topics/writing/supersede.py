"""Retiring an entry, or one item of it: it is marked as superseded, and names the entry that took its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from memfabric.errors import Invalid, NotFound
from memfabric.markdown import conflicts, edits, ids, items, names
from memfabric.markdown.dates import day_in_name
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.store.draft import Draft
from memfabric.topics.lookup import Finder, Found, Placed, short_ids
from memfabric.topics.writing import guards
from memfabric.view.view import View


@dataclass(frozen=True)
class Retired:
    entries: tuple[Placed, ...] = ()  # As they were before they were marked.
    is_item: bool = False  # What was retired was one item of an entry, whose others still hold.
    kept: Placed | None = None  # The new entry that has what still holds of it.


def replaced_by(finder: Finder, reference: str, path: str, text: str, itself: Entry | None, day: date) -> list[Found]:
    """Find what a new entry in the file at `path` replaces. When a call is sent twice, that is superseded already.

    `itself` is the new entry, if the file has it already.
    """
    access = finder.view.access
    found = [each for each in finder.candidates(reference) if (each.file.path, each.whole) != (path, itself)]
    if not found:
        raise NotFound(
            f"No other entry of any topic holds {excerpt(reference)!r}. Give the old entry's id or an exact quote from "
            "it, or leave replaces out."
        )
    if not (allowed := [each for each in found if access.may(each.file.path)]):
        access.require(found[0].file.path)
    # The new fact often quotes the old one, and may be stored already on another day.
    older = [each for each in allowed if wording(each.entry) != normalize(text)] or allowed
    if itself and (done := [each for each in older if each.entry.superseded_on == day]):
        # The call was sent before, and its quote must not go on to retire another entry.
        return [each for each in done if each.entry.successor == itself.id]
    closest = [each for each in older if not each.is_partly_quoted] or older
    if all(each.entry.superseded for each in closest):
        return closest if len(closest) == 1 else []
    return finder.only_one([each for each in older if not each.entry.superseded], reference, home=path)


def check_not_newer(meant: Sequence[Found], day: date, today: date, *, advice: str) -> None:
    """Refuse to let a fact that was told on `day` replace one that was told later."""
    for each in meant:
        told = each.entry.date or day_in_name(names.fold(each.file.path))
        # A date that is still ahead is a mistake, and proves nothing.
        if told and day < told <= today and not each.entry.superseded:
            words = excerpt(each.entry.content, 200)
            refusal = f"{words!r} was told on {told}, and a fact from {day} cannot replace a newer one."
            raise Invalid(f"{refusal} {advice}".rstrip())


def check_not_partly_quoted(view: View, meant: Sequence[Found], *, advice: str) -> None:
    """Refuse to take away all of an entry that shapes every answer when the caller has quoted only a part."""
    for each in meant:
        is_pinned = each.file.document.header.pinned or each.entry.kind == "always"
        if is_pinned and each.is_partly_quoted and not each.entry.superseded:
            placed = Placed(view.files.name_of(each.file.path), each.entry)
            entry_id = short_ids(view, [placed]).of(placed.name, each.entry)
            whole = "all of this item" if each.is_item else f"its id, {entry_id}"
            raise Invalid(
                f"That is only part of an entry of {placed.name} that every conversation is given, and all of it would "
                f"go: {excerpt(each.entry.content, 2000)!r}. To do that, give {whole}. {advice}".rstrip()
            )


def retire(
    view: View,
    draft: Draft,
    meant: Sequence[Found],
    *,
    day: date | None,
    successor: str | None,
    keep: str | None = None,
) -> Retired:
    """Mark entries of one file that are not superseded yet, and save `keep` as what still holds of them."""
    if not meant:
        return Retired()
    file, name = meant[0].file, view.files.name_of(meant[0].file.path)
    current = [each for each in meant if not each.entry.superseded]
    text = items.supersede(file.document, [items.Selection(each.entry, each.whole) for each in current], day, successor)
    document, kept = file.document.with_text(conflicts.settle_edited(file.document, text)), None
    if keep and keep.strip():
        document, kept = _with_kept(document, meant[-1], keep)
    draft.write(file.path, document.text)
    retired = tuple(Placed(name, each.entry) for each in current)
    return Retired(retired, any(each.is_item for each in current), Placed(name, kept) if kept else None)


def _with_kept(document: Document, old: Found, keep: str) -> tuple[Document, Entry | None]:
    """Add the part that still holds under the old date and kind, unless a call that was sent before has done so."""
    guards.check_entry(keep)
    text, was = guards.as_entry_text(keep), old.whole
    if any(each.source == was.id and wording(each) == normalize(text) for each in document.entries):
        return document, None
    new_id = ids.new_id()
    block = edits.new_entry(text, was.date, entry_id=new_id, source=was.id, **was.inherited_fields())
    document = document.with_text(edits.append(document, [block]))
    return document, document.by_id[new_id]
