"""The replies to reads: files in full, a page at a time, and one entry among its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from memfabric.errors import Invalid, MemFabricError, NotFound, TooLarge
from memfabric.markdown.document import Entry
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import with_short_ids
from memfabric.store.changes import OUTSIDE
from memfabric.store.limits import PAGE_BYTES
from memfabric.text import for_model
from memfabric.topics.files import File, listing, read
from memfabric.topics.lookup import Finder, Placed, Reference, ShortIds, short_ids
from memfabric.topics.overview import overview_of
from memfabric.topics.phrasing import NOTES, check_page, counted, dated, in_pages, some
from memfabric.view.view import View

_MOST_FILES = 100
_HEADING_BYTES = 160  # A file's heading takes this much beside its name, if it shows no links.
_ID_BYTES = len(" ^m-2d7fe4kq9x")  # The most that showing its id adds to an entry.
_MOST_REPLACED = 10
_NEIGHBOURS, _NEIGHBOUR_BYTES = 2, 1000
_AROUND_BYTES = {0: 12_000, 1: 4000}  # For the entry itself, and for the next, which in a chat answers it.


@dataclass(frozen=True)
class _Block:
    size: int
    text: Callable[[], str]  # Called only for the page that is shown.


def in_full(view: View, names: Sequence[str], page: int) -> str:
    """Show files in full. A file that cannot be read is reported in its place, unless none can be."""
    if not names:
        raise Invalid("Give filename or filenames. list_memories shows the names.")
    if len(names) > _MOST_FILES:
        raise TooLarge(f"A call may read {_MOST_FILES} files at most. Ask for fewer, or use read_all_memories.")
    files, failures = {}, []
    for name in dict.fromkeys(names):
        try:
            file = read(view, name)
            files[file.name] = file
        except MemFabricError as error:
            failures.append(error)
    if not files:
        raise type(failures[0])(" ".join(map(str, failures)))
    texts = [f"=== Not read: {error} ===" for error in failures]
    texts += [part for file in files.values() for part in _parts(view, file)]
    return _page([_ready(text) for text in texts], page)


def around(view: View, names: Sequence[str], reference: str, page: int) -> str:
    """Show the entry that has this id or these words, between its neighbours. If several have, each is a page."""
    from memfabric.search import excerpts  # Other reads have no need of the stemmer.

    start, _, quote = Reference.parse(reference)
    if len(set(names)) > 1 or not (names or start):
        raise Invalid("around opens a place in one file. Give its filename, or an entry's id as around.")
    if start:
        view.refresh()
        found = Finder(view).meant(reference, view.files.open(names[0], guess=True) if names else None)[0]
        file = read(view, view.files.name_of(found.file.path), links=False)
        places = [place for place, entry in enumerate(file.entries) if entry.id == found.whole.id]
    else:
        file = read(view, names[0], links=False)
        places = excerpts.quoted_in([f"{entry.date or ''} {entry.content}" for entry in file.entries], quote)
    if not places:
        raise NotFound(f"No entry of {file.name} has those words. Copy a few from the line that the search gave.")
    check_page(page, len(places))
    place, terms = places[page - 1], excerpts.terms_of(quote)
    first, last = max(0, place - _NEIGHBOURS), min(len(file.entries) - 1, place + _NEIGHBOURS)
    short = _short_ids_in(view, file.entries[first : last + 1])
    lines = [for_model(NOTES), f"=== {file.name} (entries {first + 1} to {last + 1} of {len(file.entries)}) ==="]
    for at, entry in enumerate(file.entries[first : last + 1], first):
        alone = replace(entry, start=0, end=entry.end - entry.start)
        text = with_short_ids(file.text[entry.start : entry.end], [alone], short.start).replace("\r\n", "\n").strip()
        heading, _, rest = text.partition("\n") if entry.has_heading else ("", "", text)
        # The room is counted in characters of this text, which may take several bytes each.
        room = _AROUND_BYTES.get(at - place, _NEIGHBOUR_BYTES) * len(text) // len(text.encode())
        shown = excerpts.around_match(rest, terms if at == place else {}, room)
        if shown != rest:
            way = f"reading {file.name} without around" if at == place else f'around="{short.of(file.name, entry)}"'
            shown += f"\n[This entry is cut.{for_model(f' You get more of it by {way}.')}]"
        lines.append(f"{excerpt(heading, 300)}\n{shown}\n".lstrip())
    if start:
        lines += _provenance_lines(view, Placed(file.name, file.entries[place]))
    if len(places) > 1:
        more = f" Next: page={page + 1}." if page < len(places) else ""
        lines.append(f"Entry {page} of the {len(places)} that have these words.{more}")
    return "\n".join(lines).strip()


def _provenance_lines(view: View, placed: Placed) -> list[str]:
    """Say when and by whom an entry was saved, and which entries came before and after it."""
    from memfabric.topics.provenance import provenance

    origin, today = provenance(view, placed), view.today()
    related = [("It replaced", each) for each in origin.replaced[-_MOST_REPLACED:]]
    if origin.source:
        related.append(("It was made from part of", origin.source))
    if origin.successor:
        related.append(("It was replaced by", origin.successor))
    short = short_ids(view, [placed, *(each for _, each in related)])
    lines = [f"=== About {short.of(placed.name, placed.entry)} ==="]
    if saved := origin.saved:
        moment = f"{saved.at.astimezone(view.zone()):%Y-%m-%d %H:%M} (change {saved.number})"
        is_by_hand = saved.client == OUTSIDE
        lines.append(
            f"Written outside MemFabric, and first seen on {moment}."
            if is_by_hand
            else f"Saved by {saved.client} on {moment}."
        )
    else:
        lines.append("The history that this connection has does not say when or by whom it was saved.")
    for words, each in related:
        text = f"{dated(each.entry, today)} {excerpt(each.entry.content, 600)} {short.of(each.name, each.entry)}"
        lines.append(f"{words}, in {each.name}: {text}")
    if (left := len(origin.replaced) - _MOST_REPLACED) > 0:
        lines.append(f"It replaced {left} more.")
    return lines


def read_all(view: View, page: int) -> str:
    problems, files = overview_of(view).problems, listing(view)
    if sum(file.size for file in files) > PAGE_BYTES:
        files.sort(key=lambda file: file.updated, reverse=True)

    def parts(name: str) -> list[str]:
        try:
            return _parts(view, read(view, name, links=False))
        except MemFabricError as error:
            return [f"=== Not read: {error} ==="]

    blocks = [_ready(f"=== Problem: {problem} ===") for problem in problems[:20]]
    for file in files:
        shown_size = file.size + file.entries * _ID_BYTES
        if shown_size > PAGE_BYTES:
            blocks += map(_ready, parts(file.path))
        else:
            needed = shown_size + len(file.name.encode()) + _HEADING_BYTES
            blocks.append(_Block(needed, partial(lambda path: parts(path)[0], file.path)))
    return _page(blocks, page) if blocks else "No topics yet: remember creates them."


def _ready(text: str) -> _Block:
    return _Block(len(text.encode()) + 2, lambda: text)


def _page(blocks: Sequence[_Block], page: int) -> str:
    pages = in_pages(blocks, lambda block: block.size, PAGE_BYTES)
    check_page(page, len(pages))
    more = f" The rest is left out: call again with page={page + 1}." if page < len(pages) else ""
    ending = [f"Page {page} of {len(pages)}.{more}"] if len(pages) > 1 else []
    return "\n\n".join([NOTES, *(block.text() for block in pages[page - 1]), *ending])


def _parts(view: View, file: File) -> list[str]:
    """Return the file under a heading. A long one comes in parts, its end first."""
    notes = []
    if expiring := [entry for entry in file.entries if entry.expires]:
        today = view.today()
        if expired := sum(entry.expired(today) for entry in expiring):
            notes.append(f"{counted(expired, 'entry')} expired, as today is {today}")
    if file.backlinks:
        notes.append(f"linked from {_few(file.backlinks)}")
    if file.broken_links:
        notes.append(f"broken links to {_few(file.broken_links)}")
    pieces = _from_the_end(with_short_ids(file.text, file.entries, _short_ids_in(view, file.entries).start).encode())
    parts = []
    for number, piece in enumerate(pieces, 1):
        which = [f"part {number} of {len(pieces)}, counting back from the file's end"] if pieces[1:] else []
        text = piece.decode().replace("\r\n", "\n").rstrip("\n")
        parts.append(f"=== {file.name} ({'; '.join([f'version {file.version}', *which, *notes])}) ===\n{text}")
    return parts


def _short_ids_in(view: View, entries: Sequence[Entry]) -> ShortIds:
    named = (each for entry in entries for each in (entry.id, entry.successor, entry.rival, entry.source))
    return ShortIds(view, filter(None, named))


def _few(names: Sequence[str]) -> str:
    limit = 12
    while limit > 1 and len(some(names, limit).encode()) > 400:
        limit -= 1
    return excerpt(some(names, limit), 400)


def _from_the_end(data: bytes) -> list[bytes]:
    """Cut text into pieces of a page or less, between entries where that is possible, and never within a character."""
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
