"""Finding the entry that a caller means, by its id or by a quote, and the short ids that replies show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import NamedTuple

from memfabric.errors import Invalid, MemFabricError, NotFound, Unreadable
from memfabric.markdown import ids, items, names
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import split_quote, without_ids
from memfabric.search.catalog import entries
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.text import without_stop
from memfabric.view.view import View

_MOST_EXAMPLES = 4
_ONLY_AN_ID = re.compile(rf"(?:(?P<name>[^#\n]+)#)?(?P<caret>\^?)(?P<start>{ids.START_PATTERN})")
_ENDING_IN_AN_ID = re.compile(rf"(?<!\S)(?:(?P<name>[^#\s]+)#)?\^(?P<start>{ids.START_PATTERN})[^\S\n]*$", re.M)


@dataclass(frozen=True)
class Placed:
    """An entry, and the name of its file."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class Found:
    """An entry that fits an id or a quote."""

    file: StoredFile
    entry: Entry  # If the quote is from one item of a list, this is that item as it would read alone.
    whole: Entry
    is_partly_quoted: bool = False

    @property
    def is_item(self) -> bool:
        return self.entry != self.whole


class Reference(NamedTuple):
    """What a caller gives for an entry: an id or its start, a quote, or a line of a reply, which has both."""

    start: str
    name: str  # The file in `name#^id`, which tells apart the same entry in two files.
    quote: str

    @classmethod
    def parse(cls, given: str) -> "Reference":
        if found := _ONLY_AN_ID.fullmatch(given.strip().removeprefix("[[").removesuffix("]]")):
            # Without its caret it may be a word, such as m-pesa.
            return cls(found["start"], found["name"] or "", "" if found["caret"] or found["name"] else given)
        if found := _ENDING_IN_AN_ID.search(given):
            quote = given[: found.start()].rstrip(" ") + given[found.end() :]
            return cls(found["start"], found["name"] or "", split_quote(quote)[0])
        return cls("", "", split_quote(given)[0])


class ShortIds:
    """The shortest starts that are unambiguous among all the entries that a view can see."""

    def __init__(self, view: View, wanted: Iterable[str]) -> None:
        wanted = set(filter(None, wanted))
        self._alike: dict[str, list[str]] = defaultdict(list)
        with suppress(MemFabricError):  # Without the index an ambiguous start is still refused when it is used.
            for entry_id in entries.ids_starting_with(view.catalog, {each[: ids.SHOWN_START] for each in wanted}):
                self._alike[entry_id[: ids.SHOWN_START]].append(entry_id)

    def start(self, entry_id: str) -> str:
        start = entry_id[: ids.SHOWN_START]
        alike = self._alike.get(start, ())
        while start != entry_id and any(other != entry_id and other.startswith(start) for other in alike):
            start = entry_id[: len(start) + 1]
        return start

    def of(self, name: str, entry: Entry) -> str:
        """Return an entry's id as a reply shows it, after its file's name if another file has the same entry."""
        has_twin = self._alike.get(entry.id[: ids.SHOWN_START], []).count(entry.id) > 1
        return f"{name}#^{self.start(entry.id)}" if has_twin else f"^{self.start(entry.id)}"


def short_ids(view: View, placed: Iterable[Placed]) -> ShortIds:
    return ShortIds(view, (each.entry.id for each in placed))


def find(view: View, reference: str) -> Placed:
    """Return the one entry that an id, its start, `name#^id` or a quote stands for."""
    view.refresh()
    finder = Finder(view)
    return finder.placed(finder.whole_entry(reference))


@dataclass(frozen=True)
class Finder:
    """Looks among the files that a view can see, or with a draft, among them as the draft has them by now."""

    view: View
    draft: Draft | None = None

    def placed(self, found: Found) -> Placed:
        return Placed(self.view.files.name_of(found.file.path), found.entry)

    def meant(self, reference: str, within: StoredFile | None = None) -> list[Found]:
        """Return the entry or item that is meant, with any word-for-word repeats of it in its file."""
        found = self.candidates(reference, within)
        if not found:
            where = self.view.files.name_of(within.path) if within else "any topic"
            raise NotFound(f"No entry of {where} holds {excerpt(reference)!r}. Give its id, or quote it exactly.")
        # A retired entry often has the words of the one that replaced it.
        return self.only_one([each for each in found if not each.entry.superseded] or found, reference)

    def whole_entry(self, reference: str) -> Found:
        """Return one whole entry. Of word-for-word repeats that is the last."""
        found = self.meant(reference)[-1]
        return replace(found, entry=found.whole)

    def only_one(self, found: Sequence[Found], reference: str, home: str | None = None) -> list[Found]:
        """Narrow matches to one entry and its repeats. A whole quote decides only within one file, or in `home`."""
        closest = [each for each in found if not each.is_partly_quoted] or list(found)
        at_home = [each for each in closest if each.file.path == home]
        # An entry of another topic may be about someone else, however well it fits.
        is_in_several_files = len({each.file.path for each in at_home or found}) > 1
        if is_in_several_files or len({wording(each.entry) for each in closest}) > 1:
            raise self._ambiguous(reference, found)
        return at_home or closest

    def candidates(self, reference: str, within: StoredFile | None = None) -> list[Found]:
        """Return the entry with this id, or else every entry that holds this quote, narrowed to the items that do."""
        start, name, quote = Reference.parse(reference)
        if start:
            within = self.view.files.open(name, self.draft) if name else within
            found = self._with_id(start, within)
            if len(found) > 1:
                raise self._ambiguous(reference, found)
            if found:
                narrowed = _narrowed(found[0], quote) if quote != reference else []
                return [replace(narrowed[0], is_partly_quoted=False)] if len(narrowed) == 1 else found
            if quote != reference:
                where = f" in {self.view.files.name_of(within.path)}" if within else ""
                raise NotFound(f"No entry{where} has the id ^{start}. Read or search again for its id.")
        if not normalize(quote):
            raise Invalid("A quote is empty. Give the entry's id, or a few of its words exactly as they are stored.")
        if within:
            whole = _holding([within], quote)
        else:
            # The index knows neither headings, nor parts of words, nor what an editor saved a moment ago.
            likely = self._files(self.view.text.likely_holders(quote))
            whole = _holding(likely, quote) or _holding(self._files(self.view.files.paths(archive=False)), quote)
        return [item for each in whole for item in _narrowed(each, quote)]

    def with_whole_id(self, entry_id: str, near: str) -> Found | None:
        """Follow an id that a mark names. Of twins it means the one in the file at `near`, which has the mark."""
        found = _with_start(self._files(self._indexed_holders(entry_id)), entry_id)
        if len(found) > 1:
            found = [each for each in found if each.whole.has_id] or [each for each in found if each.file.path == near]
        return found[0] if len(found) == 1 else None

    def _with_id(self, start: str, within: StoredFile | None) -> list[Found]:
        if within:
            return _with_start([within], start)
        found = _with_start(self._files(self._indexed_holders(start)), start)
        return found or _with_start(self._files(self.view.files.paths(archive=False)), start)

    def _indexed_holders(self, start: str) -> set[str]:
        with suppress(MemFabricError):
            return entries.paths_with_id(self.view.catalog, start)
        return set()

    def _files(self, paths: Iterable[str]) -> Iterator[StoredFile]:
        """Yield the files at these paths, and all that the draft has written, which the index does not know yet.

        They are read through the draft, so that writing one of them notices an edit by hand since it was read.
        """
        draft = self.draft or Draft(self.view.files)
        for path in *sorted(set(paths) - set(draft.drafted)), *filterfalse(names.is_rules, draft.drafted):
            with suppress(Unreadable):
                if file := draft.get(path):
                    yield file

    def _ambiguous(self, reference: str, found: Sequence[Found]) -> Invalid:
        examples = found[:_MOST_EXAMPLES]
        short = short_ids(self.view, map(self.placed, examples))
        lines = [f"{excerpt(reference)!r} fits {len(found)} entries. Give the id of the one you mean, or quote more."]
        for each in examples:
            name = self.placed(each).name
            entry_id = "(an item of a list: quote all of it)" if each.is_item else short.of(name, each.entry)
            lines.append(f"- {name}: {excerpt(each.entry.content, 160)} {entry_id}")
        return Invalid("\n".join(lines))


def _with_start(files: Iterable[StoredFile], start: str) -> list[Found]:
    return [Found(file, each, each) for file in files for each in file.document.entries if each.id.startswith(start)]


def _holding(files: Iterable[StoredFile], quote: str) -> list[Found]:
    """Return the entries that hold the quote, case and spacing aside. Their headings count, but not the ids there."""
    wanted = normalize(quote)
    return [
        Found(file, entry, entry)
        for file in files
        if wanted in normalize(without_ids(file.text))
        for entry in file.document.entries
        if wanted in normalize(without_ids(file.text[entry.start : entry.end]))
    ]


def _narrowed(found: Found, quote: str) -> list[Found]:
    """Return the least of an entry that holds the quote, for each place that does."""
    quoted = items.quoted(found.file.document, found.whole, quote)
    return [Found(found.file, item.entry, item.whole, not _says_all_of(quote, item.entry)) for item in quoted]


def _says_all_of(quote: str, entry: Entry) -> bool:
    """Tell whether a quote has all of an entry's words. It may leave out a bullet and a full stop."""
    bullet = items.BULLET.match(entry.text)
    words = without_stop(normalize(entry.text[bullet.end() :] if bullet else entry.text or entry.label))
    return words in normalize(quote)
