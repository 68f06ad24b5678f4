"""What mem0's `get_all()` returns: a topic for each user or agent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memfabric.errors import Message
from memfabric.importing.formats.records import Record, moment, text
from memfabric.results.sources import Facts, Item, Passage, Skip

FORMAT = "mem0 memories"


def recognizes(record: Record) -> bool:
    return "memory" in record and isinstance(record["memory"], str | None)


def read(records: Iterable[Record]) -> Iterator[Item]:
    owners: dict[str, list[Passage]] = defaultdict(list)
    for record in records:
        if not (fact := text(record["memory"])).strip():
            yield Skip(f"the memory {text(record.get('id'))}", Message("import_formats.no_text"))
            continue
        owner = str(record.get("user_id") or record.get("agent_id") or "")
        when, until = (
            moment(record.get("created_at"), record.get("updated_at")),
            moment(record.get("expiration_date")),
        )
        owners[owner].append(Passage(fact, when=when, expires=until and until.date()))
    for owner, passages in owners.items():
        description = f"What mem0 remembered for {owner}" if owner else "What mem0 remembered"
        yield Facts(f"mem0-{owner or 'memories'}", description, passages)
