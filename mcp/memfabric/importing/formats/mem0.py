"""What mem0's `get_all()` returns, in Python's spelling or JavaScript's: a topic for each user or agent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memfabric.importing.formats.records import Record, moment, stable_id, text
from memfabric.importing.sources import Facts, Item, Passage, Skip

FORMAT = "mem0 memories"

_DEFAULT_LIMIT = 20


def recognizes(record: Record) -> bool:
    return "memory" in record and isinstance(record["memory"], str | None)


def read(records: Iterable[Record]) -> Iterator[Item]:
    owners: dict[str, list[Passage]] = defaultdict(list)
    misfiled = set()  # Earlier releases knew no owner in JavaScript's spelling.
    for given in records:
        record = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in given.items()}
        if not (fact := text(record["memory"])).strip():
            yield Skip(f"the memory {text(record.get('id'))}", "It has no text.")
            continue
        owner = str(record.get("user_id") or record.get("agent_id") or "")
        when = moment(record.get("created_at"), record.get("updated_at"))
        until = moment(record.get("expiration_date"))
        owners[owner].append(Passage(fact, when=when, expires=until and until.date(), id=stable_id(record)))
        if given.keys() & {"userId", "agentId"}:
            misfiled.add(owner)
    for owner, passages in owners.items():
        description = f"What mem0 remembered for {owner}" if owner else "What mem0 remembered"
        others = ["mem0-memories"] if owner in misfiled else []
        yield Facts(f"mem0-{owner or 'memories'}", description, passages, other_names=others)
    if sum(map(len, owners.values())) == _DEFAULT_LIMIT:
        rest = f"any memories after the first {_DEFAULT_LIMIT}"
        yield Skip(rest, "mem0's get_all() stops there unless it is given a higher limit.")
