"""What an entry's wording gives away whatever the query: whether it tells a fact, and what it asks."""

import math
import re

from memfabric.search import words
from memfabric.search.results import Role

_WORDS_OF_A_FACT = 60  # Up to here a longer turn of a chat tells more. Beyond, it holds more words by chance.
_NAME_INSIDE_A_SENTENCE = re.compile(r'[a-z] ["A-Z][a-zA-Z]')
_SENTENCE = re.compile(r"[^.!?:\n。？]+([?？])?")
_TIME_WORDS = (
    "yesterday today tomorrow tonight ago last next recently since week weeks weekend month months year years "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_TELL_TIME = frozenset(_TIME_WORDS.split())
_WISHES = (
    " i prefer ",
    " i d rather ",
    " i d prefer ",
    " alway ",
    " never ",
    " from now on ",
    " i hate ",
    " my favorit ",
)

_LENGTH, _NAME, _TIME, _YOU, _RAMBLING = 0.3, 0.65, 0.3, 0.45, 0.6
_CURATED = _LENGTH * math.log(_WORDS_OF_A_FACT) + _NAME + _TIME


def substance(text: str, said: list[str], *, archived: bool, role: Role) -> float:
    """How likely an entry is to hold a fact. A topic's was written to; much of a chat is reply and greeting."""
    rambling = _RAMBLING * math.log(max(1, len(said) / _WORDS_OF_A_FACT))
    if not archived:
        return _CURATED - rambling
    return (
        _LENGTH * math.log(min(len(said), _WORDS_OF_A_FACT) or 1)
        + _NAME * bool(_NAME_INSIDE_A_SENTENCE.search(text))
        + _TIME * (not _TELL_TIME.isdisjoint(said))
        - _YOU * min(2, said.count("you") + said.count("your"))
        - rambling
    )


def states_a_wish(terms: str) -> bool:
    """Whether a user's turn tells a preference or a standing instruction, which bears on all of its subject."""
    return any(map(terms.__contains__, _WISHES))


def asked(text: str) -> list[str]:
    """The words of the text's questions, which the next entry of a chat answers without repeating them."""
    if "?" not in text and "？" not in text:
        return []
    return words.split(" ".join(sentence[0] for sentence in _SENTENCE.finditer(text) if sentence[1]))
