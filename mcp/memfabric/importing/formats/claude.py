"""A Claude.ai data export: the chats in `conversations.json`, what Claude remembers, and its projects."""

import html
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from memfabric.importing.formats import documents, markdown_folder
from memfabric.importing.formats.bundle import Member, leads_outside
from memfabric.importing.formats.records import Record, identity, items, json_format, mapping, moment, text
from memfabric.importing.sources import CHAT_OMITS, Facts, Item, Passage, Skip, Transcript
from memfabric.markdown.edits import plain_newlines
from memfabric.markdown.passages import LABEL_CHARACTERS, fenced

_SPEAKERS = {"human": "User", "assistant": "Claude"}
# The report says of these once that they are not imported. A block of any other type is named.
_UNSPOKEN_BLOCKS = ("thinking", "redacted_thinking", "tool_use", "tool_result", "token_budget", "image")
_ROOT = "00000000-0000-4000-8000-000000000000"
_UNSPOKEN = re.compile(
    r"<antThinking>.*?(?:</antThinking>|\Z)\s*"
    r"|```\s*This block is not supported[^`]{0,80}```\s*"
    r"|<antArtifact\b(?P<attributes>(?:[^>\"]|\"[^\"]*\"){0,1000}+)>(?P<content>.*?)(?:</antArtifact>|\Z)\s*",
    re.S | re.I,
)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')

_HEADING = re.compile(r"^(?:#{1,6} +(.{1,60})|\*\*([^*\n]{1,60})\*\*:?|\*([^*\s][^*\n]{0,59})\*)[ \t]*$", re.M)


# Chats


def _is_chat(record: Record) -> bool:
    return "chat_messages" in record


def _read_chats(records: Iterable[Record]) -> Iterator[Item]:
    for chat in records:
        title = text(chat.get("name")).strip()
        called, messages = f"the chat “{title or text(chat.get('uuid')) or 'Untitled'}”", _live_branch(chat)
        kinds = {text(block.get("type")) for message in messages for block in _blocks(message)}
        for kind in sorted(kinds - {"", "text", *_UNSPOKEN_BLOCKS}):
            yield Skip(f"a part of {called}", f"It is a block of the unknown type “{kind}”.")
        turns = [turn for turn in _turns(chat, messages) if turn.text.strip()]
        if not turns:
            yield Skip(called, "It has no text.")
            continue
        source = identity("claude", chat.get("uuid"), chat.get("created_at") or title, turns[0].text)
        yield Transcript(source, title or "Untitled chat", f"Claude chat: {title or turns[0].text}", turns)


def _blocks(message: Record) -> list[Record]:
    return list(map(mapping, items(message.get("content"))))


def _turns(chat: Record, messages: list[Record]) -> Iterator[Passage]:
    when = moment(chat.get("created_at"), chat.get("updated_at"))
    made: dict[str, Record] = {}  # An edit names its document only by id.
    for message in messages:
        when = moment(message.get("created_at")) or when
        sender = text(message.get("sender")).strip()
        speaker = _SPEAKERS.get(sender.lower(), sender)
        blocks = _blocks(message)
        written = "\n\n".join(text(block.get("text")) for block in blocks if block.get("type") == "text")
        # Beside the unspoken blocks, `text` holds the model's thinking and placeholders for its tool calls.
        if not written.strip() and not any(block.get("type") in _UNSPOKEN_BLOCKS for block in blocks):
            written = text(message.get("text"))
        said, calls = (written, []) if speaker == "User" else without_tags(written)
        yield Passage(said, speaker, when)
        calls += [mapping(each.get("input")) for each in blocks if each.get("name") in ("artifacts", "create_file")]
        for document in calls:
            first = made.setdefault(text(document.get("id")), document) if document.get("id") else document
            yield _document(document, first, speaker, when)
        # A long paste is stored as an attachment.
        for attachment in map(mapping, items(message.get("attachments"))):
            label = f"{speaker} attached {text(attachment.get('file_name'))}"
            yield Passage(text(attachment.get("extracted_content")), label, when)


def _document(call: Record, first: Record, speaker: str, when: datetime | None) -> Passage:
    """Return what a tool call wrote. `first` is the call that created the document."""
    path, edit = text(call.get("path")), text(call.get("new_str"))
    title = text(call.get("title") or first.get("title")) or path.rpartition("/")[2] or "a document"
    content = edit or text(call.get("content") or call.get("file_text"))
    is_prose = (text(first.get("type")) or path or "plain").endswith(("markdown", "plain", ".md", ".txt"))
    return Passage(content if is_prose else fenced(content), f"{speaker} {'edited' if edit else 'wrote'} {title}", when)


def _live_branch(chat: Record) -> list[Record]:
    """An edit or a retry is a sibling of the message that it replaces. Walk up from the newest leaf."""
    messages = list(map(mapping, items(chat.get("chat_messages"))))
    positions = {text(message.get("uuid")): position for position, message in enumerate(messages)}
    parents = {}
    for position, message in enumerate(messages):
        parent = text(message.get("parent_message_uuid"))
        opens = parent == _ROOT and message.get("sender") != "assistant"
        # Older exports name no parents, and are in order.
        parents[position] = -1 if opens else positions.get(parent or _ROOT, position - 1)

    def age(position: int) -> tuple[float, int]:
        when = moment(messages[position].get("created_at"))
        return when.timestamp() if when else 0, position

    position = max(parents.keys() - parents.values(), key=age, default=len(messages) - 1)
    branch = []
    while position in parents:
        branch.append(messages[position])
        position = parents.pop(position)  # Popping ends a loop of parents.
    return branch[::-1]


def without_tags(written: str) -> tuple[str, list[Record]]:
    """Exports of 2024 have thinking and documents within the text. Return the rest, and the documents."""
    calls = [
        {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(tag["attributes"])}
        | {"content": tag["content"]}
        for tag in _UNSPOKEN.finditer(written)
        if tag["content"]
    ]
    return _UNSPOKEN.sub("", written), calls


CHATS = json_format("Claude conversations", _is_chat, _read_chats, has_companions=True, omits=CHAT_OMITS)


# Memory and projects, in the export's older layout and its newer one


def _is_memory(record: Record) -> bool:
    return bool(record.keys() & {"conversations_memory", "project_memories", "memory_files"}) or _is_project(record)


def _read_memory(records: Iterable[Record]) -> Iterator[Item]:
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
    """Return the paragraphs of a summary under one id, since Claude rewrites a summary whole."""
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
    yield from markdown_folder.read(members, MEMORY.name)


MEMORY = json_format("Claude memory", _is_memory, _read_memory)
