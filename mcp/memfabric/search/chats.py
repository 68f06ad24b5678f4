"""What an entry of the archive gives away whatever the query: who said it, whether it tells a fact, what it asks.

A turn's heading names its speaker, as imports write it, or else its text starts with `Name:`.
"""

import math
import re
from functools import lru_cache

from memfabric.markdown.document import Entry
from memfabric.search import words
from memfabric.search.results import Role
from memfabric.text import STOPS, WIDE_STOPS

_USER = "user|human|me|you"
_ASSISTANT = "assistant|ai|bot|model|chatgpt|gpt|claude|gemini|copilot|codex|grok|deepseek|perplexity"
_KNOWN = f"(?i:{_USER}|{_ASSISTANT})"
_NAMED = r"[^\W\d_a-z][\w.'’-]{0,20}(?: [^\W\d_a-z][\w.'’-]{0,20}){0,2}"
_OPENING = r"^(?:\*\*)?(?P<speaker>{})(?: said)?(?::\*\*|\*\*:|:)(?:\s+|\Z)"
_HEADING = re.compile(rf"({_KNOWN}(?: to memory| attached .*?)?)(?: said)?:?(?: \(continued\))?")
_ANY_OPENING = re.compile(_OPENING.format(f"{_KNOWN}|{_NAMED}"), re.M)
_KNOWN_OPENING = re.compile(_OPENING.format(_KNOWN), re.M)

_WORDS_OF_A_FACT = 60  # Up to here a longer turn of a chat tells more. Beyond, it holds more words by chance.
_NAME_INSIDE_A_SENTENCE = re.compile(r'[a-z] ["A-Z][a-zA-Z]')
_SENTENCE = re.compile(rf"[^{STOPS}{WIDE_STOPS}:\n]+([?？])?")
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

# These are the weights of what makes a turn likely, or unlikely, to hold a fact.
_LENGTH, _NAME, _TIME, _YOU, _RAMBLING = 0.3, 0.65, 0.3, 0.45, 0.6
_CURATED = _LENGTH * math.log(_WORDS_OF_A_FACT) + _NAME + _TIME


def speaker_of(entry: Entry, before: str = "") -> str:
    """Return who speaks in an entry, or "" if nobody or several do. `before` spoke last, and may be going on."""
    if heading := _HEADING.fullmatch(entry.label):
        return heading[1]
    opening = _ANY_OPENING.match(entry.text)
    goes_on = role(before) and not entry.date and not (opening and role(opening["speaker"]))
    speaker = before if goes_on else opening["speaker"] if opening else ""
    others = {each["speaker"] for each in _KNOWN_OPENING.finditer(entry.text)} if "\n" in entry.text else set()
    return speaker if others <= {speaker} else ""


def speaker_at(text: str, position: int) -> str:
    """Return who is speaking at a place in a transcript that is one entry."""
    openings = _KNOWN_OPENING if _KNOWN_OPENING.search(text) else _ANY_OPENING
    return next((each["speaker"] for each in reversed([*openings.finditer(text, 0, position)])), "")


def said(entry: Entry, speaker: str) -> str:
    """Return the entry's content without its speaker's name."""
    if _HEADING.fullmatch(entry.label):
        return entry.text
    opening = _ANY_OPENING.match(entry.text)
    text = entry.text[opening.end() :] if opening and opening["speaker"] == speaker else entry.text
    return f"{entry.label}\n{text}".strip()


@lru_cache(maxsize=1024)
def role(speaker: str) -> Role:
    if re.fullmatch(_USER, speaker, re.I):
        return "user"
    return "assistant" if re.fullmatch(_ASSISTANT, speaker, re.I) else ""


def substance(text: str, said: list[str], *, archived: bool, role: Role) -> float:
    """Rate how likely an entry is to hold a fact. A topic's was written to, while much of a chat is greetings."""
    rambling = _RAMBLING * math.log(max(1, len(said) / _WORDS_OF_A_FACT))
    if not archived:
        return _CURATED - rambling
    return (
        _LENGTH * math.log(min(len(said), _WORDS_OF_A_FACT) or 1)
        + (_NAME if _NAME_INSIDE_A_SENTENCE.search(text) else 0)
        + (0 if _TELL_TIME.isdisjoint(said) else _TIME)
        - _YOU * min(2, said.count("you") + said.count("your"))
        - rambling
    )


def states_a_wish(terms: str) -> bool:
    """Tell whether a user's turn tells a preference or a standing instruction, which bears on all of its subject."""
    return any(map(terms.__contains__, _WISHES))


def asked(text: str) -> list[str]:
    """Return the words of a text's questions, which the next turn of a chat answers without repeating them."""
    if "?" not in text and "？" not in text:
        return []
    return words.split(" ".join(sentence[0] for sentence in _SENTENCE.finditer(text) if sentence[1]))
