"""A file, entry by entry, in pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from memfabric.errors import NotFound, Unreadable
from memfabric.markdown.shown_ids import without_ids
from memfabric.store.limits import MAX_ENTRY_BYTES
from memfabric.topics.results.files import Entry, File
from memfabric.topics.results.pins import fit_pins
from memfabric.web.console import creating, timeline
from memfabric.web.console.page_request import PageRequest
from memfabric.web.console.paging import Pager, into_pages
from memfabric.web.console.rendering import markdown, places
from memfabric.web.console.rendering.urls import file_url
from memfabric.web.console.rendering.visibility import leaves_out

_ENTRIES_A_PAGE = 100
_LONGEST_TITLE = 300
_LINE = re.compile(r"[^\r\n]*")
_PIECE = re.compile(rf"(?s).{{1,{MAX_ENTRY_BYTES}}}(?:\n|\Z)|.{{{MAX_ENTRY_BYTES}}}")


@dataclass(frozen=True)
class Block:
    """An entry, a piece of a very long one, or what stands between two, such as a heading."""

    start: int
    text: str
    entry: Entry | None = None
    position: int | None = None  # The entry's, if this is all of it.


def file(request: PageRequest) -> Response:
    try:
        file = request.file(links=True)
    except (NotFound, Unreadable) as error:
        return creating.no_file(request, error)
    title = file.title
    if title and len(title.text) > _LONGEST_TITLE:
        title = None
    blocks = _blocks(file, title.end if title else file.header.end)
    pages = into_pages(blocks, lambda block: len(block.text), most=_ENTRIES_A_PAGE)
    at = request.number("at")
    number = request.number("page") or sum(bool(page) and page[0].start <= at for page in pages)
    pager = Pager.at(number, len(pages), lambda n: file_url(file.name, page=n))
    return request.show(
        "file",
        file=file,
        title=title.text if title and title.text else file.name,
        header=_unusual_header(file),
        heading_of=partial(_heading_of, file),
        blocks=pages[pager.number - 1],
        pager=pager,
        done=timeline.just_done(request),
        render=partial(markdown.render, resolve=markdown.resolver(file, request.memory.link_targets(file.name))),
        key_of=file.key_of,
        cut_pins=_cut_pins(request) if file.header.pinned and not places.is_archived(file.name) else (),
    )


def _cut_pins(request: PageRequest) -> list[str]:
    overview = request.memory.overview()
    pins = fit_pins({file.name: file.entries for file in overview.pinned}, overview.now.date())
    return [pin.name for pin in pins if pin.is_cut]


def _unusual_header(file: File) -> str:
    """The header as it is written, if it says more than the top of the page does."""
    header, written = file.header, file.text[: file.header.end]
    shown = "description aliases tags pinned true false", header.description, *header.aliases, *header.tags
    return written.strip() if leaves_out(written, *shown) else ""


def _heading_of(file: File, entry: Entry) -> str:
    """An entry's label, or all of its heading if that says more than the label, the date and the marks."""
    line = _LINE.match(file.text, entry.start) if entry.has_heading else None
    written = without_ids(line[0]).strip("# ") if line else ""
    shown = "undated superseded expires conflict", entry.label, entry.date, entry.superseded_on, entry.expires
    return written if leaves_out(written, *filter(None, shown)) else entry.label


def _blocks(file: File, start: int) -> Iterator[Block]:
    for position, entry in enumerate(file.entries):
        yield from _pieces(start, file.text[start : entry.start])
        if len(entry.text) <= MAX_ENTRY_BYTES:
            yield Block(entry.start, entry.text, entry, position)
        else:
            yield from _pieces(entry.start, entry.text, entry)
        start = entry.end
    yield from _pieces(start, file.text[start:])


def _pieces(start: int, text: str, entry: Entry | None = None) -> Iterator[Block]:
    if text.strip():
        yield from (Block(start + piece.start(), piece[0], entry) for piece in _PIECE.finditer(text))
