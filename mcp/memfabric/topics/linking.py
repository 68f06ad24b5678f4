"""Links between files: which are broken, and keeping them whole when files move."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from memfabric.markdown import edits, links, names
from memfabric.markdown.document import Document
from memfabric.markdown.links import Link
from memfabric.markdown.resolving import By, Candidate, keys_for, keys_of, logseq_pages, spells
from memfabric.search.catalog.links import Links
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.view.view import View


def broken_links(view: View, found: Links, path: str | None = None) -> Iterator[tuple[str, str, str]]:
    """Yield the wikilinks that lead nowhere, as `Links.unresolved` gives them.

    A confined view has none: to it, a link that leads outside is plain text, and must look like any other.
    """
    unresolved = [] if view.access.is_confined else list(found.unresolved(path))
    may_be_attachments = any("." in target for _, _, target in unresolved)
    attachments = {names.stem(each).casefold() for each in view.files.attachments()} if may_be_attachments else set()
    for source, name, target in unresolved:
        if "." not in target or names.stem(target).casefold() not in attachments:
            yield source, name, target


def linking_to(view: View, draft: Draft, targets: Sequence[StoredFile]) -> list[StoredFile]:
    """Return the files of a draft that link to files which it still has."""
    found, wanted = view.links(draft), {file.path for file in targets}

    def leads_there(file: StoredFile, link: Link) -> bool:
        return bool(link.is_to_note and (meant := found.resolve(file.path, link.file)) and meant.path in wanted)

    others = (file for file in _may_link_to(found, draft, targets) if file.path not in wanted)
    return [file for file in others if any(leads_there(file, link) for link in links.find(file.document))]


@dataclass
class Relinked:
    changed: list[StoredFile] = field(default_factory=list)
    broken_in: list[StoredFile] = field(default_factory=list)  # Files that the view may not write.


def carried(view: View, draft: Draft, text: str, source: str, destination: str) -> str:
    """Return text from one file, with its links written so that they lead to the same places from another."""
    old_directory, new_directory = map(posixpath.dirname, (source, destination))
    if old_directory == new_directory:
        return text
    found = view.links(draft)

    def rebased(link: Link) -> str | None:
        if link.is_to_note and (was := found.resolve(source, link.file)):
            is_path = link.kind != "wiki" or _is_relative(link)
            if not is_path and found.resolve(destination, link.file) == was:
                return None
            return link.pointing_to_file(_spelling(view, found, destination, link, was.path))
        # An attachment, or a note that is missing or out of sight.
        place = posixpath.normpath(posixpath.join(old_directory, link.file))
        is_beside = link.file and link.kind != "wiki" and not link.file.startswith("/") and ".." not in place.split("/")
        if _is_relative(link) or (is_beside and view.files.exists(place)):
            return link.pointing_to_file(_path_from(destination, link, place))
        return None

    return _rewritten(Document(text), rebased)


@contextmanager
def keeping_links(view: View, draft: Draft, gone: Sequence[StoredFile], heir: str) -> Iterator[Relinked]:
    """Within the block, files become the one at `heir`. Afterwards every link leads where it did, or to the heir.

    The heir's own text must have been `carried` there.
    """
    before, result = view.links(draft), Relinked()
    moved = {file.path: heir for file in gone}
    yield result
    after, involved = view.links(draft), [*gone, *filter(None, [draft.get(heir)])]
    keys = {each.key for file in involved for each in keys_of(file.path, file.document)}

    def mended(file: StoredFile, link: Link) -> str | None:
        may_be_affected = link.is_to_note and keys.intersection(keys_for(link.file.strip()))
        if not (was := may_be_affected and before.resolve(file.path, link.file)):
            return None
        meant, now = moved.get(was.path, was.path), after.resolve(file.path, link.file)
        if now and now.path == meant and (was.path not in moved or _survives_move(view, after, link, was, now)):
            return None
        return link.pointing_to_file(_spelling(view, after, file.path, link, meant))

    for file in _may_link_to(before, draft, involved):
        if (text := _rewritten(file.document, partial(mended, file))) == file.text:
            continue
        if not view.access.may(file.path):
            result.broken_in.append(file)
            continue
        draft.restore(file.path, text)
        result.changed.append(file)


def _rewritten(document: Document, new_link: Callable[[Link], str | None]) -> str:
    """Rewrite links. A dated entry that has only a handle gets it as its id, since a handle depends on the text."""
    text = links.rewrite(document, new_link)
    if text == document.text:
        return text
    after = Document(text, copied=document.copied)
    pairs = zip(document.entries, after.entries, strict=False)
    return edits.set_ids(after, {new: old.id for old, new in pairs if old.date and new.id != old.id})


def _survives_move(view: View, found: Links, link: Link, was: Candidate, now: Candidate) -> bool:
    """Tell whether the user's editor, too, still follows a link to a file that has moved."""
    if link.kind != "wiki":
        return False
    if view.files.editor == "logseq":
        is_same_file = now.by == By.NAME and names.stem(was.path) == names.stem(now.path)
        return is_same_file or link.file.strip().lower() in map(str.lower, _logseq_pages(view, found, now.path))
    is_same_name = "/" not in link.file and spells(link.file, now.path) and not names.is_archived(now.path)
    return was.by != By.NAME or is_same_name


def _spelling(view: View, found: Links, source: str, link: Link, path: str) -> str:
    """Return what a link must say to lead to a path, in the style that it has."""
    if link.kind != "wiki" or _is_relative(link):
        return _path_from(source, link, path)
    if view.files.editor == "logseq":
        page = _logseq_pages(view, found, path)[0]
        if (meant := found.resolve(source, page)) and meant.path == path:
            return page
    filename = posixpath.basename(path)
    is_alone = {each.path for each in found.candidates(filename) if each.by == By.NAME} == {path}
    return filename if is_alone and "/" not in link.file and not names.is_archived(path) else path.removeprefix("./")


def _logseq_pages(view: View, found: Links, path: str) -> list[str]:
    file = found.drafted.get(path) or view.files.read(path) or StoredFile(path, "")
    return logseq_pages(path, file.document.header)


def _is_relative(link: Link) -> bool:
    return link.file.startswith(("./", "../"))


def _path_from(source: str, link: Link, path: str) -> str:
    if link.file.startswith("/"):
        return "/" + path.removeprefix("./")
    relative = posixpath.relpath(path, posixpath.dirname(source) or ".")
    return f"./{relative}" if _is_relative(link) and not relative.startswith("../") else relative


def _may_link_to(found: Links, draft: Draft, targets: Sequence[StoredFile]) -> list[StoredFile]:
    """Return the files that the index says may link to the targets, and all of the draft's, which it does not know."""
    paths = {path for file in targets for path, _, _ in found.written_for(file)} | draft.drafted.keys()
    return list(filter(None, map(draft.get, sorted(paths))))
