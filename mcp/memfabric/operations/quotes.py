"""Finding an entry by a quote from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memfabric.errors import Invalid
from memfabric.markdown.document import Entry
from memfabric.markdown.names import fold
from memfabric.markdown.similar_names import plain
from memfabric.store.folder import StoredFile


@dataclass(frozen=True)
class Quoted:
    file: StoredFile
    entry: Entry


def entries_quoted(files: Iterable[StoredFile], quote: str) -> list[Quoted]:
    """The entries that hold the quote, case and spacing aside. Their headings count."""
    wanted = plain(quote)
    if not wanted:
        raise Invalid("A quote is empty. Give a few words of the entry, exactly as they are stored.")
    return [
        Quoted(file, entry)
        for file in files
        if wanted in plain(file.text)
        for entry in file.document.entries
        if wanted in plain(file.text[entry.start : entry.end])
    ]


def closest(found: Sequence[Quoted], quote: str) -> list[Quoted]:
    """The matches that say the quote and nothing else, or failing those, all."""
    wanted = plain(quote).rstrip(".")
    return [each for each in found if plain(each.entry.content).rstrip(".") == wanted] or list(found)


def the_one_meant(found: Sequence[Quoted], quote: str) -> list[Quoted]:
    """Narrow matches to one entry, along with any word-for-word repeats of it."""
    meant = closest(found, quote)
    if len({plain(each.entry.content) for each in meant}) > 1:
        examples = "; ".join(f"{fold(each.file.path)}: {excerpt(each.entry.content)!r}" for each in meant[:3])
        raise Invalid(f"{excerpt(quote)!r} is in {len(meant)} entries ({examples}). Quote more of the one you mean.")
    return meant


def excerpt(text: str, limit: int = 80) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 4 * limit].split())
    if len(line) <= limit and len(text) <= 4 * limit:
        return line
    head = line[:limit]
    return f"{head.rpartition(' ')[0] if ' ' in head[limit // 2 :] else head}…"
