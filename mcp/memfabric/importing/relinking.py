"""Keeping the links between imported notes, whatever names the notes are given."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from memfabric.importing.batch import Batch
from memfabric.importing.pairing import Incoming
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
        self, batch: Batch, notes: Sequence[Incoming], others: Mapping[str, str], *, keeps_folders: bool
    ) -> None:
        """`others` has the memory's path for each file of the source that is not among the notes."""
        self._keeps_folders = keeps_folders
        self._before, self._after = _Notes(), _Notes()
        self._paths = dict(others)
        for path in others:
            self._before.add(keys_of(path, Document("")))
        for path in {*batch.to.look_again(), *self._paths.values()}:
            self._after.add(keys_of(path, Document("")))
        for note in (note for note in notes if note.path):
            document = Document(note.text())
            self._paths[note.key] = note.path
            self._before.add([*keys_of(note.key, document), *_other_keys(note.key, document)])
            # Where notes are flattened, a link to a name in a YAML header has always become one to the file.
            has_yaml = bool(header.fields(document.text))
            self._after.add(keys_of(note.path, Document("") if has_yaml and not keeps_folders else document))

    def relinked(self, note: Incoming) -> str:
        def rewritten(link: Link) -> str | None:
            target = link.file.removeprefix("memory://")
            leaves = posixpath.normpath(posixpath.join(posixpath.dirname(note.key), target)).startswith("../")
            meant = self._before.resolve(note.key, target) if target and not leaves else None
            # Only a wikilink goes by an alias or a title.
            if not meant or (link.kind != "wiki" and meant.by != By.NAME):
                return None
            path, found = self._paths[meant.path], self._after.resolve(note.path, link.file)
            if found and found.path == path and (link.kind == "wiki" or self._keeps_folders) and link.is_to_note:
                return None
            return link.as_wikilink(names.fold(path))

        return links.rewrite(Document(note.text()), rewritten)


def _other_keys(path: str, document: Document) -> list[Candidate]:
    """What else basic-memory and Claude Code call a note in links."""
    fields = header.fields(document.text)
    values = [fields[key].partition(":")[2] for key in ("title", "name", "permalink") if key in fields]
    return [Candidate(path, names.flatten(value), By.ALIAS) for value in values if re.search(r"\w", value)]
