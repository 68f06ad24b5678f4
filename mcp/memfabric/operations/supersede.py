"""Finding the entry that a new one replaces, and marking it as superseded."""

from collections.abc import Iterable
from datetime import date

from memfabric.errors import Invalid, Message, NotFound
from memfabric.markdown import edits, names
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.operations.quotes import Quoted, closest, entries_quoted, the_one_meant
from memfabric.operations.view.files import Files
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile


def others_quoted(files: Files, quote: str, likely: set[str], path: str, itself: Entry | None) -> list[Quoted]:
    def among(some: Iterable[StoredFile]) -> list[Quoted]:
        return [each for each in entries_quoted(some, quote) if (each.file.path, each.entry) != (path, itself)]

    # The index knows neither headings, nor parts of words, nor what an editor saved a moment ago.
    if found := among(files.read_these(likely)) or among(files.read_each(archive=False)):
        return found
    raise NotFound(Message("writing.nothing_to_replace", quote=excerpt(quote)))


def retire(
    draft: Draft, found: list[Quoted], quote: str, path: str, text: str, itself: Entry | None, day: date
) -> list[Quoted]:
    """Mark the quoted entry as superseded. It may be so already, when a call is sent twice."""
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
        raise Invalid(Message("writing.quote_in_several_files", names=" and ".join(holders[:5])))
    meant = own or meant
    for file in dict.fromkeys(each.file for each in meant):
        draft.rely_on(file)
        entries = [each.entry for each in meant if each.file == file]
        draft.write(file.path, edits.supersede(file.document, entries, day))
    return meant
