"""A phrase to be erased, and where it occurs."""

import re
import unicodedata
from itertools import zip_longest

from memfabric.errors import Invalid
from memfabric.purge.results import is_too_short

Span = tuple[int, int]

_UNMISTAKABLE_CHARACTERS = 8  # A shorter phrase must be whole words, or "Ann" would be cut from "planning".
_LONG_NUMBER_DIGITS = 7
# Letters of the scripts that put spaces between words. In the others, no word's edge can be seen.
_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1fff]"
# A header may hold these escaped.
_SPELLINGS = dict.fromkeys('"“”', r'\\?["“”]') | dict.fromkeys("'‘’", "(?:''|['‘’])") | {"\\": r"\\{1,2}"}
_DASHES = r"\-\u2010-\u2015\u2212"
# What may stand beside a digit. Only in a long number is a dot no decimal point.
_GAP = rf"(?:[^\S\r\n]|[{_DASHES}]){{1,3}}|[^\S\r\n]*\r?\n[^\S\r\n]*"
_WIDE_GAP = rf"(?:[^\S\r\n]|[{_DASHES}./()]){{1,3}}|[^\S\r\n]*\r?\n[^\S\r\n]*"


class Phrase:
    """Matches whatever the case, spacing, quotation marks and Unicode form, and a number however it is grouped."""

    def __init__(self, text: str) -> None:
        if is_too_short(text):
            raise Invalid("The phrase is too short to erase everywhere. Give more of it.")
        self.text = text = text.strip()
        short = text if len(text) < _UNMISTAKABLE_CHARACTERS else ""
        before = f"(?<!{_LETTER})" if re.match(_LETTER, short[:1]) else r"(?<!\d)" if text[0].isdecimal() else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, short[-1:]) else r"(?!\d)" if text[-1].isdecimal() else ""
        gap = _WIDE_GAP if re.search(rf"(?:\d(?:{_WIDE_GAP})?){{{_LONG_NUMBER_DIGITS}}}", text) else _GAP
        pattern = _pattern(text, gap)
        self._anywhere = re.compile(pattern, re.I)
        self._whole = re.compile(f"{before}(?:{pattern}){after}", re.I)
        self._longest_word = re.compile(_pattern(max(text.split(), key=len), gap), re.I)

    def spans(self, text: str) -> list[Span]:
        return [found.span() for found in self._whole.finditer(text)] if self._anywhere.search(text) else []

    def is_inside_a_word(self, text: str) -> bool:
        return any(not self._whole.match(text, found.start()) for found in self._anywhere.finditer(text))

    def may_reach_into(self, lines: str) -> bool:
        """For lines taken out of their context, in which the phrase may begin or end."""
        return bool(self._longest_word.search(lines))


def _pattern(text: str, gap: str) -> str:
    forms = {unicodedata.normalize(form, text) for form in ("NFC", "NFD")} | {text}
    return "|".join(_form_pattern(form, gap) for form in sorted(forms))


def _form_pattern(text: str, gap: str) -> str:
    alphanumeric = r"[^\W_]"
    text = re.sub(rf"(?<=\d)(?:{gap})(?={alphanumeric})|(?<={alphanumeric})(?:{gap})(?=\d)", "", " ".join(text.split()))
    pattern = []
    for character, following in zip_longest(text, text[1:], fillvalue=""):
        pattern.append(r"\s+" if character == " " else _SPELLINGS.get(character) or re.escape(character))
        if character.isalnum() and following.isalnum() and (character.isdecimal() or following.isdecimal()):
            pattern.append(rf"(?:{gap})?" if (character + following).isdecimal() else rf"(?:{gap}|\s+)?")
    return "".join(pattern)
