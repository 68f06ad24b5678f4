"""Files in full, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from memfabric.errors import Invalid, MemFabricError, NotFound, TooLarge
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.store.limits import PAGE_BYTES
from memfabric.topics.replies.phrasing import NOTES, check_page, counted, some
from memfabric.topics.results.files import File

_MOST_FILES = 100
_HEADING_BYTES = 160  # Beside the name, for a file that is read without its links.
_NEIGHBOURS, _NEIGHBOUR_BYTES = 2, 1000
_AROUND_BYTES = {0: 12_000, 1: 4000}  # For the entry itself, and for the next, which in a chat answers it.


@dataclass(frozen=True)
class _Block:
    size: int
    text: Callable[[], str]  # Called only for the page that is shown.


def read(memory: Memory, names: Sequence[str], page: int) -> str:
    """A file that cannot be read is reported in its place, unless none can be."""
    if not names:
        raise Invalid("Give filename or filenames. list_memories shows the names.")
    if len(names) > _MOST_FILES:
        raise TooLarge(f"A call may read {_MOST_FILES} files at most. Ask for fewer, or use read_all_memories.")
    files, failures = {}, []
    for name in dict.fromkeys(names):
        try:
            file = memory.read(name)
            files[file.name] = file
        except MemFabricError as error:
            failures.append(error)
    if not files:
        raise type(failures[0])(" ".join(map(str, failures)))
    today = memory.now().date()
    texts = [f"=== Not read: {error} ===" for error in failures]
    texts += [part for file in files.values() for part in _parts(file, today)]
    return _page([_ready(text) for text in texts], page)


def around(memory: Memory, names: Sequence[str], quote: str, page: int) -> str:
    """The entry that has these words, with those before and after it. If several have, each is a page."""
    from memfabric.search import excerpts  # Other reads have no need of the stemmer.

    if len(set(names)) != 1:
        raise Invalid("around opens a place in one file. Give its filename.")
    file = memory.read(names[0], links=False)
    places = excerpts.quoted_in([f"{entry.date or ''} {entry.content}" for entry in file.entries], quote)
    if not places:
        raise NotFound(f"No entry of {file.name} has those words. Copy a few from the line that the search gave.")
    check_page(page, len(places))
    place, terms = places[page - 1], excerpts.terms_of(quote)
    first, last = max(0, place - _NEIGHBOURS), min(len(file.entries) - 1, place + _NEIGHBOURS)
    lines = [NOTES, f"=== {file.name} (entries {first + 1} to {last + 1} of {len(file.entries)}) ==="]
    for at, entry in enumerate(file.entries[first : last + 1], first):
        text = file.text[entry.start : entry.end].replace("\r\n", "\n").strip()
        heading, _, rest = text.partition("\n") if entry.has_heading else ("", "", text)
        # In characters of this text, which may take several bytes each.
        room = _AROUND_BYTES.get(at - place, _NEIGHBOUR_BYTES) * len(text) // len(text.encode())
        rest = excerpts.around_match(rest, terms if at == place else {}, room)
        lines.append(f"{excerpt(heading, 200)}\n{rest}\n".lstrip())
    more = f" Next: page={page + 1}." * (page < len(places))
    lines += [f"Entry {page} of the {len(places)} that have these words.{more}"] * (len(places) > 1)
    return "\n".join(lines).rstrip()


def read_all(memory: Memory, page: int) -> str:
    overview, files = memory.overview(), memory.list()
    today = overview.now.date()
    if sum(file.size for file in files) > PAGE_BYTES:
        files.sort(key=lambda file: file.updated, reverse=True)

    def parts(name: str) -> list[str]:
        try:
            return _parts(memory.read(name, links=False), today)
        except MemFabricError as error:
            return [f"=== Not read: {error} ==="]

    blocks = [_ready(f"=== Problem: {problem} ===") for problem in overview.problems[:20]]
    for file in files:
        if file.size > PAGE_BYTES:
            blocks += map(_ready, parts(file.path))
        else:
            needed = file.size + len(file.name.encode()) + _HEADING_BYTES
            blocks.append(_Block(needed, partial(lambda path: parts(path)[0], file.path)))
    return _page(blocks, page) if blocks else "No topics yet: remember creates them."


def _ready(text: str) -> _Block:
    return _Block(len(text.encode()) + 2, lambda: text)


def _page(blocks: Sequence[_Block], page: int) -> str:
    pages: list[list[_Block]] = [[]]
    used = 0
    for block in blocks:
        used += block.size
        if pages[-1] and used > PAGE_BYTES:
            pages.append([])
            used = block.size
        pages[-1].append(block)
    check_page(page, len(pages))
    more = f" The rest is left out: call again with page={page + 1}." if page < len(pages) else ""
    ending = [f"Page {page} of {len(pages)}.{more}"] if len(pages) > 1 else []
    return "\n\n".join([NOTES, *(block.text() for block in pages[page - 1]), *ending])


def _parts(file: File, today: date) -> list[str]:
    """The file under a heading. A long one comes in parts, its end first."""
    notes = []
    if expired := sum(entry.expired(today) for entry in file.entries):
        notes.append(f"{counted(expired, 'entry')} expired, as today is {today}")
    if file.backlinks:
        notes.append(f"linked from {_few(file.backlinks)}")
    if file.broken_links:
        notes.append(f"broken links to {_few(file.broken_links)}")
    pieces = _from_the_end(file.text.removeprefix("\ufeff").encode())
    parts = []
    for number, piece in enumerate(pieces, 1):
        which = [f"part {number} of {len(pieces)}, counting back from the file's end"] if pieces[1:] else []
        text = piece.decode().replace("\r\n", "\n").rstrip("\n")
        parts.append(f"=== {file.name} ({'; '.join([f'version {file.version}', *which, *notes])}) ===\n{text}")
    return parts


def _few(names: Sequence[str]) -> str:
    limit = 12
    while limit > 1 and len(some(names, limit).encode()) > 400:
        limit -= 1
    return excerpt(some(names, limit), 400)


def _from_the_end(data: bytes) -> list[bytes]:
    """Pieces of a page or less, cut between entries where that is possible, and never within a character."""
    pieces, end = [], len(data)
    while end > PAGE_BYTES:
        earliest = end - PAGE_BYTES
        breaks = (data.find(mark, earliest, end - PAGE_BYTES // 2) for mark in (b"\n## ", b"\n", b" "))
        start = next((found + 1 for found in breaks if found >= 0), earliest)
        while data[start] & 0xC0 == 0x80:
            start += 1
        pieces.append(data[start:end])
        end = start
    return [*pieces, data[:end]]
