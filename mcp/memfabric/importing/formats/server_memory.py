"""The knowledge graph of the MCP reference server, `server-memory`: a topic for each entity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memfabric.importing.destination import numbered, usable_name
from memfabric.importing.formats.records import Record, json_format, text
from memfabric.importing.sources import Facts, Item, Passage, Skip


def _fits(record: Record) -> bool:
    return record.get("type") in ("entity", "relation") or bool(record.keys() & {"entityType", "relationType"})


def _read(records: Iterable[Record]) -> Iterator[Item]:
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
            yield Skip(
                f"a record of type {text(record.get('type')) or 'unknown'}",
                "A name is missing from it.",
            )
    topics = _topic_names([*kinds, *(start for start, _, _ in relations)])
    for start, relation, end in relations:
        # A relation may name an entity that was deleted, and a link to that would be broken.
        target = f"[[{topics[end]}]]" if end in topics else end
        facts[start].append(f"{start} {relation.replace('_', ' ')} {target}")
    for entity, topic in topics.items():
        description = f"{entity} ({kinds[entity]})" if kinds.get(entity) else entity
        yield Facts(topic, description, [Passage(fact) for fact in facts[entity] or [description]])


def _topic_names(entities: Iterable[str]) -> dict[str, str]:
    """`Mercury` and `mercury` are two entities, but would be one name."""
    owners: dict[str, str] = {}
    for entity in dict.fromkeys(entities):
        owners[next(name for name in numbered(usable_name(entity, "entity")) if name not in owners)] = entity
    return {entity: name for name, entity in owners.items()}


def _first(record: Record, *keys: str) -> str:
    return next(filter(None, (text(record.get(key)).strip() for key in keys)), "")


FORMAT = json_format("server-memory graph", _fits, _read)
