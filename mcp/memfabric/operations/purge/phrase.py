"""A phrase to be erased: where it occurs, and text without it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from memfabric.errors import Invalid, Message
from memfabric.markdown import edits
from memfabric.markdown.document import Document
from memfabric.results.purge import is_too_short

_UNMISTAKABLE_CHARACTERS = 8  # A shorter phrase must be whole words, or "Ann" would be cut from "planning".
_LONGEST_PARSED = 100_000
# Letters of the scripts that put spaces between words. In the others, no word's edge can be seen.
_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1fff]"
# A header may hold these escaped.
_SPELLINGS = dict.fromkeys('"“”', r'\\?["“”]') | dict.fromkeys("'‘’", "(?:''|['‘’])") | {"\\": r"\\{1,2}"}


class Phrase:
    """Matches whatever the case, spacing, quotation marks and Unicode form."""

    def __init__(self, text: str) -> None:
        if is_too_short(text):
            raise Invalid(Message("purge.too_short"))
        forms = {unicodedata.normalize(form, text) for form in ("NFC", "NFD")} | {text}
        words = "|".join(r"\s+".join(map(_word_pattern, form.split())) for form in sorted(forms))
        short = text.strip() if len(text.strip()) < _UNMISTAKABLE_CHARACTERS else ""
        before = f"(?<!{_LETTER})" if re.match(_LETTER, short[:1]) else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, short[-1:]) else ""
        self._anywhere = re.compile(words, re.I)
        self._whole = re.compile(f"{before}(?:{words}){after}", re.I)
        self.text = text
        # Only ASCII letters are the same in every Unicode form.
        self.clue = max(re.findall("[A-Za-z0-9]+", unicodedata.normalize("NFC", text)), key=len, default="").lower()
        self.left_inside_words = False  # In any text that was cleaned.

    def count_in(self, text: str) -> int:
        return len(self._whole.findall(text))

    def cut_from(self, text: str) -> str:
        if not self._anywhere.search(text):
            return text
        document = Document(text)
        if self._whole.search(description := document.header.description):
            # Cut in place, what is left of it might no longer be YAML, and the header would be lost.
            text = edits.set_header(document, description=self._whole.sub("", description).strip())
        # From the start each time, as a cut can join two halves into a new match.
        while found := self._whole.search(text):
            if len(text) > _LONGEST_PARSED:  # Parsing it again for each match would take too long.
                text = self._whole.sub("", text)
            else:
                text = edits.cut(Document(text), *found.span())
        self.left_inside_words |= bool(self._anywhere.search(text))
        return text


def likely_in(text: str, phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    """The phrases whose longest word is in the text. That is far quicker to tell than a match."""
    caseless = _caseless(text)
    return (phrase for phrase in phrases if phrase.clue in caseless)


def cut_all(phrases: Iterable[Phrase], text: str) -> str:
    for phrase in likely_in(text, phrases):
        text = phrase.cut_from(text)
    return text


def _caseless(text: str) -> str:
    return text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()  # As `re.I` has it.


def _word_pattern(word: str) -> str:
    return "".join(_SPELLINGS.get(character) or re.escape(character) for character in word)
