"""Other everyday ways to write one word or number: `Wi-Fi`, `InvoiceBuilder`, `1,250`, `50mcg`, `colour`."""

import re
from collections.abc import Iterator

from memfabric.search import words

_MOST_PARTS = 8  # More make it a key or encoded data.
_LEAST_DIGITS = 6  # Of a number that is written in groups of any size, as a telephone's is.
_LEAST_LETTERS = 6  # `four` is not `for`.

# One scan that most text fails, as indexing puts every entry through it.
_UNUSUAL = re.compile(r"[0-9A-Z-](?:(?<=[0-9-])|(?<=[^\W_][A-Z])|(?<=[A-Z])[.'’][A-Z])")
_HYPHENATED = re.compile(r"(?<![\w-])[^\W\d_]{1,12}-[^\W\d_]{1,12}(?![\w-])|\b(?:[A-Z]\.)+[A-Z]\b|\b[A-Z]['’][A-Z]\w+")
_MIXED = re.compile(r"\b(?![A-Z]?[a-z]+\b|\d+\b)\w{3,80}\b")
_JOINT = re.compile(r"_|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2}|\d)|(?<=\d)(?=[A-Za-z])")
_THOUSANDS = r"(?<![\d.,])\d{1,3}(?:(?:,\d\d)+,\d{3}|([,.'’ \xa0\u202f\u2009])\d{3}(?:\1\d{3})*)(?!\d)"
_GROUPS = r"(?<!\d)\d{1,8}(?:(?:[ ./-]|\) ?)\d{1,8}){1,5}(?!\d)"
_ISO_DATE = r"\b\d{4}([-/.])\d\d\1\d\d\b"
_UNIT = r"(?i)(?<=\d)(?=(?:[kmc]?[gml]|mcg|lbs?|oz|[kmgt]b|ms|min|h|[ap]m|kwh?|mph|eur|usd|gbp)\b)"
_ENDINGS = (
    ("our", "or", "s|ed|ing|ite|ites|able|hood"),
    ("is", "iz", "e|es|ed|er|ers|ing|ation|ations"),
    ("ys", "yz", "e|es|ed|ing"),
    ("tre", "ter", "s"),
    ("ence", "ense", "s"),
    ("ogue", "og", "s"),
)


def variants(text: str) -> list[str]:
    """Words that a text is found by beside its own: what it writes in parts, joined, and the other way round."""
    if not _UNUSUAL.search(text):
        return []
    found = [re.sub(r"\W", "", joined) for joined in _HYPHENATED.findall(text)]
    found += [part for word in dict.fromkeys(_MIXED.findall(text)) for part in parts(word)]
    if re.search(r"\d\D\D?\d", text):
        found += [_digits(number) for number in re.finditer(_THOUSANDS, text)]
        found += [joined for _, joined in grouped_numbers(text)]
    return words.split(" ".join(dict.fromkeys(found)))


def parts(word: str) -> list[str]:
    """`Invoice` and `Builder` for `InvoiceBuilder`, and none for a word of one piece."""
    pieces = _JOINT.split(word)
    is_compound = len(word.split("_")) < len(pieces) <= _MOST_PARTS
    return [piece for piece in pieces if len(piece) > 1 or piece.isdigit()] if is_compound else []


def grouped_numbers(text: str) -> Iterator[tuple[list[str], str]]:
    """The groups of each long number and all its digits, and the same without each prefix, such as a country's."""
    for number in re.findall(_GROUPS, text):
        groups = re.findall(r"\d+", number)
        for start in range(len(groups) - 1):
            if len(joined := "".join(groups[start:])) >= _LEAST_DIGITS:
                yield groups[start:], joined


def plainly(query: str) -> str:
    """A query in the spelling that finds all the others: `1250` for `1,250`, and `50 mcg` for `50mcg`."""
    for number in _THOUSANDS.replace("’ ", "’"), _ISO_DATE:  # After a plain space may come another number.
        query = re.sub(number, _digits, query)
    return re.sub(_UNIT, " ", query)


def overseas(word: str) -> list[str]:
    """What may be the American spelling of a British word, or the British of an American."""
    pairs = ((one, other, rest) for *both, rest in _ENDINGS for one, other in (both, both[::-1]) if one in word)
    spelled = (re.sub(f"{one}(?=(?:{rest})?$)", other, word) for one, other, rest in pairs)
    return [each for each in spelled if each != word and max(len(each), len(word)) >= _LEAST_LETTERS]


def _digits(number: re.Match[str]) -> str:
    return re.sub(r"\D", "", number[0])
