"""Whether two entries are so alike that one may repeat or replace the other.

A hint that is often wrong teaches a model to ignore it, so the tests here favour saying nothing.
"""

import re
from datetime import date
from functools import cached_property
from itertools import takewhile

from memfabric.markdown import links, names
from memfabric.markdown.document import Document
from memfabric.search import words

_CLOSE = 0.57
_CLOSE_FOR_STORIES = 0.7  # Long entries from different days are mostly different events, however alike.
_SHORT_TERMS = 10
_LONGEST_COMPARED = 2000
_ASIDES = frozenset({"now", "currently", "still", "the", "user", "my"})
# One can like any number of things, so two entries that share only this do not conflict.
_OPINIONS = frozenset({"like", "love", "enjoy", "want"})
_ADDRESS_OR_TAG = re.compile(r"\b[a-z]{2,12}://[^\s<>]*[^\s<>.,;)]|(?<!\S)#[^\W\d][\w/-]*")
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\s+[—–-]\s+|\n|(?=\()|(?<=\))|(?=, (?:see|from|source|via|per)\b)", re.I)
_CUT = "\0"  # Stands where a reference was.


class Statement:
    def __init__(self, text: str, day: date | None) -> None:
        self.day = day
        self._document = Document(text[:_LONGEST_COMPARED])
        self._linked = {link.file for link in links.find(self._document)}

    @cached_property
    def text(self) -> str:
        """What it says, without where that was learned."""
        return self._without_references(set())

    def closeness(self, other: "Statement") -> float:
        """0 unless they are close. Else the share of words in common, or just enough if both fill in the same blank."""
        both_link = self._linked & other._linked
        own, others = (each._without_references(both_link) if both_link else each.text for each in (self, other))
        terms, other_terms = set(words.terms(own)), set(words.terms(others))
        shared = terms & other_terms
        share = 2 * len(shared) / (len(terms) + len(other_terms) or 1)
        short = min(len(terms), len(other_terms)) <= _SHORT_TERMS
        enough = _CLOSE if short or self.day == other.day else _CLOSE_FOR_STORIES
        if share == 1 or (share >= enough and len(shared - _OPINIONS) > 1):
            return share
        return _CLOSE if short and shared - _OPINIONS and _open_alike(own, others) else 0

    def _without_references(self, files: set[str]) -> str:
        """Without addresses, tags and links to the archive or these files, and the clauses that only cite them."""

        def cut(link: links.Link) -> str | None:
            return _CUT if link.file in files or not link.file or names.is_archived(link.file) else None

        text = _ADDRESS_OR_TAG.sub(_CUT, links.rewrite(self._document, cut))
        if _CUT not in text:
            return text
        clauses = _CLAUSE_END.split(text)
        return " ".join([each for each in clauses if _CUT not in each] or clauses).replace(_CUT, " ")


def _open_alike(one: str, other: str) -> bool:
    """As in "Works at …" or "Sarah's favourite colour is …", but not "Went on …" or "Plans to …"."""
    sequences = ([word for word in words.split(text) if word not in _ASIDES] for text in (one, other))
    opening = [own for own, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*sequences, strict=False))]
    content = [word for word in opening if not words.is_stop_word(word)]
    if not content or not words.is_stop_word(opening[-1]) or opening[-1] == "to":
        return False
    in_present_tense = content[-1].endswith("s") and content[-1][:-1] not in _OPINIONS
    return in_present_tense or (len(content) > 1 and opening[-1] in ("is", "are"))
