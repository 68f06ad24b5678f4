"""What Claude.ai remembers, and its projects, in the export's older layout and its newer one."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from memfabric.importing.formats import documents, markdown_folder
from memfabric.importing.formats.bundle import Member, leads_outside
from memfabric.importing.formats.records import Record, identity, items, json_format, mapping, moment, text
from memfabric.importing.sources import Facts, Item, Passage, Skip
from memfabric.markdown.edits import plain_newlines
from memfabric.markdown.passages import LABEL_CHARACTERS

_HEADING = re.compile(r"^(?:#{1,6} +(.{1,60})|\*\*([^*\n]{1,60})\*\*:?|\*([^*\s][^*\n]{0,59})\*)[ \t]*$", re.M)


def _fits(record: Record) -> bool:
    return bool(record.keys() & {"conversations_memory", "project_memories", "memory_files"}) or _is_project(record)


def _read(records: Iterable[Record]) -> Iterator[Item]:
    records = list(records)
    projects = {text(each.get("uuid")): text(each.get("name")) for each in records if _is_project(each)}
    for record in records:
        if _is_project(record):
            yield from _project(record)
            continue
        if passages := _summary(record.get("conversations_memory"), text(record.get("account_uuid"))):
            yield Facts("claude-memory", "What Claude remembered from conversations", passages)
        for uuid, markdown in mapping(record.get("project_memories")).items():
            if passages := _summary(markdown, uuid):
                yield _about_project(uuid, projects.get(uuid) or uuid[:8], passages)
        yield from _files(map(mapping, items(record.get("memory_files"))))


def _is_project(record: Record) -> bool:
    return "uuid" in record and bool(record.keys() & {"prompt_template", "docs"})


def _project(project: Record) -> Iterator[Item]:
    name = text(project.get("name")) or text(project.get("uuid"))[:8]
    if project.get("is_starter_project") is True:
        yield Skip(f"the project {name}", "It is Claude's own sample.")
        return
    when = moment(project.get("updated_at"), project.get("created_at"))
    labels = {"description": "Description", "prompt_template": "The project's instructions"}
    passages = [Passage(text(project.get(key)), label, when, id=key) for key, label in labels.items()]
    if passages := [passage for passage in passages if passage.text.strip()]:
        yield _about_project(text(project.get("uuid")), name, passages)
    for document in map(mapping, items(project.get("docs"))):
        filename = text(document.get("filename")) or name
        if (content := text(document.get("content"))).strip():
            yield documents.transcript(re.sub(r"\.\w{1,5}$", "", filename), content, f"the Claude project {name}")
        else:
            yield Skip(f"{filename} of the project {name}", "It has no text.")


def _about_project(uuid: str, name: str, passages: list[Passage]) -> Facts:
    source = identity("claude-project", uuid, name)
    # Its date is that of the project's last change, whatever that was.
    return Facts(f"claude-project-{name}", f"The Claude project {name}", passages, can_recur=False, source=source)


def _summary(markdown: object, subject: str) -> list[Passage]:
    """Claude rewrites a summary whole, so a later one replaces it."""
    return [replace(passage, id=subject) for passage in _paragraphs(text(markdown))]


def _paragraphs(markdown: str) -> Iterator[Passage]:
    """Label each paragraph with the heading, or line in bold or italics, above it. A lone heading is a fact."""
    label = ""
    bare: re.Match[str] | None = None  # The last heading, while nothing is under it.
    spaced = _HEADING.sub(r"\n\g<0>\n", plain_newlines(markdown))
    for paragraph in filter(None, map(str.strip, re.split(r"\n\s*\n", spaced))):
        if heading := _HEADING.fullmatch(paragraph):
            words = next(filter(None, heading.groups()))
            both = f"{label}: {words}"
            if bare and bare.lastindex != heading.lastindex and len(both) <= LABEL_CHARACTERS:
                words = both
            elif bare:
                yield Passage(label)
            label = words
        else:
            yield Passage(paragraph, label)
        bare = heading
    if bare:
        yield Passage(label)


def _files(files: Iterable[Record]) -> Iterator[Item]:
    members = []
    for file in files:
        # These paths are Claude's own, which start at a root of its own.
        path, data = text(file.get("path")).lstrip("/"), text(file.get("content")).encode(errors="replace")
        modified = when.timestamp() if (when := moment(file.get("updated_at"))) else None
        if leads_outside(path):
            yield Skip(path, "Its path leads outside the export.")
        else:
            members.append(Member(path or "note", len(data), modified, partial(io.BytesIO, data)))
    yield from markdown_folder.read(members, FORMAT.name)


FORMAT = json_format("Claude memory", _fits, _read)
