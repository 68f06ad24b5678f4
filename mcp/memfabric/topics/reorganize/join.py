"""Joining files word for word."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date

from memfabric.markdown import conflicts, edits, header, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.merge import fields
from memfabric.markdown.shown_ids import without_ids
from memfabric.markdown.similar_names import different_subjects
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_DESCRIPTION_CHARACTERS


def merged_text(sources: Sequence[StoredFile], target_path: str) -> str:
    """Return all that the sources say: first what has no date, file by file, then the dated entries in date order."""
    sources = sorted(sources, key=lambda file: file.path != target_path)
    first = sources[0].document
    own_title = first.title if sources[0].path == target_path else None
    title = own_title.text if own_title else names.title(target_path)
    opening = first.text[: first.header.end].rstrip("\r\n") + (first.newline if first.header.present else "")
    # Logseq reads a page's properties only at its very start.
    has_properties = sources[0].path == target_path and header.PROPERTY.match(first.body)
    start = Document(opening if has_properties else f"{opening}# {title}{first.newline}")

    blocks = [*_undated(sources, target_path, title), *_dated(sources)]
    text = with_headers_of(sources, edits.append(start, blocks) if blocks else start.text)
    descriptions = "; ".join(dict.fromkeys(filter(None, (file.document.header.description for file in sources))))
    fits = 0 < len(descriptions) <= MAX_DESCRIPTION_CHARACTERS
    return edits.set_header(Document(text), description=descriptions if fits else None)


def _undated(sources: Sequence[StoredFile], target_path: str, title: str) -> Iterator[str]:
    for file in sources:
        heading, rest = _remainder(file, _movable(file.document))
        if file.path == target_path:
            yield from filter(None, [rest])
        elif rest or heading not in (title, names.title(file.path, heading)):
            # Its own title keeps the text's context, and ends the entry before it.
            yield f"# {heading}\n{rest}"


def _dated(sources: Sequence[StoredFile]) -> list[str]:
    """Return the dated entries. One that several files have comes once, and one that a file has twice comes twice."""
    blocks: dict[tuple[date, str, int], str] = {}
    for file in sources:
        seen: Counter[tuple[date, str]] = Counter()
        for entry in _movable(file.document):
            block = edits.portable(file.document, entry)
            sameness = entry.date or date.min, normalize(without_ids(block))
            seen[sameness] += 1
            blocks.setdefault((*sameness, seen[sameness]), block)
    return [blocks[key] for key in sorted(blocks, key=lambda key: key[0])]


def blurred_subjects(sources: Sequence[StoredFile], is_subject: Callable[[str], bool]) -> tuple[str, ...]:
    """Return whom the sources are about, where that differs and only a file's name told an entry's subject."""
    by_name = {names.stem(names.fold(file.path)): file for file in sources}
    blurred = set()
    for name, file in by_name.items():
        subject = name.partition("-")[0]
        if any(different_subjects(name, other, is_subject) for other in by_name) and any(
            subject not in names.kebab(entry.content).split("-") for entry in _movable(file.document)
        ):
            blurred.add(subject)
    return tuple(sorted(blurred))


def with_headers_of(sources: Sequence[StoredFile], text: str) -> str:
    """Give a text all that the sources' headers say. Lists are joined, and two values of one field are a conflict."""
    newline = Document(text).newline
    for file in sources:
        for key, lines in header.fields(file.text).items():
            own = header.fields(text).get(key, "")
            if (joined := _joined_field(key, own, lines, conflicts.last_number(text) + 1)) != own:
                text = header.set_field(text, key, joined, newline)
    for key in "aliases", "tags":  # A Logseq page has these as properties.
        known = getattr(Document(text).header, key)
        every = dict.fromkeys([*known, *(each for file in sources for each in getattr(file.document.header, key))])
        if len(every) > len(set(known)):
            text = header.set_field(text, key, header.field_line(key, tuple(every)), newline)
    pinned = any(file.document.header.pinned for file in sources)
    return edits.set_header(Document(text), pinned=pinned or None)


def _joined_field(key: str, own: str, other: str, conflict_number: int) -> str:
    own_value, other_value = header.value_of(own), header.value_of(other)
    if not own or own_value in ("", []):
        return other
    if own == other or other_value in ("", []) or own_value == other_value or key in ("description", "pinned"):
        return own
    if (items := fields.merged_list("", other, own)) is not None:
        return own if header.value_of(items) == own_value else items
    return fields.with_second_value(own, other, conflict_number)


def _movable(document: Document) -> list[Entry]:
    """Return the entries that may be put in date order. A file with sections keeps its own order."""
    return [] if document.has_sections else [entry for entry in document.entries if entry.date]


def _remainder(file: StoredFile, moved: Sequence[Entry]) -> tuple[str, str]:
    """Return a file's title, and its text without the header, the title and the moved entries."""
    document = file.document
    start = document.title.end if document.title else document.header.end
    edges = [start, *(edge for entry in moved for edge in (entry.start, entry.end)), len(file.text)]
    pieces = (file.text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))
    rest = "\n".join(edits.closed(piece) for piece in pieces if piece.strip())
    return document.title.text if document.title else names.title(file.path), rest
