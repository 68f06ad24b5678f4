"""Saved memories as JSON: those of the MCP reference server `server-memory`, mem0, OpenMemory and ChatGPT."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memfabric.importing.destination import numbered, usable_name
from memfabric.importing.formats.records import Record, json_format, moment, text
from memfabric.importing.sources import Facts, Item, Passage, Skip

_MEM0_LIMIT = 20
_OMITS = "The metadata and categories of memories are not imported."


def _topic(name: str, description: str, memories: Iterable[Record], text_field: str) -> Iterator[Item]:
    """Yield the facts for one topic, from records that each hold a memory with its id and its dates."""
    passages = []
    for memory in memories:
        if not (fact := text(memory.get(text_field))).strip():
            yield Skip(f"the memory {text(memory.get('id'))}", "It has no text.")
            continue
        created = memory.get("created_at") or memory.get("created_timestamp")
        when, until = moment(created, memory.get("updated_at")), moment(memory.get("expiration_date"))
        # An id counts only with a date, as a script may number its records anew in every file.
        id = f"{memory['id']} {created}" if memory.get("id") and created else ""
        passages.append(Passage(fact, when=when, expires=until and until.date(), id=id))
    yield Facts(name, description, passages)


# The knowledge graph of server-memory, which gives a topic for each entity


def _is_in_a_graph(record: Record) -> bool:
    return record.get("type") in ("entity", "relation") or bool(record.keys() & {"entityType", "relationType"})


def _read_graph(records: Iterable[Record]) -> Iterator[Item]:
    kinds: dict[str, str] = {}
    facts: dict[str, list[str]] = defaultdict(list)
    relations = []
    for record in records:
        entity = _first(record, "name", "entityName")
        start, end = _first(record, "from", "from_id"), _first(record, "to", "to_id")
        if start and end:
            relations.append((start, _first(record, "relationType", "relation_type") or "relates to", end))
        elif entity:
            kinds[entity] = _first(record, "entityType", "entity_type") or kinds.get(entity, "")
            given = record.get("observations")
            observations = given if isinstance(given, list) else [given]
            facts[entity] += [str(each) for each in observations if each is not None and str(each).strip()]
        else:
            yield Skip(f"a record of type {text(record.get('type')) or 'unknown'}", "A name is missing from it.")
    topics = _topic_names([*kinds, *(start for start, _, _ in relations)])
    for start, relation, end in relations:
        # A relation may name an entity that was deleted, and a link to that would be broken.
        target = f"[[{topics[end]}]]" if end in topics else end
        facts[start].append(f"{start} {relation.replace('_', ' ')} {target}")
    for entity, topic in topics.items():
        description = f"{entity} ({kinds[entity]})" if kinds.get(entity) else entity
        yield Facts(topic, description, [Passage(fact) for fact in facts[entity] or [description]])


def _topic_names(entities: Iterable[str]) -> dict[str, str]:
    """Give each entity a name of its own, as `Mercury` and `mercury` are two entities."""
    owners: dict[str, str] = {}
    for entity in dict.fromkeys(entities):
        owners[next(name for name in numbered(usable_name(entity, "entity")) if name not in owners)] = entity
    return {entity: name for name, entity in owners.items()}


def _first(record: Record, *keys: str) -> str:
    return next(filter(None, (text(record.get(key)).strip() for key in keys)), "")


SERVER_MEMORY = json_format("server-memory graph", _is_in_a_graph, _read_graph)


# What mem0's `get_all()` returns in Python or JavaScript, which gives a topic for each user or agent


def _is_mem0(record: Record) -> bool:
    return "memory" in record and isinstance(record["memory"], str | None)


def _read_mem0(records: Iterable[Record]) -> Iterator[Item]:
    owners: dict[str, list[Record]] = defaultdict(list)
    for given in records:
        record = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in given.items()}
        owners[str(record.get("user_id") or record.get("agent_id") or "")].append(record)
    for owner, memories in owners.items():
        description = f"What mem0 remembered for {owner}" if owner else "What mem0 remembered"
        yield from _topic(f"mem0-{owner or 'memories'}", description, memories, "memory")
    if sum(map(len, owners.values())) == _MEM0_LIMIT:
        rest = f"any memories after the first {_MEM0_LIMIT}"
        yield Skip(rest, "mem0's get_all() stops there unless it is given a higher limit.")


MEM0 = json_format("mem0 memories", _is_mem0, _read_mem0, omits=_OMITS)


# An OpenMemory backup, whose `memories.json` and `memories.jsonl.gz` hold the same memories


def _is_openmemory(record: Record) -> bool:
    return "content" in record and ("state" in record or "apps" in record.get("_wrapper", ()))


def _read_openmemory(records: Iterable[Record]) -> Iterator[Item]:
    memories = []
    for record in {str(each.get("id") or each["content"]): each for each in records}.values():
        if record.get("state") == "deleted":
            yield Skip(f"the memory {text(record.get('id'))}", "It was deleted in OpenMemory.")
        else:
            memories.append(record)
    yield from _topic("openmemory-memories", "What OpenMemory remembered", memories, "content")


OPENMEMORY = json_format("OpenMemory backup", _is_openmemory, _read_openmemory, omits=_OMITS)


# ChatGPT's saved memories, as a browser script collects them


def _is_chatgpt(record: Record) -> bool:
    return "content" in record and "memories" in record.get("_wrapper", ())


def _read_chatgpt(records: Iterable[Record]) -> Iterator[Item]:
    return _topic("chatgpt-memories", "What ChatGPT remembered", records, "content")


CHATGPT = json_format("ChatGPT memories", _is_chatgpt, _read_chatgpt)
