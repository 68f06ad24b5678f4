"""Any text, read as what to look for: terms, the forms they take in the index, and periods."""

import math
import re
import sqlite3
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from memfabric.search import forms, fulltext, periods, words
from memfabric.search.forms import Form
from memfabric.search.periods import Mention
from memfabric.search.weights import Weights

# A long text is searched by the rarest words of its start, as they are written.
_MOST_CHARACTERS = 20_000
_MOST_WORDS = 300
_MOST_TERMS = 32
_MOST_TO_WIDEN = 16
_MOST_TO_GUESS = 4
_MOST_DATED_CHARACTERS = 1000

_QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]{1,200})["“”»」]')
# Words that frame a question, and that its answer will not have.
_FRAMING = {"according", "describe", "kind", "likely", "mention", "said", "say", "tell", "told", "type"}
# `Will`, `May`, `US` and `IT` are names, where their capitals are not just a sentence's.
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+\b|\b(?:US|IT|WHO)\b|^(?:Will|May|Don)\b(?!'t| [Iyt])")


@dataclass(frozen=True, slots=True)
class Term:
    stem: str
    forms: dict[str, Form]
    entries: float  # About how many hold it.
    idf: float


@dataclass(frozen=True, slots=True)
class Query:
    terms: tuple[Term, ...]  # In the order written, and only those that the index has.
    idf: float  # Of all its words together, those that the index lacks included.
    mentions: tuple[Mention, ...]
    quoted: tuple[str, ...]  # The tokens of each phrase in quotation marks.


def read(db: sqlite3.Connection, text: str, today: date, weights: Weights) -> Query:
    text = text[:_MOST_CHARACTERS]
    dated = weights.period and len(text) <= _MOST_DATED_CHARACTERS
    mentions = periods.mentions(_QUOTED.sub(";", text), today) if dated else []
    said = words.split(text)
    wanted = _telling_words(text, said, mentions)
    of_dates = {word for mention in mentions for word in words.split(mention.words)}

    size, _ = fulltext.totals(db)
    found = {word: forms.exact(db, words.spellings(word)) for word in wanted}
    if len(wanted) <= _MOST_TO_WIDEN or any(map(words.is_unspaced, wanted[:_MOST_TERMS])):
        _widen(db, found, said, weights, skip=of_dates)
    terms = [_term(word, its_forms, size) for word, its_forms in found.items() if its_forms]
    rarest = sorted(terms, key=lambda term: term.entries)[:_MOST_TERMS]
    missing = sum(not found[word] and word not in of_dates for word in wanted)
    whole = sum(term.idf for term in terms) + missing * idf(1, max(size, 1))
    phrases = map(words.split, _QUOTED.findall(text)[:_MOST_TO_WIDEN])
    quoted = tuple(words.tokens(phrase) for phrase in phrases if len(phrase) > 1)
    return Query(tuple(t for t in terms if t in rarest), whole, tuple(mentions), quoted)


def idf(count: float, among: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(among - count, 0) + 0.5) / (count + 0.5))


def _telling_words(text: str, said: list[str], mentions: list[Mention]) -> list[str]:
    """A word for each stem that is worth looking for. Stop words are, if there is nothing else."""
    names = {name.lower() for name in _NAME.findall(text)}
    names.update("may" for mention in mentions if "may" in mention.words)
    relative = {word for mention in mentions if mention.relative for word in words.split(mention.words)}
    idle = relative | _FRAMING
    telling = [word for word in said if word not in idle and (word in names or not words.is_stop_word(word))]
    fallback = [word for word in said if word in _FRAMING] or said
    chosen = list(dict.fromkeys(telling or (() if mentions else fallback)))[:_MOST_WORDS]
    return list({words.stem(word): word for word in chosen}.values())


def _widen(
    db: sqlite3.Connection,
    found: dict[str, dict[str, Form]],
    said: list[str],
    weights: Weights,
    *,
    skip: set[str],
) -> None:
    guessed = [word for word in found if not found[word] and word not in skip][:_MOST_TO_GUESS]
    for word in list(found)[:_MOST_TERMS]:
        if word not in skip:
            guess = word in guessed or (not found[word] and words.is_unspaced(word))
            found[word] = forms.related(db, word, weights, guess=guess) | found[word]
    # `road trip`, `check up` and `e-bike` are also written as one word. `a part` is not.
    for pair in pairwise(said[: 2 * _MOST_TO_WIDEN] if weights.form else ()):
        stray = any(len(word) == 1 and word not in found for word in pair)
        if not stray and (parts := [word for word in pair if word in found]):
            joined = forms.exact(db, (words.stem("".join(pair)),))
            for word in parts:
                found[word] |= joined


def _term(word: str, its_forms: dict[str, Form], size: int) -> Term:
    entries = sum(form.closeness * form.entries for form in its_forms.values())
    return Term(words.stem(word), its_forms, entries, idf(entries, size))
