"""ChatGPT's saved memories, as a browser script saves them."""

from collections.abc import Iterable, Iterator

from memfabric.importing.formats.records import Record, json_format, moment, stable_id, text
from memfabric.importing.sources import Facts, Item, Passage, Skip


def _fits(record: Record) -> bool:
    return "content" in record and "memories" in record.get("_wrapper", ())


def _read(records: Iterable[Record]) -> Iterator[Item]:
    passages = []
    for record in records:
        when = moment(record.get("created_at"), record.get("created_timestamp"), record.get("updated_at"))
        if (content := text(record.get("content"))).strip():
            passages.append(Passage(content, when=when, id=stable_id(record)))
        else:
            yield Skip(f"the memory {text(record.get('id'))}", "It has no text.")
    yield Facts("chatgpt-memories", "What ChatGPT remembered", passages)


FORMAT = json_format("ChatGPT memories", _fits, _read)
