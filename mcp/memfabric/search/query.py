"""Reading any text as a query: its terms and their forms in the index, its periods, and whose words it wants."""

import math
import re
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from memfabric.search import forms, periods, spellings, words
from memfabric.search.corpus import Corpus
from memfabric.search.forms import Form
from memfabric.search.periods import Mention
from memfabric.search.results import Role
from memfabric.search.weights import Weights

# A long text is searched by the rarest words of its start, as they are written.
_MOST_CHARACTERS = 20_000
_MOST_WORDS = 300
_MOST_TERMS = 32
_MOST_TO_WIDEN = 16
_MOST_TO_GUESS = 4
_MOST_DATED_CHARACTERS = 1000

_QUOTED = re.compile(r'["“”„«»「『]([^"“”„«»「」『』]{1,200})["“”«»」』]')
# Words that frame a question, and that its answer will not have.
_FRAMING = {"according", "describe", "kind", "likely", "mention", "said", "say", "tell", "told", "type"}
_FRAMING |= {"mentioned", "summarise", "summarize"}
_FRAMING_PHRASES = (
    r"(?i)\b(?:in (?:what |which |chronological )?order\b(?! to)|the order in which|(?:bring|brought) up|"
    r"walk me through|(?:throughout |across )?(?:our|my) (?:\w+ )?(?:conversations?|chats|discussions)|"
    r"over time|so far|(?:summary|overview) of)\b"
)
# `Will`, `May`, `US` and `IT` are names, where their capitals are not just a sentence's.
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+\b|\b(?:US|IT|WHO)\b|^(?:Will|May|Don)\b(?!'t| [Iyt])")
_TOLD = r"said|told|gave|wrote|made|came up|(?!need)\w{3,}ed"
_ASKS_FOR_ASSISTANT = (
    rf"(?i)\b(?:(?:did|had) you|you(?:['’]ve| have| had)? (?:\w+ly )?(?:{_TOLD})|assistant|"
    rf"your (?:\w+ )?(?:advice|answer|explanation|idea|list|recommendation|suggestion|tip)s?|"
    rf"did (?:the )?(?:ai|chatgpt|claude|gemini)|(?:ai|chatgpt|claude|gemini)(?:['’]s| (?:{_TOLD})))\b"
)
_ASKS_FOR_USER = r"(?i)\b(?:i|me|my|mine|user|ich|mein\w*|je|mon|mes|yo|mis?)\b"

Forms = dict[str, Form]


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    stem: str
    forms: Forms
    entries: float  # About how many hold it.
    idf: float


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: tuple[Term, ...]  # In the order written, and only those that the index has in some form.
    idf: float  # Of all its words together, those that the index lacks included.
    absent: tuple[str, ...]  # The words that no entry has as they are.
    mentions: tuple[Mention, ...]
    quoted: dict[str, str]  # Each phrase in quotation marks, and its tokens.
    asks_for: Role  # Whose words, where it says so.


def read(corpus: Corpus, text: str, today: date, weights: Weights) -> Query:
    text = text[:_MOST_CHARACTERS]
    dated = weights.period and len(text) <= _MOST_DATED_CHARACTERS
    mentions = periods.mentions(_QUOTED.sub(";", text), today) if dated else []
    plain = _with_parts(corpus, spellings.plainly(text))
    said = words.split(plain)
    wanted = _keywords(plain, said, mentions)
    of_dates = {word for mention in mentions for word in words.split(spellings.plainly(mention.words))}

    found = {word: forms.exact(corpus, word) for word in wanted}
    widens = len(wanted) <= _MOST_TO_WIDEN or any(map(words.is_unspaced, wanted[:_MOST_TERMS]))
    if widens and weights.form:
        _join(corpus, found, said, plain)
    absent = [word for word in wanted if not found[word] and word not in of_dates]
    if widens:
        _widen(corpus, found, [word for word in wanted if word not in of_dates], weights, last=said[-1:])

    size, _ = corpus.totals
    terms = [_term(word, its_forms, size, weights) for word, its_forms in found.items() if its_forms]
    rarest = sorted(terms, key=lambda term: term.entries)[:_MOST_TERMS]
    whole = sum(term.idf for term in terms) + sum(not found[word] for word in absent) * idf(1, max(size, 1))
    phrases = {phrase.strip(): words.split(phrase) for phrase in _QUOTED.findall(text)[:_MOST_TO_WIDEN]}
    quoted = {phrase: words.tokens(said) for phrase, said in phrases.items() if len(said) > 1}
    kept = tuple(term for term in terms if term in rarest)
    return Query(text, kept, whole, tuple(absent), tuple(mentions), quoted, _whose_words(text))


def idf(count: float, among: int) -> float:
    """Return BM25's inverse document frequency."""
    return math.log(1 + (max(among - count, 0) + 0.5) / (count + 0.5))


def _whose_words(text: str) -> Role:
    return "assistant" if re.search(_ASKS_FOR_ASSISTANT, text) else "user" if re.search(_ASKS_FOR_USER, text) else ""


def _with_parts(corpus: Corpus, text: str) -> str:
    """Write `InvoiceBuilder` as two words, if no entry has it as one."""

    def spaced(word: re.Match[str]) -> str:
        pieces = spellings.parts(word[0])
        is_known = len(pieces) < 2 or corpus.counts(words.terms(word[0]))
        return word[0] if is_known else " ".join(pieces)

    return re.sub(r"\b[A-Za-z][a-z]{1,30}(?:[A-Z][a-z]{2,30})+\b", spaced, text, count=_MOST_TO_WIDEN)


def _keywords(text: str, said: list[str], mentions: list[Mention]) -> list[str]:
    """Return a word for each stem that is worth looking for. Stop words are, if there is nothing else."""
    names = {name.lower() for name in _NAME.findall(text)}
    names.update("may" for mention in mentions if "may" in mention.words)
    relative = {word for mention in mentions if mention.relative for word in words.split(mention.words)}
    idle = relative | _FRAMING
    unframed = words.split(re.sub(_FRAMING_PHRASES, " ", text))
    keywords = [word for word in unframed if word not in idle and (word in names or not words.is_stop_word(word))]
    fallback = [word for word in said if not words.is_stop_word(word)] or said
    chosen = list(dict.fromkeys(keywords or (() if mentions else fallback)))[:_MOST_WORDS]
    return list({words.stem(word): word for word in chosen}.values())


def _join(corpus: Corpus, found: dict[str, Forms], said: list[str], text: str) -> None:
    """Add the forms in which `road trip`, `e-bike`, `U.S.A.` and `555 0199` are one word. `a part` has none."""
    runs = [
        list(pair)
        for pair in pairwise(said[: 2 * _MOST_TO_WIDEN])
        if not any(len(word) == 1 and word not in found for word in pair)
    ]
    runs += [groups for groups, _ in spellings.grouped_numbers(text[:_MOST_DATED_CHARACTERS])]
    runs += map(words.split, re.findall(r"\b(?:[A-Z]\.)+[A-Z]\b", text)[:_MOST_TO_WIDEN])
    for run in runs:
        if parts := [word for word in run if word in found]:
            joined = forms.exact(corpus, "".join(run))
            for word in parts:
                found[word] |= joined


def _widen(corpus: Corpus, found: dict[str, Forms], wanted: list[str], weights: Weights, *, last: list[str]) -> None:
    guessed = [word for word in wanted if not found[word]][:_MOST_TO_GUESS]
    for word in wanted[:_MOST_TERMS]:
        guess = word in guessed or (not found[word] and words.is_unspaced(word))
        guesses = forms.guesses(corpus, word, weights, unfinished=word in last) if guess else {}
        found[word] = guesses | forms.related(corpus, word, weights) | found[word]


def _term(word: str, its_forms: Forms, size: int, weights: Weights) -> Term:
    entries = sum(form.closeness * form.entries for form in its_forms.values())
    worth = idf(entries, size) * (1 - weights.filler if words.is_filler(word) else 1)
    return Term(word, words.stem(word), its_forms, entries, worth)
