"""Text as the index sees it: words without case, accents or endings, in any script."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import snowballstemmer

# The index is named after the stemmer's version, as another may stem a few words differently.
try:
    import Stemmer  # snowballstemmer uses this compiled twin where it is installed.

    STEMMER_VERSION: str = Stemmer.version()
except ImportError:
    # `importlib.metadata` would take a third of a hook's time to import.
    _installed = Path(snowballstemmer.__file__).parents[1].glob("snowballstemmer-*.dist-info")
    STEMMER_VERSION = "python-" + "".join(sorted(folder.stem for folder in _installed))

_WORDS_REMEMBERED = 50_000
_LONGEST_WORD = 64  # Longer runs are keys and encoded data, which their start tells apart.

# This full stop ends a sentence. One after a day's number, an initial or an abbreviation such as Dr. does not, nor
# does one before a number.
FULL_STOP = r"\.(?<!\b\w\.)(?<!\b\d\d\.)(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z][a-z]{2}\.)(?<!\bProf\.)(?= +\D)"

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
# Kana, Hangul (whose particles join the word), Thai, Lao, Myanmar and Khmer.
UNSPACED = f"{_HAN}\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3\u0e01-\u0edf\u1000-\u109f\u1780-\u17d3"
_INDIC_MARKS = "\u0900-\u0963\u0971-\u0df3\u0f71-\u0fbc"  # Vowel signs are no letters to `re`.
_LANGUAGE_SIGN = r"(?:(?<=(?<![0-9a-z\xe0-\u024f])[a-z])(?:\+\+|#)(?![a-z]))?"  # As in C++, F# and C++20.
_DECORATION = re.compile(r"[‘’“”–—…•™]|\x1b\[[\d;]*m")  # Typography, and a terminal's colours.
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256)).lower()
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
# The index stems Latin letters as English. These languages are tried on a query's words as well.
_OTHER_LANGUAGES = (
    *("czech", "danish", "dutch", "finnish", "french", "german", "hungarian", "italian", "norwegian", "polish"),
    *("portuguese", "romanian", "spanish", "swedish", "turkish"),
)
_stemming = threading.Lock()


def terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning, in order."""
    stop_words = _stop_words()
    return [stem(word) for word in split(text) if word not in stop_words]


def split(text: str) -> list[str]:
    """Return the words in lower case. A script without spaces gives each pair of neighbouring characters."""
    plain = text if text.isascii() and "\x1b" not in text else _DECORATION.sub(" ", text)
    if plain.isascii() and "++" not in plain and "#" not in plain:  # Most text, at five times the speed.
        return plain.encode().translate(_ASCII_WORDS).decode().split()
    if plain.isascii():
        return re.findall(f"[a-z0-9]+{_LANGUAGE_SIGN}", plain.lower())
    silent, word = _patterns()
    text = silent.sub("", unicodedata.normalize("NFKC", plain).casefold())
    return list(chain.from_iterable(_pairs(run) if run else (spaced,) for run, spaced in word.findall(text)))


def stem(word: str) -> str:
    return _TOKENS[word].partition(" ")[0]


def stems(spaced: list[str]) -> list[str]:
    """Stem many words of one script that has spaces. Those in Latin letters are taken for English."""
    script = unicodedata.name(spaced[0][0], "").partition(" ")[0]
    irregular = _irregular_forms()
    plain = [irregular.get(word, word)[:_LONGEST_WORD] for word in spaced]
    with _stemming:
        stemmer = _stemmer(_STEMMERS.get(script, "english"))
        roots = stemmer.stemWords(list(map(without_accents, plain)) if script == "LATIN" else plain)
    return [without_accents(root) or word for root, word in zip(roots, plain, strict=True)]


def foreign_stems(word: str) -> dict[str, str]:
    """Return the stem that a word in Latin letters has in each language other than English."""
    if not (word.isalpha() and is_latin(word)):
        return {}
    with _stemming:
        return {language: _stemmer(language).stemWord(word[:_LONGEST_WORD]) for language in _OTHER_LANGUAGES}


def stems_in(language: str, said: list[str]) -> list[str]:
    with _stemming:
        return list(_stemmer(language).stemWords(said))


def spellings(word: str) -> tuple[str, ...]:
    """Return the word's stem, and for `münchen` that of `muenchen` too."""
    if is_unspaced(word):
        return (word,)
    return tuple(_TOKENS[word].split(" "))


def tokens(said: Iterable[str]) -> str:
    """Return all that these words can be found by, in order, each with a space on both sides."""
    return f" {' '.join(map(_TOKENS.__getitem__, said))} "


def is_stop_word(word: str) -> bool:
    return word in _stop_words()


def is_filler(word: str) -> bool:
    """Tell whether it is a word of asking and answering, such as `please` or `remind`."""
    return stem(word) in vocabulary("filler_words.txt")


@cache
def vocabulary(name: str) -> frozenset[str]:
    return frozenset(terms(table(name)))


def is_latin(word: str) -> bool:
    return unicodedata.name(word[0], "").startswith("LATIN")


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{UNSPACED}]", word) is not None


def characters(pair: str) -> list[str]:
    """Return those of a pair's characters that may be words on their own."""
    return re.findall(f"[{_HAN}\uac00-\ud7a3]", pair)


class _Tokens(dict[str, str]):
    """Each word's tokens, its stem first. Indexing asks for millions, and `lru_cache` takes twice as long."""

    def __missing__(self, word: str) -> str:
        if is_unspaced(word):
            found = [word, *characters(word)]
        elif word.isdecimal():  # In any script's digits, and `07` as `7`.
            digits = "".join(str(int(digit)) for digit in word[:_LONGEST_WORD])
            found = [digits.removeprefix("0") if len(digits) == 2 else digits]
        elif word[-1] == "k" and word[:-1].isdecimal() and len(word) <= 4:
            found = [word, f"{int(word[:-1])}000"]
        else:
            found = stems([word] if word.isascii() else [word, word.translate(_UMLAUTS)])
        if len(self) >= _WORDS_REMEMBERED:
            self.clear()
        joined = " ".join(dict.fromkeys(found))
        if len(word) <= _LONGEST_WORD:
            self[word] = joined
        return joined


_TOKENS = _Tokens()


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.translate(_STROKES)))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return a pattern for what writers may leave out, such as Hebrew and Arabic vowels, and one for a word."""
    silent = "[\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d\u2060]"
    letter = rf"(?:[^\W_{UNSPACED}]|[{_INDIC_MARKS}])"
    return re.compile(silent), re.compile(f"([{UNSPACED}]+)|({letter}+{_LANGUAGE_SIGN})")


@cache
def _stemmer(language: str) -> Any:
    stemmer = snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # `_Tokens` is the cache.
    return stemmer


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(table("stop_words.txt").split())


@cache
def _irregular_forms() -> dict[str, str]:
    groups = (group.split() for group in table("irregular_forms.txt").split(","))
    return {form: word for word, *forms in groups for form in forms}


def table(name: str) -> str:
    return re.sub("#.*", "", Path(__file__).with_name(name).read_text(encoding="utf-8"))
