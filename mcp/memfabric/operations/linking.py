"""Links between files: which are broken, and keeping them whole when files move."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial

from memfabric.markdown import links, names
from memfabric.markdown.links import Link
from memfabric.markdown.resolving import By
from memfabric.operations.view.view import View
from memfabric.search.catalog.links import Links
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile


def broken_links(view: View, found: Links, path: str | None = None) -> Iterator[tuple[str, str, str]]:
    """The wikilinks that lead nowhere, as `Links.unresolved` gives them.

    A confined view has none: to it, a link that leads outside is plain text, and must look like any other.
    """
    attachments = cache(lambda: {names.stem(each).casefold() for each in view.files.attachments()})
    for source, name, target in () if view.access.is_confined else found.unresolved(path):
        if "." not in target or names.stem(target).casefold() not in attachments():
            yield source, name, target


def linking_to(view: View, draft: Draft, targets: Sequence[StoredFile]) -> list[StoredFile]:
    """The files of a draft that link to files which it still has."""
    found, wanted = view.links(draft), {file.path for file in targets}

    def leads_there(file: StoredFile, link: Link) -> bool:
        return bool(link.is_to_note and (meant := found.resolve(file.path, link.file)) and meant.path in wanted)

    others = (file for file in _may_link_to(found, draft, targets) if file.path not in wanted)
    return [file for file in others if any(leads_there(file, link) for link in links.find(file.document))]


@dataclass
class Relinked:
    changed: list[StoredFile] = field(default_factory=list)
    broken_in: list[StoredFile] = field(default_factory=list)  # Files that the view may not write.


@contextmanager
def keeping_links(view: View, draft: Draft, gone: Sequence[StoredFile], heir: str) -> Iterator[Relinked]:
    """Within the block, files become the one at `heir`. Afterwards every link leads where it did, or to the heir."""
    before, result = view.links(draft), Relinked()
    moved = {file.path: heir for file in gone}
    yield result
    after = view.links(draft)

    def mended(file: StoredFile, link: Link) -> str | None:
        sources = [*moved, heir] if file.path == heir else [file.path]
        was = (
            next(filter(None, (before.resolve(each, link.file) for each in sources)), None) if link.is_to_note else None
        )
        if not was:
            return None
        meant, now = moved.get(was.path, was.path), after.resolve(file.path, link.file)
        # Only a wikilink finds its way from anywhere, and a title that outlives a name is no name.
        is_moved = was.path in moved or (file.path == heir and link.kind != "wiki")
        if now and now.path == meant and not (is_moved and was.by == By.NAME):
            return None
        return link.pointing_to_file(_spelling(after, file.path, link, meant))

    for file in _may_link_to(before, draft, [*gone, *filter(None, [draft.get(heir)])]):
        if (text := links.rewrite(file.document, partial(mended, file))) == file.text:
            continue
        if view.access.may(file.path):
            draft.restore(file.path, text)
            result.changed.append(file)
        else:
            result.broken_in.append(file)


def _spelling(found: Links, source: str, link: Link, path: str) -> str:
    """How a link is written to lead to a path, in the style that it has."""
    if link.kind != "wiki" or link.file.startswith(("./", "../")):
        relative = posixpath.relpath(path, posixpath.dirname(source) or ".")
        return f"./{relative}" if link.file.startswith(".") and not relative.startswith("../") else relative
    filename = posixpath.basename(path)
    is_alone = {each.path for each in found.candidates(filename) if each.by == By.NAME} == {path}
    return filename if is_alone and "/" not in link.file and not names.is_archived(path) else path.removeprefix("./")


def _may_link_to(found: Links, draft: Draft, targets: Sequence[StoredFile]) -> list[StoredFile]:
    paths = {path for file in targets for path, _, _ in found.written_for(file)} | draft.drafted.keys()
    return list(filter(None, map(draft.get, sorted(paths))))
