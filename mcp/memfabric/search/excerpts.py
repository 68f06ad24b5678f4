"""The part of a long entry that shows why it matched."""

import re
from collections.abc import Mapping

from memfabric.search import words

_PIECES = 6


def around_match(text: str, terms: Mapping[str, float], limit: int) -> str:
    """The whole text if it is within the limit, or else the stretch whose terms are worth the most."""
    if len(text) <= limit:
        return text
    width = (limit - 2) // _PIECES - 1
    pieces = [piece.span() for piece in re.finditer(rf"(?s).{{1,{width}}}(?:\s|$)|.{{{width}}}", text)]
    held = [_terms_in(text[start : end + 1], terms) for start, end in pieces]

    def worth(first: int) -> float:
        return sum(terms[term] for term in sorted(set().union(*held[first : first + _PIECES])))

    # A stretch starts a piece before a match, to show what leads up to it.
    starts = (max(0, min(place - 1, len(pieces) - _PIECES)) for place, found in enumerate(held) if found)
    first = max(starts, key=worth, default=0)
    start, end = pieces[first][0], pieces[first : first + _PIECES][-1][1]
    return f"{'…' * (start > 0)}{text[start:end].strip()}{'…' * (end < len(text))}"


def _terms_in(text: str, terms: Mapping[str, float]) -> set[str]:
    said = words.split(text) if terms else []
    found = set(map(words.stem, said))
    if not text.isascii():
        found.update(*map(words.spellings, said), words.characters(text))
    return found & terms.keys()
