"""Finding the entry, or the item of one, that a new entry replaces, and marking it as superseded."""

from collections.abc import Iterable
from datetime import date

from memfabric.errors import Invalid, NotFound
from memfabric.markdown import edits, items, names
from memfabric.markdown.dates import day_in_name
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.topics.lookup import Quoted, closest, entries_quoted, the_one_meant
from memfabric.view.view import View


def others_quoted(view: View, quote: str, likely: set[str], path: str, itself: Entry | None) -> list[Quoted]:
    """The entries that hold the quote and may be changed, each narrowed to the items that do."""

    def among(some: Iterable[StoredFile]) -> list[Quoted]:
        return [each for each in entries_quoted(some, quote) if (each.file.path, each.entry) != (path, itself)]

    # The index knows neither headings, nor parts of words, nor what an editor saved a moment ago.
    found = among(view.files.read_these(likely)) or among(view.files.read_each(archive=False))
    if not found:
        raise NotFound(
            f"No other entry of any topic holds {excerpt(quote)!r}. Quote the old entry exactly, or leave replaces out."
        )
    if not (allowed := [each for each in found if view.access.may(each.file.path)]):
        view.access.require(found[0].file.path)
    return [
        Quoted(each.file, item.entry, item.whole)
        for each in allowed
        for item in items.quoted(each.file.document, each.entry, quote)
    ]


def outdated(found: list[Quoted], quote: str, path: str, text: str, itself: Entry | None, day: date) -> list[Quoted]:
    """The one that is meant, with its repeats. It may be superseded already, when a call is sent twice."""
    # The new fact often quotes the old one, and may be stored already on another day.
    older = [each for each in found if wording(each.entry) != normalize(text)] or found
    if itself and any(each.entry.superseded_on == day for each in older):
        return []  # The call was sent before, and its quote must not go on to retire another entry.
    current = [each for each in closest(older, quote) if not each.entry.superseded]
    meant = the_one_meant(current, quote)
    own = [each for each in meant if each.file.path == path]
    # A whole entry of another topic may be about someone else, however well it fits.
    holders = sorted({names.fold(each.file.path) for each in older if not each.entry.superseded})
    if meant and not own and len(holders) > 1:
        raise Invalid(
            f"That text is in {' and '.join(holders[:5])}. Quote the whole entry that you mean, not a part of it. "
            "filename must then be its file."
        )
    return own or meant


def retire(draft: Draft, meant: list[Quoted], day: date, today: date, successor: str) -> None:
    for each in meant:
        told = each.entry.date or day_in_name(names.fold(each.file.path))
        if told and day < told <= today:  # A date still ahead is a mistake, and proves nothing.
            raise Invalid(
                f"{excerpt(each.entry.content, 200)!r} was told on {told}, and a fact from {day} cannot replace a "
                "newer one. To keep the older fact as history, send this call again with superseded true and no "
                "replaces."
            )
    for file in dict.fromkeys(each.file for each in meant):
        draft.rely_on(file)
        its_items = [items.Item(each.entry, each.whole or each.entry) for each in meant if each.file == file]
        text = items.supersede(file.document, its_items, day, successor)
        draft.write(file.path, edits.settle_edited(file.document, text))
