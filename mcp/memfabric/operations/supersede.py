"""Finding the entry that a new one replaces, and marking it as superseded."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.markdown import edits, names
from memfabric.markdown.document import Entry
from memfabric.markdown.similar_names import plain
from memfabric.operations.quotes import Quoted, closest, entries_quoted, excerpt, the_one_meant
from memfabric.operations.view.view import Workspace
from memfabric.search import neighbours
from memfabric.store.draft import Draft
from memfabric.store.folder import Folder, StoredFile


def likely_holders(workspace: Workspace, quote: str) -> set[str]:
    """The topics in which the index has the quote's words. None while it lacks the text of any."""
    index = workspace.index
    with suppress(MemFabricError):
        paths = index.ask(lambda db: neighbours.topics_with_words(db, quote))
        return set() if index.backlog(archive=False) else paths
    return set()


def others_quoted(folder: Folder, quote: str, likely: set[str], path: str, itself: Entry | None) -> list[Quoted]:
    def among(files: Iterable[StoredFile]) -> list[Quoted]:
        return [each for each in entries_quoted(files, quote) if (each.file.path, each.entry) != (path, itself)]

    # The index knows neither headings, nor parts of words, nor what an editor saved a moment ago.
    if found := among(folder.read_these(likely)) or among(folder.read_each(archive=False)):
        return found
    raise NotFound(
        f"No other entry of any topic holds {excerpt(quote)!r}. Quote the old entry exactly, or leave replaces out."
    )


def retire(
    draft: Draft, found: list[Quoted], quote: str, path: str, text: str, itself: Entry | None, day: date
) -> list[Quoted]:
    """Mark the quoted entry as superseded. It may be so already, when a call is sent twice."""
    # The new fact often quotes the old one, and may be stored already on another day.
    older = [each for each in found if plain(each.entry.content) != plain(text)] or found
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
    meant = own or meant
    for file in dict.fromkeys(each.file for each in meant):
        draft.rely_on(file)
        entries = [each.entry for each in meant if each.file == file]
        draft.write(file.path, edits.supersede(file.document, entries, day))
    return meant
