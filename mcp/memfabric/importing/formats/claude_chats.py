"""`conversations.json` of a Claude.ai data export."""

from collections.abc import Iterable, Iterator

from memfabric.errors import Message
from memfabric.importing.formats.records import Record, identity, items, mapping, moment, text
from memfabric.results.sources import Item, Passage, Skip, Transcript

FORMAT = "Claude conversations"

_SPEAKERS = {"human": "User", "assistant": "Claude"}


def recognizes(record: Record) -> bool:
    return "chat_messages" in record


def read(records: Iterable[Record]) -> Iterator[Item]:
    for chat in records:
        title = text(chat.get("name")).strip()
        turns = [turn for turn in _turns(chat) if turn.text.strip()]
        if not turns:
            yield Skip(f"the chat “{title or text(chat.get('uuid')) or 'Untitled'}”", Message("import_formats.no_text"))
            continue
        source = identity("claude", chat.get("uuid"), chat.get("created_at") or title, turns[0].text)
        yield Transcript(source, title or "Untitled chat", f"Claude chat: {title or turns[0].text}", turns)


def _turns(chat: Record) -> Iterator[Passage]:
    when = moment(chat.get("created_at"), chat.get("updated_at"))
    for message in map(mapping, items(chat.get("chat_messages"))):
        when = moment(message.get("created_at")) or when
        sender = text(message.get("sender")).strip()
        speaker = _SPEAKERS.get(sender.lower(), sender)
        # `text` also holds the model's thinking, and placeholders for its tool calls.
        blocks = map(mapping, items(message.get("content")))
        said = "\n\n".join(text(block.get("text")) for block in blocks if block.get("type") == "text")
        yield Passage(said if said.strip() else text(message.get("text")), speaker, when)
        # A long paste is stored as an attachment.
        for attachment in map(mapping, items(message.get("attachments"))):
            label = f"{speaker} attached {text(attachment.get('file_name'))}"
            yield Passage(text(attachment.get("extracted_content")), label, when)
