"""Reading one file with its links, and listing files."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from memfabric.errors import MemFabricError
from memfabric.markdown import links, names
from memfabric.markdown.document import Document, Entry, Heading
from memfabric.markdown.header import Header
from memfabric.search.catalog.links import Links
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo
from memfabric.store.file import StoredFile
from memfabric.topics.linking import broken_links
from memfabric.view.view import View


@dataclass(frozen=True)
class File:
    """A file as it is read. Its fields are what `memfabric read --json` prints."""

    name: str
    text: str
    version: str
    size: int
    updated: datetime
    header: Header
    entries: tuple[Entry, ...]
    backlinks: tuple[str, ...] = ()
    broken_links: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, file: StoredFile) -> "File":
        updated = datetime.fromtimestamp(file.modified).astimezone()
        return cls(name, file.text, file.version, file.size, updated, file.document.header, file.document.entries)

    @property
    def title(self) -> Heading | None:
        return Document(self.text).title


def read(view: View, name: str, *, links: bool = True, exact: bool = False) -> File:
    view.files.recover()
    file = view.files.open(name, guess=not exact)
    result = File.of(view.files.name_of(file.path), file)

    def with_links(catalog: Catalog) -> File:
        found = Links(catalog)
        nowhere = {names.fold(target) for _, _, target in broken_links(view, found, file.path)}
        return replace(result, backlinks=tuple(found.backlinks(file).values()), broken_links=tuple(sorted(nowhere)))

    if links:
        with suppress(MemFabricError):  # A read does not depend on the index.
            return view.survey(with_links, wait=False)
    return result


def link_targets(view: View, name: str) -> dict[str, str]:
    """Return the name of the file that each link of a file leads to, by the link's target as it is written."""
    file = view.files.open(name, guess=True)
    written = {link.file for link in links.find(file.document) if link.is_to_note}
    found = view.survey(lambda catalog: {target: Links(catalog).resolve(file.path, target) for target in written})
    return {target: view.files.name_of(each.path) for target, each in found.items() if each}


def listing(
    view: View, *, archive: bool = False, prefix: str = "", folder: str | None = None, below: bool = True, **page: Any
) -> list[FileInfo]:
    """List files, as `Memory.list` describes it."""
    meant = None if folder is None else view.folders.named(folder)
    if meant and names.is_archived(f"{meant}/"):
        archive, below, meant = True, False, names.folder_of(f"{meant}/")
    directly_in = None
    if not below:
        directly_in = view.spaces.home if meant is None else meant
    which = {"archive": archive, "prefix": names.kebab(prefix), "directly_in": directly_in, **page}
    return view.survey(lambda catalog: catalog.within(meant).files(**which))
