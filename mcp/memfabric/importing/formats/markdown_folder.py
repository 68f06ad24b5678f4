"""A folder of markdown (Obsidian, basic-memory, Claude Code's memory), made flat with its links kept working."""

import posixpath
import unicodedata
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from memfabric.errors import Message, TooLarge, Unreadable
from memfabric.importing.apply import outline_name
from memfabric.importing.batch import numbered, usable_name
from memfabric.importing.formats import documents
from memfabric.importing.formats.bundle import Member
from memfabric.markdown import header, links, names
from memfabric.markdown.document import Document
from memfabric.markdown.links import as_wikilinks
from memfabric.results.limits import MAX_TOPIC_BYTES
from memfabric.results.sources import Item, Note, Notebook, Skip, Transcript

FORMAT = "markdown notes"
SUFFIXES = (".md", ".markdown")


def read(
    members: Sequence[Member], *, prefix: str = "", attached: Mapping[str, Transcript] | None = None
) -> Iterator[Item]:
    """Every name will start with `prefix`. `attached` has the documents that come with the notes, by path."""
    papers = dict(attached or {})
    kept: dict[str, Member] = {}  # By the name that each is given.
    titles: dict[str, str] = {}
    # Of two notes with one file name, that nearer the top keeps it, as in Obsidian.
    for member in sorted(members, key=lambda member: _nearness(member.path)):
        try:
            text = member.text()
        except (Unreadable, TooLarge) as error:
            yield Skip(member.path, str(error))
            continue
        if not text.strip():
            yield Skip(member.path, Message("import_formats.empty"))
        elif member.size > MAX_TOPIC_BYTES:
            papers[member.path] = documents.transcript(member.stem, text, member.path)
            yield papers[member.path]
        else:
            short, longer = _names_for(member, prefix)
            name = next(name for name in chain([short], numbered(longer)) if name not in kept)
            kept[name] = member
            titles |= {names.fold(title): name for title in _titles(text)}
    # Of several copies of a document, only the first is imported.
    outlines = {paper.source: outline_name(paper) for paper in reversed(papers.values())}
    by_path = {path: outlines[paper.source] for path, paper in papers.items()}
    files = _by_ending(by_path | {member.path: name for name, member in kept.items()})
    anywhere = titles | {key: name for name, member in reversed(kept.items()) for key in _spellings(member)}
    beside: dict[str, dict[str, str]] = defaultdict(dict)
    for name, member in reversed(kept.items()):
        beside[posixpath.dirname(member.path)][names.fold(member.stem)] = name
    notes = []
    for name, member in kept.items():
        targets = ChainMap(beside[posixpath.dirname(member.path)], anywhere)
        relinked = partial(_relinked, member, targets, files)
        other_names = _names_for(member, prefix)
        notes.append(Note(member.path, f"{name}.md", member.size, member.modified, relinked, member.read, other_names))
    yield Notebook(notes)


def _names_for(member: Member, prefix: str) -> tuple[str, str]:
    """Its name, and that with its folder for when another note has the first."""
    folder = posixpath.dirname(member.path)
    place = names.ARCHIVE if f"{folder}/" == names.ARCHIVE and not prefix else ""
    lead = "" if f"{names.kebab(member.stem)}-".startswith(f"{prefix}-") else prefix
    longer = f"{prefix} {posixpath.basename(folder)} {member.stem}"
    return place + usable_name(f"{lead} {member.stem}", "note"), place + usable_name(longer, "note")


def _spellings(member: Member) -> list[str]:
    """A link gives the file's name, after as many of its folders as it likes."""
    parts = [*member.path.split("/")[:-1], member.stem]
    return [names.fold("/".join(parts[start:])) for start in range(len(parts))]


def _titles(text: str) -> list[str]:
    """What else links may call a note."""
    fields = header.fields(text)
    values = [fields[key].partition(":")[2] for key in ("title", "name", "permalink") if key in fields]
    return [*header.read_header(text).aliases, *values, *(f"memory://{value}" for value in values)]


def _by_ending(files: Mapping[str, str]) -> dict[str, str]:
    """The names by each path as it is, and loosely by its end. Of several files, that nearest the top is meant."""
    found: dict[str, str] = {}
    for path in sorted(files, key=_nearness, reverse=True):
        parts = _loosely(path).split("/")
        found |= {"/".join(parts[start:]): files[path] for start in range(len(parts))}
    return found | dict(files)


def _nearness(path: str) -> tuple[int, str]:
    return path.count("/"), path


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _relinked(member: Member, targets: Mapping[str, str], files: Mapping[str, str]) -> bytes:
    def name_of(file: str) -> str | None:
        nearby = posixpath.normpath(posixpath.join(posixpath.dirname(member.path), file))
        paths = (path + suffix for path in (nearby, file.lstrip("/")) for suffix in ("", ".md"))
        return next(filter(None, (files.get(path) or files.get(_loosely(path)) for path in paths)), None)

    document = Document(member.read().decode())
    # A link that reaches its note as it stands is left as it was written.
    moved = {name: targets[name] for name in links.linked_names(document) if targets.get(name, name) != name}
    return as_wikilinks(links.relink(document, moved), name_of).encode()
