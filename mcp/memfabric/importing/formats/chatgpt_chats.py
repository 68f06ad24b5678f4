"""`conversations.json` of a ChatGPT data export, or its numbered parts."""

from collections import Counter
from collections.abc import Iterable, Iterator

from memfabric.errors import Message
from memfabric.importing.formats.records import Record, identity, items, mapping, moment, text
from memfabric.results.sources import Item, Passage, Skip, Transcript

FORMAT = "ChatGPT conversations"

# Whatever else the assistant writes is addressed to a tool.
_SPEAKERS = {
    ("user", "all"): "User",
    ("assistant", "all"): "ChatGPT",
    ("assistant", "bio"): "ChatGPT to memory",
}
_SAID = ("text", "multimodal_text", "code", "")


def recognizes(record: Record) -> bool:
    return "mapping" in record and bool(record.keys() & {"title", "current_node", "create_time"})


def read(records: Iterable[Record]) -> Iterator[Item]:
    seen: Counter[str] = Counter()
    for chat in records:
        title = text(chat.get("title")).strip()
        turns = list(_turns(chat))
        own_id = chat.get("conversation_id") or chat.get("id")
        if not turns:
            yield Skip(f"the chat “{title or text(own_id) or 'Untitled'}”", Message("import_formats.no_text"))
            continue
        source = identity("chatgpt", own_id, chat.get("create_time") or title, turns[0].text)
        if not own_id and not chat.get("create_time"):  # Then only their order tells two that begin alike apart.
            seen[source] += 1
            source += f"-{seen[source]}" * (seen[source] > 1)
        yield Transcript(source, title or "Untitled chat", f"ChatGPT chat: {title or turns[0].text}", turns)


def _turns(chat: Record) -> Iterator[Passage]:
    when = moment(chat.get("create_time"), chat.get("update_time"))
    for message in _branch_shown(chat):
        when = moment(message.get("create_time")) or when
        role = text(mapping(message.get("author")).get("role"))
        speaker = _SPEAKERS.get((role, text(message.get("recipient")) or "all"))
        content = mapping(message.get("content"))
        hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
        parts = items(content.get("parts")) or [content.get("text")]
        said = "\n\n".join(filter(None, map(_part, parts)))
        if speaker and not hidden and text(content.get("content_type")) in _SAID and said.strip():
            yield Passage(said, speaker, when)


def _branch_shown(chat: Record) -> list[Record]:
    """Edits and retries make a tree. Walk up from the node on screen, as newer exports list no children."""
    nodes = {key: mapping(node) for key, node in mapping(chat.get("mapping")).items()}
    key = text(chat.get("current_node"))
    if key not in nodes:
        parents = {text(node.get("parent")) for node in nodes.values()}
        key = next((key for key in reversed(nodes) if key not in parents), "")
    messages = []
    while node := nodes.pop(key, None):  # Popping ends a loop of parents.
        messages.append(mapping(node.get("message")))
        key = text(node.get("parent"))
    return messages[::-1]


def _part(part: object) -> str:
    if not isinstance(part, dict):
        return text(part)
    return text(part.get("text")) or ("[image]" if part.get("content_type") == "image_asset_pointer" else "")
