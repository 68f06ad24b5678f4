"""A file, entry by entry, in pages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from memfabric.errors import MemFabricError, NotFound, Unreadable
from memfabric.markdown import header, marks, names
from memfabric.markdown.document import Entry
from memfabric.markdown.shown_ids import without_ids
from memfabric.store.limits import MAX_ENTRY_BYTES
from memfabric.topics import files, history
from memfabric.topics.conflicts import open_conflicts
from memfabric.topics.files import File
from memfabric.topics.opening.standing import cut_topics
from memfabric.web.console.page_request import PageRequest, page_of
from memfabric.web.console.rendering import markdown
from memfabric.web.console.rendering.markdown import leaves_out

_ENTRIES_A_PAGE = 100
_SHOWN_AT_THE_TOP = ("description", "aliases", "tags", "pinned")
_LONGEST_TITLE = 300
_LINE = re.compile(r"[^\r\n]*")
_PIECE = re.compile(rf"(?s).{{1,{MAX_ENTRY_BYTES}}}(?:\n|\Z)|.{{{MAX_ENTRY_BYTES}}}")


@dataclass(frozen=True)
class Block:
    """An entry, a piece of a very long one, or what stands between two, such as a heading."""

    start: int
    text: str
    entry: Entry | None = None
    is_whole: bool = False


def file(request: PageRequest) -> Response:
    try:
        file = request.file(links=True)
    except (NotFound, Unreadable) as error:
        return no_file(request, error)
    title = file.title
    if title and len(title.text) > _LONGEST_TITLE:
        title = None
    properties = header.properties(file.text)
    at = next((entry.start for entry in file.entries if entry.id == request.text("entry")), request.number("at"))
    blocks = _blocks(file, title.end if title else file.header.end)
    shown, pager = page_of(
        (block for block in blocks if not _is_page_properties(file, block, properties)),
        request.number("page"),
        most=_ENTRIES_A_PAGE,
        length=lambda block: len(block.text),
        is_reached=lambda block: block.start <= at,
    )
    resolve = markdown.resolver(file, files.link_targets(request.memory.view, file.name))
    return request.show(
        "file",
        file=file,
        title=title.text if title and title.text else _title_without_heading(request, file),
        properties={key: values for key, values in properties.items() if key not in _SHOWN_AT_THE_TOP},
        header=_unusual_header(file, properties),
        heading_of=partial(_heading_of, file),
        was_renamed=partial(history.successor, request.memory.view),
        blocks=shown,
        pager=pager,
        render=partial(markdown.render, resolve=resolve),
        render_line=partial(markdown.line, resolve=resolve),
        conflicts=open_conflicts(request.memory.view, file.name) if "(conflict" in file.text else (),
        cut_pins=cut_topics(request.memory.view) if file.header.pinned and not names.is_archived(file.name) else (),
    )


def _title_without_heading(request: PageRequest, file: File) -> str:
    """Return the title of a note that has no heading for one. In a vault, that is its file's name."""
    path = request.memory.view.files.find(file.name) or ""
    return names.typed_words(path, path) or file.name


def _unusual_header(file: File, properties: Mapping[str, list[str]]) -> str:
    """Return the header as it is written if it has words that the page would leave out, such as a comment."""
    written = file.text[: file.header.end]
    return written.strip() if leaves_out(written, *_words_shown(file, properties)) else ""


def _is_page_properties(file: File, block: Block, properties: Mapping[str, list[str]]) -> bool:
    """Tell whether a block has only Logseq's page properties, which the page shows as such."""
    is_first = block.start == file.header.end and header.PROPERTY.match(block.text)
    return bool(is_first) and not leaves_out(block.text, *_words_shown(file, properties))


def _words_shown(file: File, properties: Mapping[str, list[str]]) -> Iterator[str]:
    yield from (*properties, "true false", file.header.description, *file.header.aliases, *file.header.tags)
    for key, values in properties.items():
        if key not in _SHOWN_AT_THE_TOP:
            yield from values


def _heading_of(file: File, entry: Entry) -> str:
    """Return an entry's label, or all of its heading if that says more than the label, the date and the marks."""
    line = _LINE.match(file.text, entry.start) if entry.has_heading else None
    written = without_ids(line[0]).strip("# ") if line else ""
    shown = marks.UNDATED, entry.label, entry.date or "", marks.written(entry)
    return written if leaves_out(written, *shown) else entry.label


def _blocks(file: File, start: int) -> Iterator[Block]:
    for entry in file.entries:
        yield from _pieces(start, file.text[start : entry.start])
        if len(entry.text) <= MAX_ENTRY_BYTES:
            yield Block(entry.start, entry.text, entry, is_whole=True)
        else:
            yield from _pieces(entry.start, entry.text, entry)
        start = entry.end
    yield from _pieces(start, file.text[start:])


def _pieces(start: int, text: str, entry: Entry | None = None) -> Iterator[Block]:
    if text.strip():
        yield from (Block(start + piece.start(), piece[0], entry) for piece in _PIECE.finditer(text))


def no_file(request: PageRequest, error: MemFabricError) -> Response:
    """Show the page of a file that is missing, which offers to start it, or of one that cannot be read."""
    name = request.text("name")
    folder = names.folder_of(name) if names.folder_of(name) in request.folders() else ""
    return request.show(
        "no-file",
        refusal=error,
        name=name,
        last=next(iter(request.memory.changes(name=name, limit=1)), None),
        is_missing=isinstance(error, NotFound),
        title=name.removeprefix(f"{folder}/"),
        folder=folder,
    )
