"""`conversations.json` of a Claude.ai data export."""

import html
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from memfabric.importing.formats.records import Record, identity, items, json_format, mapping, moment, text
from memfabric.importing.sources import CHAT_OMITS, Item, Passage, Skip, Transcript
from memfabric.markdown.passages import fenced

_SPEAKERS = {"human": "User", "assistant": "Claude"}
_ROOT = "00000000-0000-4000-8000-000000000000"
_UNSPOKEN = re.compile(
    r"<antThinking>.*?(?:</antThinking>|\Z)\s*"
    r"|```\s*This block is not supported[^`]{0,80}```\s*"
    r"|<antArtifact\b(?P<attributes>(?:[^>\"]|\"[^\"]*\"){0,1000}+)>(?P<content>.*?)(?:</antArtifact>|\Z)\s*",
    re.S | re.I,
)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def _fits(record: Record) -> bool:
    return "chat_messages" in record


def _read(records: Iterable[Record]) -> Iterator[Item]:
    for chat in records:
        title = text(chat.get("name")).strip()
        turns = [turn for turn in _turns(chat) if turn.text.strip()]
        if not turns:
            yield Skip(f"the chat “{title or text(chat.get('uuid')) or 'Untitled'}”", "It has no text.")
            continue
        source = identity("claude", chat.get("uuid"), chat.get("created_at") or title, turns[0].text)
        yield Transcript(source, title or "Untitled chat", f"Claude chat: {title or turns[0].text}", turns)


def _turns(chat: Record) -> Iterator[Passage]:
    when = moment(chat.get("created_at"), chat.get("updated_at"))
    made: dict[str, Record] = {}  # An edit names its document only by id.
    for message in _live_branch(chat):
        when = moment(message.get("created_at")) or when
        sender = text(message.get("sender")).strip()
        speaker = _SPEAKERS.get(sender.lower(), sender)
        blocks = list(map(mapping, items(message.get("content"))))
        written = "\n\n".join(text(block.get("text")) for block in blocks if block.get("type") == "text")
        # Beside blocks of other types, `text` holds the model's thinking and placeholders for its tool calls.
        if not written.strip() and all(block.get("type") in ("text", None) for block in blocks):
            written = text(message.get("text"))
        said, documents = (written, []) if speaker == "User" else without_tags(written)
        yield Passage(said, speaker, when)
        documents += [mapping(each.get("input")) for each in blocks if each.get("name") in ("artifacts", "create_file")]
        for document in documents:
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
    """Exports of 2024 have thinking and documents within the text. Returns the rest, and the documents."""
    documents = [
        {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(tag["attributes"])}
        | {"content": tag["content"]}
        for tag in _UNSPOKEN.finditer(written)
        if tag["content"]
    ]
    return _UNSPOKEN.sub("", written), documents


FORMAT = json_format("Claude conversations", _fits, _read, has_companions=True, omits=CHAT_OMITS)
