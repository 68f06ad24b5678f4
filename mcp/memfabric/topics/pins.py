"""What a write means for the facts that every listing shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import normalize
from memfabric.search import words
from memfabric.search.catalog.queries import Catalog
from memfabric.store.file import StoredFile
from memfabric.topics.results.pins import MOST_PINNED, fit_pins
from memfabric.topics.results.writing import Placed
from memfabric.view.view import View

_MOST_SHOWN = 3
_LONGEST_COMPARED = 2000
_MOST_LINES = 300
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]+")  # A capital says nothing at the start of a sentence.


def cut_pins(view: View, written: Iterable[StoredFile]) -> tuple[str, ...]:
    """If a change wrote to a pinned file, the pinned files that a listing cannot show whole."""
    if not any(file.document.header.pinned for file in written):
        return ()
    files, others = _pinned(view)
    pins = fit_pins({name: file.document.entries for name, file in files.items()}, view.today())
    return (*(pin.name for pin in pins if pin.is_cut), *others)


def still_pinned(view: View, old: Sequence[Entry], new: str) -> tuple[Placed, ...]:
    """The lines of pinned files that seem to say what `new` has just outdated."""
    if not old:
        return ()
    outdated, today, own = _Outdated(old, new), view.today(), set(map(normalize, new.splitlines()))

    def lines(file: StoredFile) -> Iterator[Entry]:
        current = (entry for entry in file.document.entries if entry.holds(today))
        return (replace(entry, text=line, label="") for entry in current for line in entry.content.splitlines())

    found = (
        Placed(name, line)
        for name, file in _pinned(view)[0].items()
        for line in islice(lines(file), _MOST_LINES)
        if normalize(line.text) not in own and outdated.is_said_by(line.text)
    )
    return tuple(islice(found, _MOST_SHOWN))


def still_described(view: View, old: Sequence[Entry], new: str, written: Iterable[StoredFile]) -> tuple[Placed, ...]:
    """The same for the descriptions of the files that were written, each as an entry."""
    if not old:
        return ()
    outdated = _Outdated(old, new)
    described = ((file.path, file.document.header.description) for file in written)
    return tuple(
        Placed(view.files.name_of(path), Entry(text)) for path, text in described if outdated.is_given_by(text)
    )


def _pinned(view: View) -> tuple[dict[str, StoredFile], list[str]]:
    """By name those that a listing reads, and the names of the rest."""
    with suppress(MemFabricError):  # The write stands.
        pinned = view.survey(partial(Catalog.files, pinned=True), wait=False)
        names = {info.path: info.name for info in pinned[:MOST_PINNED]}
        files = {names[file.path]: file for file in view.files.read_these(names)}
        return files, [info.name for info in pinned[MOST_PINNED:]]
    return {}, []


class _Outdated:
    def __init__(self, old: Sequence[Entry], new: str) -> None:
        before, after = _Said("\n".join(entry.text or entry.label for entry in old)), _Said(new)
        self._terms = before.terms
        self._dropped_numbers, self._dropped_names = before.numbers - after.terms, before.names - after.terms
        self._values = before.numbers | before.names
        self._added = (after.numbers | after.names) - before.terms

    def is_given_by(self, text: str) -> bool:
        """Whether a text has a name that the change dropped, or such a number beside another of its words."""
        shared = self._terms & _Said(text).terms
        return bool(shared & self._dropped_names or (shared & self._dropped_numbers and len(shared) > 1))

    def is_said_by(self, text: str) -> bool:
        terms = _Said(text).terms
        shared, fewest = len(self._terms & terms), min(len(self._terms), len(terms))
        is_alike = 0 < shared == fewest or shared >= max(2, fewest / 2)
        return self.is_given_by(text) or (is_alike and not self._is_updated(terms))

    def _is_updated(self, terms: set[str]) -> bool:
        """A new entry may repeat the old value, as in "from 50 to 100". A text with that must have all that is new."""
        return bool(terms & self._added) and (self._added <= terms or not terms & self._values)


class _Said:
    def __init__(self, text: str) -> None:
        text = text[:_LONGEST_COMPARED]
        self.numbers = set(_NUMBER.findall(text))
        self.names = set(words.terms(" ".join(word for word in _INNER_WORD.findall(text) if word[0].isupper())))
        self.terms = self.numbers | set(words.terms(_NUMBER.sub(" ", text)))
