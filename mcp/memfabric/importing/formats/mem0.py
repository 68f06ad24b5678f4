"""What mem0's `get_all()` returns, in Python's spelling or JavaScript's: a topic for each user or agent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memfabric.importing.formats.records import Record, json_format, moment, stable_id, text
from memfabric.importing.sources import Facts, Item, Passage, Skip

_DEFAULT_LIMIT = 20


def _fits(record: Record) -> bool:
    return "memory" in record and isinstance(record["memory"], str | None)


def _read(records: Iterable[Record]) -> Iterator[Item]:
    owners: dict[str, list[Passage]] = defaultdict(list)
    for given in records:
        record = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in given.items()}
        if not (fact := text(record["memory"])).strip():
            yield Skip(f"the memory {text(record.get('id'))}", "It has no text.")
            continue
        owner = str(record.get("user_id") or record.get("agent_id") or "")
        when = moment(record.get("created_at"), record.get("updated_at"))
        until = moment(record.get("expiration_date"))
        owners[owner].append(Passage(fact, when=when, expires=until and until.date(), id=stable_id(record)))
    for owner, passages in owners.items():
        description = f"What mem0 remembered for {owner}" if owner else "What mem0 remembered"
        yield Facts(f"mem0-{owner or 'memories'}", description, passages)
    if sum(map(len, owners.values())) == _DEFAULT_LIMIT:
        rest = f"any memories after the first {_DEFAULT_LIMIT}"
        yield Skip(rest, "mem0's get_all() stops there unless it is given a higher limit.")


FORMAT = json_format("mem0 memories", _fits, _read, omits="The metadata and categories of memories are not imported.")
