"""JSON as a stream of records, whether it is an array, a wrapped list or a record on each line."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import IO, Any

import ijson

from memfabric.errors import Invalid, TooLarge, Unreadable
from memfabric.importing.formats.bundle import MAX_WHOLE_FILE_BYTES, Damaged, Member
from memfabric.importing.sources import Skip

Record = dict[str, Any]

_WRAPPERS = ("results", "memories", "conversations", "entities", "relations")
_MAX_DEPTH = 200
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>\\ud[89a-f]\w\w)", re.I)
_NEXT_VALUE = re.compile(r"[^\s,]")
_LOOKS_LIKE_JSON = re.compile(rb"\s*(?:\{\s*[\"}]|\[\s*\{)")


def is_json(member: Member) -> bool:
    """By its name, or by its start if it was pasted into a text file."""
    named = member.suffix in (".json", ".jsonl", ".ndjson")
    return named or bool(_LOOKS_LIKE_JSON.match(member.start().removeprefix(codecs.BOM_UTF8)))


def records(member: Member) -> Iterator[Record | Skip]:
    start = member.start().removeprefix(codecs.BOM_UTF8)
    if b"\0" in start:
        raise Unreadable(f"{member.path} is not UTF-8 text. Save it as UTF-8, and import again.")
    values = _streamed(member) if start.lstrip().startswith(b"[") else _whole_or_by_line(member)
    for position, value in enumerate(values, 1):
        if isinstance(value, dict):
            yield from _unwrapped(value)
            if "results" in value and text(value.get("next")):
                yield Skip(f"the pages after {member.path}", "It is one page of several. Import the others too.")
        else:
            yield (value if isinstance(value, Skip) else Skip(f"{member.path}, item {position}", "It is no record."))


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def moment(*values: object) -> datetime | None:
    """The first that is a time: in ISO form, or as seconds or milliseconds since 1970."""
    for value in filter(None, values):
        with suppress(ValueError, OverflowError, OSError):
            if isinstance(value, int | float | Decimal) or text(value).replace(".", "", 1).isdecimal():
                seconds = float(str(value))
                return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
            return datetime.fromisoformat(text(value))
    return None


def stable_id(record: Record) -> str:
    """A record's id, if it has a date too: a script may number its records anew in every file."""
    created = record.get("created_at") or record.get("createdAt") or record.get("created_timestamp")
    return f"{record['id']} {created}" if record.get("id") and created else ""


def identity(kind: str, own_id: object, *otherwise: object) -> str:
    """What a chat or a document is known by: the source's own id, or else a digest of what will not change."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,80}", text(own_id)):
        return f"{kind}:{own_id}"
    marks = "\n".join(map(str, [own_id] if own_id else otherwise))
    return f"{kind}:{hashlib.sha256(marks.encode(errors='replace')).hexdigest()[:20]}"


def _unwrapped(record: Record) -> Iterator[Record]:
    """Records keep the keys of their wrapper under `_wrapper`, as those tell some formats apart."""
    lists = [key for key in _WRAPPERS if isinstance(record.get(key), list)]
    if not lists:
        yield record
    for key in lists:
        yield from (mapping(each) | {"_wrapper": record.keys()} for each in record[key])


def _whole_or_by_line(member: Member) -> Iterator[object]:
    content = member.text()
    try:
        yield json.loads(content)
        return
    except (ValueError, RecursionError) as error:
        cause = f"its JSON breaks off or is malformed at line {getattr(error, 'lineno', 1)}"
    # Not splitlines(), which would also cut at characters that JSON allows inside a string.
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", content), 1) if line.strip()]
    if not any(line.startswith("{") and line.rstrip().endswith("}") for _, line in lines) or len(lines) < 2:
        raise Damaged(member.path, cause)
    for number, line in lines:
        try:
            yield from _values(line)
        except (ValueError, RecursionError):
            yield Skip(f"{member.path}, line {number}", "It is not valid JSON.")


def _values(line: str) -> Iterator[object]:
    """server-memory ends its file without a line break, so joining two files puts two records on a line."""
    decode, end = json.JSONDecoder().raw_decode, 0
    while start := _NEXT_VALUE.search(line, end):
        value, end = decode(line, start.start())
        yield value


def _streamed(member: Member) -> Iterator[object]:
    # Not ijson.items(), whose memory grows with the square of the depth, without a limit.
    with member.open() as file:
        feed = _Feed(file, member.path)
        builder, depth = ijson.ObjectBuilder(), 0
        try:
            for event, value in ijson.basic_parse(feed):
                if event in ("end_map", "end_array"):
                    depth -= 1
                if depth:
                    builder.event(event, value)
                if event in ("start_map", "start_array"):
                    depth += 1
                    if depth > _MAX_DEPTH:
                        raise Invalid(f"{member.path} is nested too deeply to be an export.")
                elif depth == 1:
                    yield builder.value
                    builder, feed.unused = ijson.ObjectBuilder(), 0
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            raise Damaged(member.path, "its JSON breaks off, is malformed or is not UTF-8") from error


class _Feed:
    """Bytes for ijson, without a byte order mark, and without the halves of emoji that chats get cut to."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.unused = 0  # Bytes read since the last whole record.
        self._file = file
        self._name = name
        self._is_first = True

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        parts = [self._take(size)]
        while b"\\" in b"".join(parts[-2:])[-12:] and parts[-1]:  # So as not to end inside an escape.
            parts.append(self._take(256))
        data = b"".join(parts).removeprefix(codecs.BOM_UTF8 if self._is_first else b"")
        self._is_first = False
        return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], data)

    def _take(self, size: int) -> bytes:
        self.unused += size
        if self.unused > MAX_WHOLE_FILE_BYTES:
            raise TooLarge(f"One record in {self._name} is past the limit of 100 MB. Take it out of the file.")
        return self._file.read(size)
