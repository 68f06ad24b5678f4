"""Ids in the text that goes out to a model or an editor, and in the text that comes back.

A reader sees a short start of each id, or none. What it sends back may have them as shown, cut, made up or left out.
Only the stored text decides which entry has which id.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from memfabric.markdown import edits, ids
from memfabric.markdown.document import Document, Entry

_START = rf"\^({ids.START_PATTERN})(?![\w-])"
# An id, with the words that only lead up to it.
_MENTION = re.compile(rf" ?\(from {_START}\)|(?:(?: by| with)?[^\S\r\n]|^){_START}", re.M)
_LAST_ID = re.compile(rf" (?:[\w/.-]+#)?{_START}\Z")  # A line of a reply ends so.
_HEADING_OR_MARKS = re.compile(r"(?<![^\r\n])(?: {0,3}##(?!#)[^\r\n]*|(?:\([^()\r\n]*\) ?)+(?![^\r\n]))")


def without_ids(text: str) -> str:
    """Return a file's text with no id in its headings and marks."""
    return edits.splice(text, {mention.span(): "" for mention in _mentions(text)})


def without_last_id(text: str) -> str:
    """Return some words without the id that was copied with them from a line of a reply."""
    return _LAST_ID.sub("", text)


def with_short_ids(text: str, entries: Iterable[Entry], shorten: Callable[[str], str]) -> str:
    """Return a file's text as a model is shown it: each entry's heading ends in a short id, written or not."""
    has_written_ids = "^m-" in text
    text = edits.set_ids(Document(text), {entry: shorten(entry.id) for entry in entries if not entry.has_id})
    if not has_written_ids:
        return text
    spans = (mention.span(mention.lastindex or 0) for mention in _mentions(text))
    return edits.splice(text, {(start, end): shorten(text[start:end]) for start, end in spans})


def split_quote(quote: str) -> tuple[str, list[str]]:
    """Return a quote without the ids that were copied with it, and those ids or their starts."""
    quote = _LAST_ID.sub(r" ^\1", quote)
    return _MENTION.sub("", quote), [mention[1] or mention[2] for mention in _MENTION.finditer(quote)]


def find_exactly(document: Document, given: str) -> list[tuple[int, int]]:
    """Find a quote in a file as if neither had ids. An id in the quote only chooses between equal places."""
    hidden = [mention.span() for mention in _mentions(document.text)]
    bare = edits.splice(document.text, dict.fromkeys(hidden, ""))
    spans, named = edits.find_exactly(bare, given), list[str]()
    if not spans:
        quote, named = split_quote(given)
        spans = edits.find_exactly(bare, quote) if quote else []
    if not spans:  # A program may cut its quote from the stored text, and start or end within an id.
        as_stored = edits.find_exactly(document.text, given)
        return [(start, end) for start, end in as_stored if not any(a <= start and end <= b for a, b in hidden)]
    removed = list(accumulate(end - start for start, end in hidden))
    places = [end - so_far for (_, end), so_far in zip(hidden, removed, strict=True)]

    def stored(position: int) -> int:
        """A position right beside an id stays before it."""
        before = bisect_left(places, position)
        return position + (removed[before - 1] if before else 0)

    # A quote that starts right after an id starts after it in the stored text too.
    spans = [(stored(start + 1) - 1, stored(end)) for start, end in spans]
    meant = [entry for entry in document.entries if entry.id.startswith(named[-1])] if named else []
    return [span for span in spans if any(each.start < span[1] and span[0] < each.end for each in meant)] or spans


def keep_ids(
    before: Sequence[Document], texts: Sequence[str], *, give_new: bool = False, is_edit: bool = False
) -> list[str]:
    """Give the texts that replace some files the ids that their entries had, and no other.

    An entry is known by its date and text, or else by the id that was left in its heading. With `give_new`, a new entry
    under a bare date gets a random id. `is_edit` says that one place in one file was replaced, so that if one entry has
    gone and one has come, that is a correction.
    """
    old = {entry.id: entry for document in reversed(before) for entry in document.entries}
    copied = frozenset[str]().union(*(document.copied for document in before))
    documents = [Document(_with_whole_ids(text, before, old.values()), copied=copied) for text in texts]
    origins = _origins(old, documents)
    if is_edit:
        gone = old.keys() - {was.id for was in origins[0].values()}
        come = [entry for entry in documents[0].entries if entry not in origins[0]]
        if len(gone) == len(come) == 1:
            origins[0][come[0]] = old[gone.pop()]
    return [
        _restored(document, its_origins, give_new) for document, its_origins in zip(documents, origins, strict=True)
    ]


def _mentions(text: str) -> Iterator[re.Match[str]]:
    """Yield the ids, whole or not, in a text's `##` headings and its paragraphs' marks."""
    if "^m-" not in text:
        return
    code = Document(text).outline.code if "```" in text or "~~~" in text else []
    for line in _HEADING_OR_MARKS.finditer(text):
        if not any(start <= line.start() < end for start, end in code):
            yield from _MENTION.finditer(text, *line.span())


def _with_whole_ids(text: str, before: Sequence[Document], old: Iterable[Entry]) -> str:
    """Complete each id that the old entries have or name, and drop the others unless the old text had them."""
    known: dict[str, set[str]] = defaultdict(set)
    for entry in old:
        for whole in filter(None, (entry.id, entry.successor, entry.rival, entry.source)):
            known[whole[: ids.SHORTEST_START]].add(whole)
    as_stored = {mention[0] for document in before for mention in _mentions(document.text)}
    replacements = {}
    for mention in _mentions(text):
        start = mention[1] or mention[2]
        matching = [whole for whole in known[start[: ids.SHORTEST_START]] if whole.startswith(start)]
        if mention[0] not in as_stored:
            replacements[mention.span()] = mention[0].replace(start, matching[0]) if len(matching) == 1 else ""
    return edits.splice(text, replacements)


def _origins(old: dict[str, Entry], documents: Sequence[Document]) -> list[dict[Entry, Entry]]:
    """For each document, map its entries to the old ones that they are. No old entry is used twice."""
    unused = dict(old)
    by_words = defaultdict(list)
    for entry in reversed(old.values()):
        by_words[entry.date, entry.content].append(entry.id)

    def by_id(entry: Entry) -> str | None:
        return entry.id if entry.has_id else None

    def by_id_and_words(entry: Entry) -> str | None:
        is_same = entry.id in by_words[entry.date, entry.content] and (entry.has_id or not old[entry.id].has_id)
        return entry.id if is_same else None

    def by_words_alone(entry: Entry) -> str | None:
        return next((each for each in reversed(by_words[entry.date, entry.content]) if each in unused), None)

    origins: list[dict[Entry, Entry]] = [{} for _ in documents]
    for find in by_id_and_words, by_words_alone, by_id:
        for document, found in zip(documents, origins, strict=True):
            for entry in document.entries:
                if entry not in found and (old_id := find(entry)) in unused:
                    found[entry] = unused.pop(old_id)
    return origins


def _restored(document: Document, origins: dict[Entry, Entry], give_new: bool) -> str:
    """Write each entry's id, and the ids that its marks named."""
    named = {entry: _names_left_out(entry, was) for entry, was in origins.items()}
    marked = document.with_text(edits.set_each(document, named, stamp=False))
    new_ids: dict[Entry, str | None] = {}
    for entry, now in zip(document.entries, marked.entries, strict=True):
        if was := origins.get(entry):
            is_changed = (was.date, was.content, was.mark_fields()) != (now.date, now.content, now.mark_fields())
            wanted = was.id if was.has_id or (is_changed and was.date) else None
        else:
            wanted = ids.new_id() if give_new and entry.date and not entry.label else None
        if wanted != (now.id if now.has_id else None) or not was:
            new_ids[now] = wanted
    return edits.set_ids(marked, new_ids)


def _names_left_out(entry: Entry, was: Entry) -> dict[str, str]:
    names = {
        "source": entry.source or was.source,
        "successor": entry.superseded and (entry.successor or was.successor),
        "rival": entry.conflict and (entry.rival or was.rival),
    }
    return {field: other for field, other in names.items() if other}
