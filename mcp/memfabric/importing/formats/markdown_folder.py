"""A folder of markdown: Obsidian, Logseq, Foam, Dendron, a Notion export, basic-memory or Claude Code's memory."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from urllib.parse import unquote

from memfabric.errors import Invalid, Unreadable
from memfabric.importing.destination import numbered, outline_name, usable_name
from memfabric.importing.formats import documents
from memfabric.importing.formats.bundle import Member
from memfabric.importing.sources import Item, Note, Notebook, Skip, Transcript
from memfabric.markdown import names
from memfabric.store.limits import MAX_TOPIC_BYTES

NAME = "markdown notes"
SUFFIXES = (".md", ".markdown")
NOTION = "Notion"  # The source of all Notion's pages: their paths have ids, while each export has another file name.
NOTION_ID = re.compile(r" [0-9a-f]{32}(?=/|$|\.md$)")

_LOGSEQ_BACKUP = re.compile(r"(?:^|/)logseq/(?:bak|version-files)/")


def read(
    members: Sequence[Member], source: str = "", *, prefix: str = "", attached: Mapping[str, Transcript] | None = None
) -> Iterator[Item]:
    """Yield the notes. Every name will start with `prefix`. `attached` has the documents beside them, by path."""
    papers = dict(attached or {})
    notes: dict[str, Note] = {}  # By the name that each has if the folders are flattened.
    # Of two notes with one file name, the one nearer the top keeps it, as in Obsidian.
    for member in sorted(members, key=lambda member: (member.path.count("/"), member.path)):
        if _LOGSEQ_BACKUP.search(member.path):
            yield Skip(member.path, "It is one of Logseq's own backups.")
            continue
        try:
            text = member.text()
        except (Invalid, Unreadable) as error:
            yield Skip(member.path, str(error))
            continue
        place = NOTION_ID.sub("", posixpath.join(posixpath.dirname(member.path), member.stem))
        if not text.strip():
            yield Skip(member.path, "It is empty.")
        elif member.size > MAX_TOPIC_BYTES:
            papers[member.path] = documents.transcript(posixpath.basename(place), text, member.path)
            yield papers[member.path]
        else:
            short, longer = _flat_names(place, prefix)
            name = next(name for name in chain([short], numbered(longer)) if name not in notes)
            nested = f"{name}.md" if prefix else f"{place}.md"
            notes[name] = Note(member.path, f"{name}.md", nested, member.size, member.modified, member.text)
    if notes and all(NOTION_ID.search(note.origin) for note in notes.values()):
        source = NOTION
    # Of several copies of a document, only the first is imported.
    outlines = {tuple(paper.passages): outline_name(paper.title) for paper in reversed(papers.values())}
    outlined = {path: outlines[tuple(paper.passages)] for path, paper in papers.items()}
    yield Notebook(list(notes.values()), source, outlined, prefix)


def _flat_names(place: str, prefix: str) -> tuple[str, str]:
    """Return a note's name, and a longer one with its folder in case another note has the first."""
    folder, stem = posixpath.split(place)
    stem = unquote(stem)  # Logseq writes `?` as `%3F`.
    archive = names.ARCHIVE if f"{folder}/" == names.ARCHIVE and not prefix else ""
    lead = "" if f"{names.kebab(stem)}-".startswith(f"{prefix}-") else prefix
    longer = f"{prefix} {posixpath.basename(folder)} {stem}"
    return archive + usable_name(f"{lead} {stem}", "note"), archive + usable_name(longer, "note")
