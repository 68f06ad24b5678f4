"""The part of a long entry that shows why it matched."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from memfabric.search import spellings, words
from memfabric.text import STOPS, WIDE_STOPS

_LEAD = 4  # One quarter of an excerpt may show what leads up to its first match.
_MOST_MATCHES = 300
_LONGEST_QUOTE = 600
_OVERRUN = 200  # An excerpt may run this far past its limit to finish a sentence.
_SENTENCE_END = re.compile(rf"{words.FULL_STOP}|[!?](?=\s)|[{WIDE_STOPS}]|(?=\n)|\Z")
_SENTENCE_START = re.compile(rf"(?<=[{STOPS}:])\s+|\n\s*|(?<=[{WIDE_STOPS}])")


class _Match(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]


def around_match(text: str, terms: Mapping[str, float], limit: int) -> str:
    """Return the whole text if it is within the limit, or else its best stretch, with … where it is cut."""
    return marked(text, *best_stretch(text, terms, limit))


def marked(text: str, start: int, end: int) -> str:
    before, after = "…" if start else "", "…" if end < len(text) else ""
    return f"{before}{text[start:end].strip()}{after}"


def best_stretch(text: str, terms: Mapping[str, float], limit: int) -> tuple[int, int]:
    """Return the place of the stretch that has the rarest term, and with it the terms that are worth the most."""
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
    # The sentence of the last match is shown to its end, if that leaves room for the first match.
    if (finished := _SENTENCE_END.search(text, last)) and finished.end() - first <= width:
        last = finished.end()
    start = _opening(text, max(0, last - width), first, width)
    return start, _ending(text, max(last, start + width // 2), start + width)


def words_for(text: str, terms: Collection[str]) -> Iterator[str]:
    """Yield the words of a text that have one of these terms, as it writes them."""
    return (word for word in dict.fromkeys(re.findall(r"[^\W_]{1,64}", text)) if not _terms(word).isdisjoint(terms))


def terms_of(text: str) -> dict[str, float]:
    return dict.fromkeys(words.terms(text), 1.0)


def quoted_in(texts: Sequence[str], quote: str) -> list[int]:
    """Return the places of the texts that have the most of a quote, which may be cut or have a date before it."""
    said = words.split(quote[:_LONGEST_QUOTE])
    pairs = {f" {first} {second} " for first, second in pairwise(said)} or {f" {word} " for word in said}
    spaced = (f" {' '.join(words.split(text))} " for text in texts)
    counts = [sum(pair in text for pair in pairs) for text in spaced]
    most = max(counts, default=0)
    return [place for place, count in enumerate(counts) if count == most > 0 and 2 * count >= len(pairs)]


def _opening(text: str, earliest: int, first_match: int, width: int) -> int:
    """Return where to start: with the match's sentence if there is room, or else at a word shortly before it."""
    if not earliest:
        return 0
    latest = min(first_match, len(text) - width)
    if starts := [each.end() for each in _SENTENCE_START.finditer(text, earliest, first_match)]:
        return max((start for start in starts if start <= latest), default=starts[0])
    start = max(earliest, min(latest, first_match - width // _LEAD))
    return text.find(" ", start, first_match) + 1 or start


def _ending(text: str, earliest: int, limit: int) -> int:
    """Return where to stop: at the end of a sentence if there is one, or else at a word.

    A sentence that goes on to a number is finished even past the limit, as the number is often what was asked for.
    """
    if limit >= len(text):
        return len(text)
    all_ends = (each.end() for each in _SENTENCE_END.finditer(text, max(0, earliest - 1)))
    ends = list(takewhile(lambda end: end <= limit + _OVERRUN, all_ends))
    within, beyond = [end for end in ends if end <= limit], [end for end in ends if end > limit]
    if within:
        return within[-1]
    space = max(text.rfind(" ", earliest, limit + 1), text.rfind("\n", earliest, limit + 1))
    cut = space if space >= 0 else limit
    return beyond[0] if beyond and re.search(r"\d", text[cut : beyond[0]]) else cut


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
