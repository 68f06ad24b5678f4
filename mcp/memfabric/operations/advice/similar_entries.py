"""Entries so like a new one that it may repeat or replace them.

A hint that is often wrong teaches a model to ignore it, so the tests here favour saying nothing.
"""

from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import takewhile

from memfabric.errors import MemFabricError
from memfabric.markdown.similar_names import different_subjects
from memfabric.operations.view.view import View
from memfabric.results.writing import Placed
from memfabric.search import words

_MOST_COMPARED = 10
_CLOSE = 0.57
_CLOSE_FOR_STORIES = 0.7  # Long entries from different days are mostly different events, however alike.
_SHORT_TERMS = 10
_LONGEST_COMPARED = 2000
_ASIDES = frozenset({"now", "currently", "still", "the", "user", "my"})
# One can like any number of things, so two entries that share only this do not conflict.
_OPINIONS = frozenset({"like", "love", "enjoy", "want"})


def similar_entries(view: View, name: str, text: str, day: date) -> list[Placed]:
    """Current entries of any topic that are close to a text meant for the file `name`, the closest first."""
    new, today = _Wording(text, day), view.today()
    with suppress(MemFabricError):
        current = (hit for hit in view.text.neighbours(text, _MOST_COMPARED) if hit.entry.holds(today))
        scored = [(new.closeness(_Wording(hit.entry.content, hit.entry.date)), hit) for hit in current]
        return [
            Placed(hit.name, hit.entry)
            for score, hit in sorted(scored, key=lambda pair: -pair[0])
            if score >= _CLOSE and not different_subjects(name, hit.name, view.catalog.is_subject)
        ]
    return []


class _Wording:
    def __init__(self, text: str, day: date | None) -> None:
        self.day = day
        self._text = text[:_LONGEST_COMPARED]
        self.terms = set(words.terms(self._text))

    @cached_property
    def sequence(self) -> list[str]:
        return [word for word in words.split(self._text) if word not in _ASIDES]

    def closeness(self, other: "_Wording") -> float:
        """From 0 to 1: the share of words in common, or just enough if both fill in the same blank."""
        shared = self.terms & other.terms
        share = 2 * len(shared) / (len(self.terms) + len(other.terms) or 1)
        short = min(len(self.terms), len(other.terms)) <= _SHORT_TERMS
        enough = _CLOSE if short or self.day == other.day else _CLOSE_FOR_STORIES
        if share == 1 or (share >= enough and len(shared - _OPINIONS) > 1):
            return share
        return _CLOSE if short and shared - _OPINIONS and self._opens_like(other) else 0

    def _opens_like(self, other: "_Wording") -> bool:
        """As in "Works at …" or "Sarah's favourite colour is …", but not "Went on …" or "Plans to …"."""
        pairs = zip(self.sequence, other.sequence, strict=False)
        opening = [own for own, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        content = [word for word in opening if not words.is_stop_word(word)]
        if not content or not words.is_stop_word(opening[-1]) or opening[-1] == "to":
            return False
        in_present_tense = content[-1].endswith("s") and content[-1][:-1] not in _OPINIONS
        return in_present_tense or (len(content) > 1 and opening[-1] in ("is", "are"))
