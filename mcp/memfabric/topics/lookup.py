"""Finding an entry by a quote from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memfabric.errors import Invalid
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.items import BULLET
from memfabric.markdown.names import fold
from memfabric.markdown.passages import excerpt
from memfabric.store.file import StoredFile


@dataclass(frozen=True)
class Quoted:
    file: StoredFile
    entry: Entry
    whole: Entry | None = None  # The entry that it is an item of.


def entries_quoted(files: Iterable[StoredFile], quote: str) -> list[Quoted]:
    """The entries that hold the quote, case and spacing aside. Their headings count."""
    wanted = normalize(quote)
    if not wanted:
        raise Invalid("A quote is empty. Give a few words of the entry, exactly as they are stored.")
    return [
        Quoted(file, entry)
        for file in files
        if wanted in normalize(file.text)
        for entry in file.document.entries
        if wanted in normalize(file.text[entry.start : entry.end])
    ]


def closest(found: Sequence[Quoted], quote: str) -> list[Quoted]:
    """The matches that say the quote and nothing else, or failing those, all."""
    wanted = normalize(quote).rstrip(".")
    return [each for each in found if wanted in _wordings(each.entry)] or list(found)


def _wordings(entry: Entry) -> set[str]:
    """With and without the bullet and the heading that a list item has."""
    bullet = BULLET.match(entry.text)
    texts = [entry.content, entry.text, entry.text[bullet.end() :]] if bullet else [entry.content]
    return {normalize(text).rstrip(".") for text in texts}


def the_one_meant(found: Sequence[Quoted], quote: str) -> list[Quoted]:
    """Narrow matches to one entry, along with any word-for-word repeats of it."""
    meant = closest(found, quote)
    if len({wording(each.entry) for each in meant}) > 1:
        examples = "; ".join(f"{fold(each.file.path)}: {excerpt(each.entry.content)!r}" for each in meant[:3])
        raise Invalid(f"{excerpt(quote)!r} is in {len(meant)} entries ({examples}). Quote more of the one you mean.")
    return meant
