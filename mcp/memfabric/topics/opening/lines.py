"""The opening's lines for a topic and for an entry, and how much room a line takes."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, tzinfo
from math import ceil

from memfabric.markdown.passages import excerpt
from memfabric.search.results import FileInfo, Hit
from memfabric.topics.lookup import ShortIds
from memfabric.topics.phrasing import dated, size

BYTES_A_CHARACTER = 1.6  # Text that takes more, as Chinese and Russian do, costs more tokens and so gets fewer.

Key = tuple[str, str]  # A topic's name and an entry's id, as entries of two topics can share a handle.


def key(hit: Hit) -> Key:
    return hit.name, hit.entry.id


def cost(*lines: str) -> int:
    """Return the room that some lines take, in characters."""
    total = len(lines)
    for line in lines:
        if line.isascii():
            total += len(line)
        else:
            total += max(len(line), ceil(len(line.encode(errors="replace")) / BYTES_A_CHARACTER))
    return total


def that_fit(lines: Iterable[str], room: int) -> list[str]:
    """Return the first lines, up to one that does not fit."""
    kept = []
    for line in lines:
        if (room := room - cost(line)) < 0:
            break
        kept.append(line)
    return kept


def file_line(
    file: FileInfo, zone: tzinfo | None, *, entries: int | None = None, note: str = "", first_line: bool = True
) -> str:
    """Write a file's line. `entries` is the number to give, if that is not the number of all its entries."""
    about = excerpt(file.description, 160) or (excerpt(file.first_line, 64) if first_line else "")
    count = file.entries if entries is None else entries
    facts = f"{count}, {file.told or file.updated.astimezone(zone).date()}, {size(file.size)}"
    if file.pinned:
        facts += ", pinned"
    if note:
        facts += f", {note}"
    return f"{file.name} ({facts}): {about}".removesuffix(": ")


def heading(name: str, left_out: int, description: str = "") -> str:
    """Return the line above some entries of a topic. Its description is needed only if others are left out."""
    if not left_out:
        return f"{name}:"
    return f"{name} ({left_out} not shown): {excerpt(description, 160)}".rstrip()


def entry_line(hit: Hit, today: date, short: ShortIds, *, text: str | None = None, with_name: bool = False) -> str:
    """Write an entry, or with `text` a part of it. Its later lines are indented, so that none passes for another's."""
    entry = replace(hit.entry, kind=None) if hit.entry.kind == "always" and with_name else hit.entry
    said = hit.entry.text if hit.is_description else hit.entry.content
    words = "\n  ".join(line.rstrip() for line in (said if text is None else text).splitlines() if line.strip())
    if hit.is_description:
        return f"{entry.label}: {words}" if entry.label else words
    name = f" ({hit.name})" if with_name else ""
    return f"{dated(entry, today)} {words}{name} {short.of(hit.name, entry)}"
