"""Who said an entry of the archive: its heading names them, as imports write it, or its text starts `Name:`."""

import re
from functools import lru_cache

from memfabric.markdown.document import Entry
from memfabric.search.results import Role

_USER = "user|human|me|you"
_ASSISTANT = "assistant|ai|bot|model|chatgpt|gpt|claude|gemini|copilot|codex|grok|deepseek|perplexity"
_KNOWN = f"(?i:{_USER}|{_ASSISTANT})"
_NAMED = r"[^\W\d_a-z][\w.'’-]{0,20}(?: [^\W\d_a-z][\w.'’-]{0,20}){0,2}"
_OPENING = r"^(?:\*\*)?(?P<speaker>{})(?: said)?(?::\*\*|\*\*:|:)(?:\s+|\Z)"
_HEADING = re.compile(rf"({_KNOWN}(?: to memory| attached .*?)?)(?: said)?:?(?: \(continued\))?")
_ANY_OPENING = re.compile(_OPENING.format(f"{_KNOWN}|{_NAMED}"), re.M)
_KNOWN_OPENING = re.compile(_OPENING.format(_KNOWN), re.M)


def speaker_of(entry: Entry, before: str = "") -> str:
    """Empty where there is none, or several. `before` spoke last, and goes on in a paragraph of the same turn."""
    if heading := _HEADING.fullmatch(entry.label):
        return heading[1]
    opening = _ANY_OPENING.match(entry.text)
    goes_on = role(before) and not entry.date and not (opening and role(opening["speaker"]))
    speaker = before if goes_on else opening["speaker"] if opening else ""
    others = {each["speaker"] for each in _KNOWN_OPENING.finditer(entry.text)} if "\n" in entry.text else set()
    return speaker if others <= {speaker} else ""


def speaker_at(text: str, position: int) -> str:
    """In a transcript that is one entry, who is speaking at this place."""
    openings = _KNOWN_OPENING if _KNOWN_OPENING.search(text) else _ANY_OPENING
    return next((each["speaker"] for each in reversed([*openings.finditer(text, 0, position)])), "")


def said(entry: Entry, speaker: str) -> str:
    """The entry's content, less its speaker's name."""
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
