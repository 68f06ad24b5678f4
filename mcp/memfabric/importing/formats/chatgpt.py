"""The chats in the `conversations.json` of a ChatGPT data export."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memfabric.importing.formats.records import Record, identity, items, json_format, mapping, moment, text
from memfabric.importing.sources import CHAT_OMITS, Item, Passage, Skip, Transcript
from memfabric.markdown.passages import fenced

# Whatever else the assistant writes is addressed to a tool.
_SPEAKERS = {
    ("user", "all"): "User",
    ("assistant", "all"): "ChatGPT",
    ("assistant", "bio"): "ChatGPT to memory",
}
_SAID = ("text", "multimodal_text", "code", "")
_CANVAS = {"canmore.create_textdoc": "wrote", "canmore.update_textdoc": "edited"}
_MARKER = re.compile("( ?)\ue200([^\ue200\ue201\n]*+)\ue201?|[\ue201-\ue206]")


def _is_chat(record: Record) -> bool:
    return "mapping" in record and bool(record.keys() & {"title", "current_node", "create_time"})


def _read_chats(records: Iterable[Record]) -> Iterator[Item]:
    seen: Counter[str] = Counter()
    for chat in records:
        title = text(chat.get("title")).strip()
        turns = [turn for turn in _turns(chat) if turn.text.strip()]
        own_id = chat.get("conversation_id") or chat.get("id")
        if chat.get("is_do_not_remember") is True or not turns:
            reason = "It was kept out of ChatGPT's memory." if turns else "It has no text."
            yield Skip(f"the chat “{title or text(own_id) or 'Untitled'}”", reason)
            continue
        source = identity("chatgpt", own_id, chat.get("create_time") or title, turns[0].text)
        if not own_id and not chat.get("create_time"):  # Then only their order tells two that begin alike apart.
            seen[source] += 1
            if seen[source] > 1:
                source += f"-{seen[source]}"
        yield Transcript(source, title or "Untitled chat", f"ChatGPT chat: {title or turns[0].text}", turns)


def _turns(chat: Record) -> Iterator[Passage]:
    when = moment(chat.get("create_time"), chat.get("update_time"))
    canvas: Record = {}  # The last document made, which edits apply to.
    for message in _branch_shown(chat):
        when = moment(message.get("create_time")) or when
        role, recipient = text(mapping(message.get("author")).get("role")), text(message.get("recipient")) or "all"
        speaker = _SPEAKERS.get((role, recipient))
        content = mapping(message.get("content"))
        hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
        parts = items(content.get("parts")) or [content.get("text")]
        written = "\n\n".join(filter(None, map(_part, parts)))
        if role == "assistant" and recipient in _CANVAS:
            call = mapping(_parsed(written)) or {"content": written}
            canvas = call if "content" in call else canvas
            pieces = [call.get("content"), *(mapping(each).get("replacement") for each in items(call.get("updates")))]
            said = without_markers("\n\n".join(filter(None, map(text, pieces))))
            label = f"ChatGPT {_CANVAS[recipient]} {text(canvas.get('name')) or 'a document'}"
            yield Passage(fenced(said) if text(canvas.get("type")).startswith("code") else said, label, when)
        elif speaker and not hidden and text(content.get("content_type")) in _SAID:
            yield Passage(without_markers(written), speaker, when)


def without_markers(written: str) -> str:
    """Replace the markers that ChatGPT writes into a reply by the words that they stand for."""
    return _MARKER.sub(_resolved, written)


def _resolved(marker: re.Match[str]) -> str:
    """Return the words that a marker stands for. Citations and widgets stand for none."""
    kind, _, rest = (marker[2] or "").partition("\ue202")
    fields = rest.split("\ue202")
    if kind.endswith("entity") or kind == "product":
        shown = "".join(map(text, items(_parsed(fields[0]))[1:2]))
    else:
        shown = fields[0] if kind in ("url", "link_title", "video") else ""
        shown += "".join(f" ({each})" for each in fields[1:] if shown and each.startswith("http"))
    return marker[1] + shown if shown else ""


def _parsed(written: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(written, strict=False)
    return None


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


CHATS = json_format("ChatGPT conversations", _is_chat, _read_chats, has_companions=True, omits=CHAT_OMITS)
