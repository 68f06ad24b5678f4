"""The part of a long entry that shows why it matched."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from memfabric.search import spellings, words

_LEAD = 4  # The part of an excerpt, as in one quarter, that shows what leads up to its first match.
_MOST_MATCHES = 300
_LONGEST_QUOTE = 600
_SENTENCE_START = re.compile(r"(?<=[.!?:])\s+|\n\s*|(?<=[。！？])")


class _Match(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]


def around_match(text: str, terms: Mapping[str, float], limit: int) -> str:
    """The whole text if it is within the limit, or else its best stretch, with … where it is cut."""
    return marked(text, *best_stretch(text, terms, limit))


def marked(text: str, start: int, end: int) -> str:
    return f"{'…' * (start > 0)}{text[start:end].strip()}{'…' * (end < len(text))}"


def best_stretch(text: str, terms: Mapping[str, float], limit: int) -> tuple[int, int]:
    """Of the stretches that have the rarest term, the one whose terms are worth the most."""
    if len(text) <= limit:
        return 0, len(text)
    width = limit - 2
    matches = list(_matches(text, terms))
    rarest = max((terms[term] for match in matches for term in match.terms), default=0.0)
    anchors = [at for at, match in enumerate(matches) if any(terms[term] == rarest for term in match.terms)]
    best, first, last = 0.0, 0, 0
    for anchor in anchors[:_MOST_MATCHES]:
        near = [m for m in matches[max(0, anchor - 20) : anchor + 20] if abs(m.start - matches[anchor].start) < width]
        for opening in (m for m in near if m.start <= matches[anchor].start and matches[anchor].end - m.start <= width):
            held = [m for m in near if opening.start <= m.start and m.end <= opening.start + width]
            worth = sum(terms[term] for term in sorted(frozenset[str]().union(*(m.terms for m in held))))
            if worth > best:
                best, first, last = worth, opening.start, held[-1].end
    start = _opening(text, max(0, last - width), first, width)
    end = min(len(text), start + width)
    space = max(text.rfind(" ", last, end + 1), text.rfind("\n", last, end + 1))
    return start, space if end < len(text) and space > start + width // 2 else end


def words_for(text: str, terms: Collection[str]) -> Iterator[str]:
    """The words of a text that have one of these terms, as it writes them."""
    return (word for word in dict.fromkeys(re.findall(r"[^\W_]{1,64}", text)) if not _terms(word).isdisjoint(terms))


def terms_of(text: str) -> dict[str, float]:
    return dict.fromkeys(words.terms(text), 1.0)


def quoted_in(texts: Sequence[str], quote: str) -> list[int]:
    """Which texts have the most of a quote. It may be cut with …, or copied with a line's date and marks."""
    said = words.split(quote[:_LONGEST_QUOTE])
    pairs = {f" {first} {second} " for first, second in pairwise(said)} or {f" {word} " for word in said}
    spaced = (f" {' '.join(words.split(text))} " for text in texts)
    counts = [sum(pair in text for pair in pairs) for text in spaced]
    most = max(counts, default=0)
    return [place for place, count in enumerate(counts) if count == most > 0 and 2 * count >= len(pairs)]


def _opening(text: str, earliest: int, first_match: int, width: int) -> int:
    """Where to start: with the match's sentence if there is room, or else at a word shortly before it."""
    if not earliest:
        return 0
    latest = min(first_match, len(text) - width)
    if starts := [each.end() for each in _SENTENCE_START.finditer(text, earliest, first_match)]:
        return max((start for start in starts if start <= latest), default=starts[0])
    start = max(earliest, min(latest, first_match - width // _LEAD))
    return text.find(" ", start, first_match) + 1 or start


def _matches(text: str, terms: Mapping[str, float]) -> Iterator[_Match]:
    wanted = frozenset(terms)
    for piece in _pieces().finditer(text) if wanted else ():
        start, end = piece.span()
        # A pair of characters may lie across two pieces.
        if held := _terms(text[start : end + 1] if piece[1] else piece[0]) & wanted:
            yield _Match(start, end + bool(piece[1]), held)


@lru_cache(maxsize=20_000)
def _terms(piece: str) -> frozenset[str]:
    return frozenset(words.tokens(words.split(piece) + spellings.variants(piece)).split())


@cache
def _pieces() -> re.Pattern[str]:
    return re.compile(rf"([{words.UNSPACED}]{{1,4}})|(?:[^\s{words.UNSPACED}]|(?<=\d)\s(?=\d)){{1,80}}")
