"""JSON as a stream of records, whether it is an array, a wrapped list or a record on each line."""

import codecs
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from memfabric.errors import Invalid, TooLarge
from memfabric.importing.formats.bundle import MAX_WHOLE_FILE_BYTES, Damaged, Format, Member
from memfabric.importing.sources import Item, Skip

Record = dict[str, Any]

# A list under one of these keys is read as the records themselves, and the other values of its object are dropped.
_WRAPPERS = ("results", "memories", "conversations", "entities", "relations")
_RECORDS_TRIED = 20
_CHUNK_BYTES = 1 << 18
_NEXT_VALUE = re.compile(r"[^\s,]")
_RECORD_ON_A_LINE = re.compile(r"^\{.*\}\s*$", re.M)
_LOOKS_LIKE_JSON = re.compile(rb'\{\s*["}]|\[\s*\{')
_DECODER = json.JSONDecoder()


def json_format(
    name: str,
    fits: Callable[[Record], bool],
    read: Callable[[Iterable[Record]], Iterable[Item]],
    *,
    has_companions: bool = False,
    omits: str = "",
) -> Format:
    """Return a format that is known by the shape of its records, as different products use the same file names."""

    def read_files(members: Sequence[Member]) -> Iterator[Item]:
        skipped: list[Skip] = []
        yield from read(record for member in members for record in fitting_records(member, fits, skipped))
        yield from skipped

    return Format(name, read_files, fits=fits, has_companions=has_companions, omits=omits)


def is_json(member: Member) -> bool:
    """Tell JSON by its file's name, or by its start if it was pasted into a text file."""
    return member.suffix in (".json", ".jsonl", ".ndjson") or bool(_LOOKS_LIKE_JSON.match(member.first_words()))


def sample(member: Member) -> list[Record]:
    """Return the first few records of a file."""
    return [record for record in islice(_records(member), _RECORDS_TRIED) if isinstance(record, dict)]


def fitting_records(member: Member, fits: Callable[[Record], bool], skipped: list[Skip]) -> Iterator[Record]:
    """Yield the records of a file that fit, and add the others to `skipped`."""
    for position, record in enumerate(_records(member), 1):
        if isinstance(record, Skip):
            skipped.append(record)
        elif fits(record):
            yield record
        else:
            skipped.append(Skip(f"{member.path}, item {position}", "It is not shaped like the others."))


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def moment(*values: object) -> datetime | None:
    """Return the first of the values that is a time: in ISO form, or as seconds or milliseconds since 1970."""
    for value in filter(None, values):
        with suppress(ValueError, OverflowError, OSError):
            if isinstance(value, int | float) or text(value).replace(".", "", 1).isdecimal():
                seconds = float(str(value))
                return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
            return datetime.fromisoformat(text(value))
    return None


def identity(kind: str, own_id: object, *otherwise: object) -> str:
    """Return what a chat or a document is known by: the source's own id, or else a hash of what will not change."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,80}", text(own_id)):
        return f"{kind}:{own_id}"
    marks = "\n".join(map(str, [own_id] if own_id else otherwise))
    return f"{kind}:{hashlib.sha256(marks.encode(errors='replace')).hexdigest()[:20]}"


def _records(member: Member) -> Iterator[Record | Skip]:
    if b"\0" in (start := member.first_words()):
        raise member.not_text()
    try:
        values = _array_items(member) if start.startswith(b"[") else _successive_values(member)
        for position, value in enumerate(values, 1):
            if isinstance(value, Skip):
                yield value
            elif isinstance(value, dict):
                yield from _unwrapped(value)
                if "results" in value and text(value.get("next")):
                    yield Skip(f"the pages after {member.path}", "It is one page of several. Import the others too.")
            else:
                yield Skip(f"{member.path}, item {position}", "It is no record.")
    except RecursionError:
        raise Invalid(f"{member.path} is nested too deeply to be an export.") from None
    except UnicodeDecodeError:
        raise member.not_text() from None


def _unwrapped(record: Record) -> Iterator[Record]:
    """Yield the records inside a wrapper. Its keys go with them under `_wrapper`, as they tell some formats apart."""
    lists = [key for key in _WRAPPERS if isinstance(record.get(key), list)]
    if not lists:
        yield record
    for key in lists:
        yield from (mapping(each) | {"_wrapper": record.keys()} for each in record[key])


def _successive_values(member: Member) -> Iterator[object]:
    """Yield the JSON values that follow each other in a file. If each has a line, a broken one costs only that line."""
    content, end = re.sub(r"\r\n?", "\n", member.text()).rstrip(), 0
    has_lines = "\n" in content and _RECORD_ON_A_LINE.search(content)
    while found := _NEXT_VALUE.search(content, end):
        try:
            value, end = _DECODER.raw_decode(content, found.start())
        except ValueError as error:
            if not has_lines:
                line = getattr(error, "lineno", 1)
                raise Damaged(member.path, f"its JSON breaks off or is malformed at line {line}") from error
            line = content.count("\n", 0, found.start()) + 1
            value = Skip(f"{member.path}, line {line}", "It is not valid JSON.")
            end = content.find("\n", found.start()) + 1 or len(content)
        yield value


def _array_items(member: Member) -> Iterator[object]:
    """Yield the items of an array while holding little more than one of them, as an export can have gigabytes."""
    with member.open() as file:
        decode = codecs.getincrementaldecoder(member.encoding or "utf-8")().decode
        held, end = decode(file.read(_CHUNK_BYTES)).partition("[")[2], 0
        while not (found := _NEXT_VALUE.search(held, end)) or found[0] != "]":
            try:
                value, end = _DECODER.raw_decode(held, found.start() if found else end)
            except ValueError as error:  # The item is not all here yet, or it is broken.
                held, end = held[end:], 0
                if len(held) > MAX_WHOLE_FILE_BYTES:
                    raise TooLarge(f"One record in {member.path} is damaged, or past the limit of 100 MB.") from None
                position = file.tell()
                held += decode(file.read(min(max(_CHUNK_BYTES, len(held)), MAX_WHOLE_FILE_BYTES + 1 - len(held))))
                if file.tell() == position:
                    raise Damaged(member.path, "its JSON breaks off or is malformed") from error
            else:
                if end > _CHUNK_BYTES:  # The text of a large item is let go before the item is imported.
                    held, end = held[end:], 0
                yield value
        if (held[found.end() :] + decode(file.read(_CHUNK_BYTES))).strip():
            raise Damaged(member.path, "its JSON goes on after its end")
