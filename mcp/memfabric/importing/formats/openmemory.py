"""An OpenMemory backup, whose `memories.json` and `memories.jsonl.gz` hold the same memories."""

from collections.abc import Iterable, Iterator

from memfabric.importing.formats.records import Record, json_format, moment, stable_id, text
from memfabric.importing.sources import Facts, Item, Passage, Skip


def _fits(record: Record) -> bool:
    return "content" in record and ("state" in record or "apps" in record.get("_wrapper", ()))


def _read(records: Iterable[Record]) -> Iterator[Item]:
    passages = []
    for record in {str(each.get("id") or each["content"]): each for each in records}.values():
        if record.get("state") == "deleted":
            yield Skip(f"the memory {text(record.get('id'))}", "It was deleted in OpenMemory.")
        elif (content := text(record["content"])).strip():
            when = moment(record.get("created_at"), record.get("updated_at"))
            passages.append(Passage(content, when=when, id=stable_id(record)))
        else:
            yield Skip(f"the memory {text(record.get('id'))}", "It has no text.")
    yield Facts("openmemory-memories", "What OpenMemory remembered", passages)


FORMAT = json_format(
    "OpenMemory backup", _fits, _read, omits="The metadata and categories of memories are not imported."
)
