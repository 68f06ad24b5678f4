"""Other everyday ways to write one word or number: `Wi-Fi`, `InvoiceBuilder`, `1,250`, `50mcg`, `colour`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memfabric.search import words

_MOST_PARTS = 8  # More make it a key or encoded data.
_LONGEST_START = 80  # Of a word, before what is unusual in it.
_LEAST_DIGITS = 6  # Of a number that is written in groups of any size, as a telephone's is.
_LEAST_LETTERS = 6  # `four` is not `for`.

# From the first sign of another spelling to the next space. Indexing puts all text through this, and a pattern
# that starts with a few characters is found several times faster than one that starts with a word.
_UNUSUAL = re.compile(
    r"[0-9A-Z.-](?:(?<=\.)(?=js\b|NET)|(?<=[^\W\d]-)(?=\w)|(?<=[^\W_][A-Z])|(?<=[A-Z])(?=[.'’][A-Z])|"
    r"(?<=[A-Za-z]\d)|(?<=\d)(?=[A-Za-z]|\D\d|\) \d))(?:\S|(?<=[\d)])[^\S\n](?=\d)){0,200}"
)
# These are also written as one word: Wi-Fi, COVID-19, U.S.A., O'Brien and Node.js.
_PUNCTUATED = re.compile(
    r"(?<![\w-])[^\W\d_]{1,12}-[^\W_]{1,12}(?![\w-])|\b(?:[A-Z]\.)+[A-Z]\b|\b[A-Z]['’][A-Z]\w+|\b\w{1,12}\.js\b"
)
_DOT_NET = r"\.NET(?![A-Za-z])"  # Without its dot it would be the common word "net".
_MIXED = re.compile(r"\b(?![A-Z]?[a-z]+\b|\d+\b)\w{3,80}\b")
_JOINT = re.compile(r"_|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2}|\d)|(?<=\d)(?=[A-Za-z])")
_THOUSANDS = r"(?<![\d.,])\d{1,3}(?:(?:,\d\d)+,\d{3}|([,.'’ \xa0\u202f\u2009])\d{3}(?:\1\d{3})*)(?!\d)"
_GROUPS = r"(?<!\d)\d{1,8}(?:(?:[ ./-]|\) ?)\d{1,8}){1,5}(?!\d)"
_ISO_DATE = r"\b\d{4}([-/.])\d\d\1\d\d\b"
_UNIT = r"(?i)(?<=\d)(?=(?:[kmc]?[gml]|mcg|lbs?|oz|[kmgt]b|ms|min|h|[ap]m|kwh?|mph|eur|usd|gbp)\b)"
# Hebrew writes "and", "that", "the", "in", "to", "from" and "as" as the first letters of the next word.
_HEBREW_WORD = re.compile("[א-ת]{2,}")
_HEBREW_PREFIXES = tuple(
    conjunction + relative + preposition
    for conjunction in ("", "ו")
    for relative in ("", "ש", "כש")
    for preposition in ("", "ה", "ב", "ל", "כ", "מ", "מה")
)[1:]
# Arabic does the same, and its stemmer does not take off an "and" that stands before "the".
_ARABIC_WORD = re.compile("[ء-ي]{2,}")
_ARABIC_PREFIXES = ("وال", "فال", "وبال", "ولل")
# In French, Spanish, Portuguese, Dutch and Turkish, these endings change a word's stem, which no stemmer undoes.
_CHANGING_ENDINGS = (
    *(("eu", "eux"), ("ou", "oux"), ("al", "aux"), ("ail", "aux"), ("z", "ces"), ("ão", "ões"), ("ão", "ães")),
    *(("s", "zen"), ("f", "ven"), ("p", "bı"), ("ç", "cı"), ("k", "ğı"), ("k", "ğu")),
)
_ENDINGS = (
    ("our", "or", "s|ed|ing|ite|ites|able|hood"),
    ("is", "iz", "e|es|ed|er|ers|ing|ation|ations"),
    ("ys", "yz", "e|es|ed|ing"),
    ("tre", "ter", "s"),
    ("ence", "ense", "s"),
    ("ogue", "og", "s"),
)


def variants(text: str) -> list[str]:
    """Return the words that a text is found by beside its own: its compounds in parts, and its parts joined."""
    found: list[str] = []
    end = 0
    for rest in _UNUSUAL.finditer(text):
        start, end = max(text.rfind(" ", end, rest.start()) + 1, rest.start() - _LONGEST_START, end), rest.end()
        found += _of_piece(text[start:end])
    return list(dict.fromkeys(found))


def keywords(text: str) -> list[str]:
    """Return the words of a name or a heading and their variants, each once and without stop words."""
    return [word for word in dict.fromkeys(words.split(text) + variants(text)) if not words.is_stop_word(word)]


@lru_cache(maxsize=20_000)
def _of_piece(piece: str) -> list[str]:
    found = [re.sub(r"\W", "", each) for each in _PUNCTUATED.findall(piece)]
    found += ["dotnet" for _ in re.findall(_DOT_NET, piece)]
    found += [part for word in _MIXED.findall(piece) for part in parts(word)]
    found += map(_digits, re.finditer(_THOUSANDS, piece))
    found += [joined for _, joined in grouped_numbers(piece)]
    return words.split(" ".join(found))


def parts(word: str) -> list[str]:
    """Return `Invoice` and `Builder` for `InvoiceBuilder`, and none for a word of one piece."""
    pieces = _JOINT.split(word)
    is_compound = len(word.split("_")) < len(pieces) <= _MOST_PARTS
    return [piece for piece in pieces if len(piece) > 1 or piece.isdigit()] if is_compound else []


def grouped_numbers(text: str) -> Iterator[tuple[list[str], str]]:
    """Yield each long number as its groups and as one run of digits, also without a prefix such as a country's."""
    for number in re.findall(_GROUPS, text):
        groups = re.findall(r"\d+", number)
        for start in range(len(groups) - 1):
            if len(joined := "".join(groups[start:])) >= _LEAST_DIGITS:
                yield groups[start:], joined


def plainly(query: str) -> str:
    """Return a query in the spelling that finds all the others: `1250` for `1,250`, and `50 mcg` for `50mcg`."""
    for number in _THOUSANDS.replace("’ ", "’"), _ISO_DATE:  # After a plain space may come another number.
        query = re.sub(number, _digits, query)
    return re.sub(_UNIT, " ", re.sub(rf"(?<!\w){_DOT_NET}", "dotnet ", query))


def overseas(word: str) -> list[str]:
    """Return what may be the American spelling of a British word, or the British of an American."""
    pairs = ((one, other, rest) for *both, rest in _ENDINGS for one, other in (both, both[::-1]) if one in word)
    spelled = (re.sub(f"{one}(?=(?:{rest})?$)", other, word) for one, other, rest in pairs)
    return [each for each in spelled if each != word and max(len(each), len(word)) >= _LEAST_LETTERS]


def with_changed_ending(word: str) -> list[str]:
    """Return what may be other forms of a word whose stem changes, as `jeu` and `jeux` or `nuez` and `nueces`."""
    pairs = (pair for both in _CHANGING_ENDINGS for pair in (both, both[::-1]))
    return [word.removesuffix(one) + other for one, other in pairs if word[1:].endswith(one)]


def with_prefixes(word: str) -> list[str]:
    """Return a Hebrew or Arabic word behind each of the short words that are written as one with it."""
    return [prefix + word for prefix in _prefixes(word)]


def without_prefixes(word: str) -> list[str]:
    """Return what a Hebrew or Arabic word may be once a prefix is taken off it, alone or with another."""
    bare = (word.removeprefix(prefix) for prefix in _prefixes(word) if word.startswith(prefix))
    return [form for each in bare if len(each) >= 3 for form in (each, *with_prefixes(each))]


def _prefixes(word: str) -> tuple[str, ...]:
    if _HEBREW_WORD.fullmatch(word):
        return _HEBREW_PREFIXES
    return _ARABIC_PREFIXES if _ARABIC_WORD.fullmatch(word) else ()


def _digits(number: re.Match[str]) -> str:
    return re.sub(r"\D", "", number[0])
