"""A folder of markdown: Obsidian, Logseq, a Notion export, basic-memory or Claude Code's memory."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from urllib.parse import unquote

from memfabric.errors import TooLarge, Unreadable
from memfabric.importing.apply import outline_name
from memfabric.importing.destination import numbered, usable_name
from memfabric.importing.formats import documents
from memfabric.importing.formats.bundle import Member
from memfabric.importing.sources import Item, Note, Notebook, Skip, Transcript
from memfabric.markdown import names
from memfabric.store.limits import MAX_TOPIC_BYTES

FORMAT = "markdown notes"
SUFFIXES = (".md", ".markdown")

_LOGSEQ_BACKUP = re.compile(r"(?:^|/)logseq/(?:bak|version-files)/")
_NOTION_ID = re.compile(r" [0-9a-f]{32}(?=/|$)")


def read(
    members: Sequence[Member], source: str, *, prefix: str = "", attached: Mapping[str, Transcript] | None = None
) -> Iterator[Item]:
    """Every name will start with `prefix`. `attached` has the documents that come with the notes, by path."""
    papers = dict(attached or {})
    notes: dict[str, Note] = {}  # By the name that each has if the folders are flattened.
    # Of two notes with one file name, that nearer the top keeps it, as in Obsidian.
    for member in sorted(members, key=lambda member: (member.path.count("/"), member.path)):
        if _LOGSEQ_BACKUP.search(member.path):
            yield Skip(member.path, "It is one of Logseq's own backups.")
            continue
        try:
            text = member.text()
        except (Unreadable, TooLarge) as error:
            yield Skip(member.path, str(error))
            continue
        written = posixpath.join(posixpath.dirname(member.path), member.stem)
        place = _NOTION_ID.sub("", written)
        if not text.strip():
            yield Skip(member.path, "It is empty.")
        elif member.size > MAX_TOPIC_BYTES:
            papers[member.path] = documents.transcript(posixpath.basename(place), text, member.path)
            yield papers[member.path]
        else:
            short, longer = _flat_names(place, prefix, decode=True)
            name = next(name for name in chain([short], numbered(longer)) if name not in notes)
            path, former = f"{name}.md", _flat_names(written, prefix, decode=False)
            nested = path if prefix else f"{place}.md"
            notes[name] = Note(member.path, path, member.size, member.modified, member.read, None, former, nested)
    # Of several copies of a document, only the first is imported.
    outlines = {tuple(paper.passages): outline_name(paper) for paper in reversed(papers.values())}
    outlined = {path: outlines[tuple(paper.passages)] for path, paper in papers.items()}
    yield Notebook(list(notes.values()), source=source, documents=outlined)


def _flat_names(place: str, prefix: str, *, decode: bool) -> tuple[str, str]:
    """A note's name, and that with its folder for when another note has the first. Logseq writes `?` as `%3F`."""
    folder, stem = posixpath.split(place)
    stem = unquote(stem) if decode else stem
    archive = names.ARCHIVE if f"{folder}/" == names.ARCHIVE and not prefix else ""
    lead = "" if f"{names.kebab(stem)}-".startswith(f"{prefix}-") else prefix
    longer = f"{prefix} {posixpath.basename(folder)} {stem}"
    return archive + usable_name(f"{lead} {stem}", "note"), archive + usable_name(longer, "note")
