"""Keeping the links between imported notes, whatever names the notes are given.

A link is rewritten only if it leads to a note of the source and would no longer lead there. Any other stays as it is.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from memfabric.importing.sources import Note
from memfabric.markdown import header, links, names
from memfabric.markdown.document import Document
from memfabric.markdown.links import Link
from memfabric.markdown.resolving import By, Candidate, keys_for, keys_of, resolve


class _Notes:
    """Some notes, by the keys that links look under."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[Candidate]] = defaultdict(list)

    def add(self, candidates: Iterable[Candidate]) -> None:
        for each in candidates:
            self._by_key[each.key].append(each)

    def resolve(self, source: str, target: str) -> Candidate | None:
        return resolve(source, target, [each for key in keys_for(target) for each in self._by_key.get(key, ())])


class Relinker:
    def __init__(
        self, notes: Iterable[Note], paths: Mapping[str, str], existing: Iterable[str], *, keeps_folders: bool
    ) -> None:
        """`paths` maps each file of the source to its path in the memory. `existing` has the memory's own paths."""
        self._keeps_folders, self._paths = keeps_folders, paths
        self._before, self._after = _Notes(), _Notes()
        for origin in paths:
            self._before.add(keys_of(origin, Document("")))
        for path in {*existing, *paths.values()}:
            self._after.add(keys_of(path, Document("")))
        for note in notes:
            document = Document(note.read())
            self._before.add([*keys_of(note.origin, document), *_other_keys(note.origin, document)])
            # Where notes are flattened, a link to a name in a YAML header becomes a link to the file.
            if keeps_folders or not header.fields(document.text):
                self._after.add(keys_of(paths[note.origin], document))

    def relinked(self, note: Note) -> str:
        return links.rewrite(Document(note.read()), lambda link: self._rewritten(note.origin, link))

    def _rewritten(self, origin: str, link: Link) -> str | None:
        if not (meant := self._meant(origin, link)):
            return None
        own, path = self._paths[origin], self._paths[meant.path]
        found = self._after.resolve(own, link.file)
        still_leads_there = found and found.path == path and link.is_to_note
        if still_leads_there and (link.kind == "wiki" or self._keeps_folders):
            return None
        if link.kind == "wiki" or _fits_a_wikilink(link):
            return link.as_wikilink(names.fold(path))
        relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{own}"))
        return link.pointing_to_file(relative)

    def _meant(self, origin: str, link: Link) -> Candidate | None:
        """Return the note of the source that a link leads to, if that is certain."""
        target = link.file.removeprefix("memory://")
        leaves = posixpath.normpath(posixpath.join(posixpath.dirname(origin), target)).startswith("../")
        meant = self._before.resolve(origin, target) if target and not leaves else None
        if not meant or meant.by == By.NAME:
            return meant
        # Only a wikilink goes by an alias or a title. Dendron writes `[[label|file]]`, whose label may be a title.
        named_last = link.kind == "wiki" and "|" in link.match[0] and self._before.resolve(origin, link.shown)
        return meant if link.kind == "wiki" and not (named_last and named_last.by == By.NAME) else None


def _fits_a_wikilink(link: Link) -> bool:
    """Tell whether a wikilink can say all that a link does. It has no definitions, titles or nested brackets."""
    label = link.match["label"] if link.kind == "inline" else None
    return label is not None and "[" not in label and not link.match["title"]


def _other_keys(path: str, document: Document) -> list[Candidate]:
    """Return what else basic-memory and Claude Code call a note in links."""
    fields = header.fields(document.text)
    values = [fields[key].partition(":")[2] for key in ("title", "name", "permalink") if key in fields]
    return [Candidate(path, names.flatten(value), By.ALIAS) for value in values if re.search(r"\w", value)]
