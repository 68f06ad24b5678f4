"""The words in the index that may stand for a word of the query."""

from collections.abc import Iterable, Iterator
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

from memfabric.search import spellings, words
from memfabric.search.corpus import Corpus
from memfabric.search.indexing import LONG_STEM, NOT_ENGLISH
from memfabric.search.weights import Weights

_PART = 4  # A compound's part has at least this many letters.
_ROOT = 5  # Two words must share this many letters to be taken for forms of one.
_ROOT_WITH_ACCENTS = 3
_SHORTEST_ROOT = 2  # This is enough outside English text, as for the Turkish `ev` and `evde`.
_ENDING = 2  # An ending has at most this many letters.
_CASE_ENDING = 4  # It may have this many in a script other than Latin.
_MOST_FORMS = 24
_LONGEST_MISSPELLING = 24
_LETTERS_OF_A_SCRIPT = 48  # The letters of one alphabet lie at most this far apart in Unicode.
_ACCENTS_OF_ENDINGS = {
    "finnish": [str.maketrans("ao", "äö")],
    "polish": [str.maketrans("o", "ó")],
    "spanish": [str.maketrans("o", "ó")],
    "turkish": [str.maketrans("i", "ı"), str.maketrans("u", "ü")],
}


class Form(NamedTuple):
    closeness: float  # 1 for the word itself.
    entries: int


def exact(corpus: Corpus, word: str) -> dict[str, Form]:
    """Return the word itself, however it is spelled."""
    spelled = word, *spellings.overseas(word), *spellings.with_prefixes(word)
    return _forms(corpus, 1, [token for each in spelled for token in words.spellings(each)])


def related(corpus: Corpus, word: str, weights: Weights) -> dict[str, Form]:
    """Return a word's synonyms, its inflections in other languages than English, and a long word's compounds."""
    term = words.stem(word)
    found = _forms(corpus, weights.synonym, _synonyms().get(term, ()))
    if weights.form:
        sure, possible = _inflections(corpus, word) if words.is_latin(word) else (set(), _extensions(corpus, word))
        found = _forms(corpus, weights.form, [*sure, *map(words.stem, spellings.without_prefixes(word))]) | found
        found = _forms(corpus, weights.short_stem, possible) | found
    if len(term) >= LONG_STEM and term.isalpha():
        shorter = [term[:-cut] for cut in range(1, _ENDING + 1) if len(term) - cut >= LONG_STEM]
        found = _forms(corpus, weights.form, [*corpus.possible_around(term), *shorter]) | found
    return found


def guesses(corpus: Corpus, word: str, weights: Weights, *, unfinished: bool) -> dict[str, Form]:
    """Return what may be meant by a word that no entry has. The last word of a query may be `unfinished`."""
    if words.is_unspaced(word):
        return _forms(corpus, weights.form, [part for part in words.characters(word) if not words.is_stop_word(part)])
    term = words.stem(word)
    if not term.isalpha() or len(term) < (2 if unfinished else _PART):
        return {}
    nearby = corpus.possible_starting(term[: 1 if len(word) >= _ROOT else _PART])
    akin = [other for other in nearby if other.startswith(term) or _differ_by_an_ending(term, other)]
    if len(term) >= _PART:
        akin += [other for other in corpus.possible_around(term) if len(term) > _ROOT or other.endswith(term)]
    meant = set(_corrections(word)).intersection(nearby)
    return _forms(corpus, weights.form, [*akin, *_halves(corpus, word)]) | _forms(corpus, weights.misspelling, meant)


def _inflections(corpus: Corpus, word: str) -> tuple[set[str], list[str]]:
    """Return the tokens that have a word's stem in any language, as nobody says which one a text is in.

    Those of a short or a changing stem are returned apart. Such a stem would join English words by chance, as Spanish
    joins Costa and cost, so it counts only between words that no English entry has.
    """
    root = _ROOT if word.isascii() else _ROOT_WITH_ACCENTS
    stems = words.foreign_stems(word)
    sure = set(_with_stems(corpus, word, {language: stem for language, stem in stems.items() if len(stem) >= root}))
    short = {language: stem for language, stem in stems.items() if _SHORTEST_ROOT <= len(stem) < root}
    changed = [words.stem(each) for each in spellings.with_changed_ending(word)]
    if not (short or changed) or _is_in_english(corpus, words.stem(word)):
        return sure, []
    possible = {*_with_stems(corpus, word, short), *changed} - sure
    return sure, [each for each in possible if not _is_in_english(corpus, each)]


def _extensions(corpus: Corpus, word: str) -> list[str]:
    """Return the tokens that are a word with another ending, as most scripts other than Latin have no stemmer."""
    term = words.stem(word)
    if len(term) < _PART or term.isascii() or words.is_unspaced(word):
        return []
    root = term[:-1] if len(term) > _ROOT else term
    return [token for token in corpus.possible_starting(root) if len(token) <= len(term) + _CASE_ENDING]


def _is_in_english(corpus: Corpus, token: str) -> bool:
    return corpus.has_holder_without([token], NOT_ENGLISH)


def _with_stems(corpus: Corpus, word: str, stems: dict[str, str]) -> Iterator[str]:
    """Yield the other tokens to which a language's stemmer gives the stem that it gave to a word."""
    own = words.stem(word)
    starts = {stem: words.without_accents(stem) for stem in set(stems.values())}  # Most languages agree on a stem.
    # English stemming may have cut the bare stem itself, as it makes `karde` of `kardeş`.
    yield from {words.stem(stem) for stem in starts if not stem.isascii()} - {own}
    outermost = {start for start in starts.values() if not start[:-1].startswith(tuple(starts.values()))}
    tokens = [token for start in outermost for token in corpus.possible_starting(start) if token != own]
    endings_after = {
        stem: [token.removeprefix(start) for token in tokens if token.startswith(start)]
        for stem, start in starts.items()
    }
    for language, stem in stems.items():
        if not (endings := endings_after[stem]):
            continue
        # The index has taken the accents off an ending, and English stemming a last e or s.
        restored = [[each + letter for each in endings] for letter in ("", "e", "s")]
        restored += ([each.translate(accents) for each in endings] for accents in _ACCENTS_OF_ENDINGS.get(language, ()))
        for spelled in restored:
            its_stems = words.stems_in(language, [stem + each for each in spelled])
            for ending, its_stem in zip(endings, its_stems, strict=True):
                if not ending or stem.startswith(its_stem):
                    yield starts[stem] + ending


def _differ_by_an_ending(term: str, other: str) -> bool:
    """Tell whether two stems differ only as `Hunden` and `Hund` do, or `Italian` and `Italy`."""
    if term[:_PART] != other[:_PART] or len(other) < _PART:
        return False
    shared = next((at for at, letter in enumerate(term) if other[at : at + 1] != letter), len(term))
    return shared >= max(len(term), len(other)) - _ENDING and (shared >= _ROOT or shared == len(other))


def _halves(corpus: Corpus, word: str) -> list[str]:
    """Return `Zahnarzt` and `Termin` for `Zahnarzttermin`. One half alone will do only if it is long."""
    if not 2 * _PART <= len(word) <= 2 * _LONGEST_MISSPELLING:
        return []
    cuts = [
        words.stems([word[:at], word[at + joint :]])
        for at in range(_PART, len(word) - _PART + 1)
        for joint in ((0, 1) if word[at] in "sn" and len(word) - at > _PART else (0,))
    ]
    known = corpus.counts({half for cut in cuts for half in cut})
    return [half for cut in cuts for half in cut if len(half) >= LONG_STEM or all(map(known.get, cut))]


def _corrections(word: str) -> Iterator[str]:
    """Yield the stems of all that is one slip of the fingers away, after the first letter."""
    if not _ROOT <= len(word) <= _LONGEST_MISSPELLING:
        return
    letters = _alphabet(word[0])
    for at in range(1, len(word) + 1):
        start, rest = word[:at], word[at:]
        endings = [rest[1:], rest[1:2] + rest[:1] + rest[2:]]
        endings += [letter + tail for letter in letters for tail in (rest, rest[1:])]
        yield from words.stems([start + ending for ending in endings])


def _alphabet(letter: str) -> Iterable[str]:
    if words.is_latin(letter):
        return ascii_lowercase  # Stems have no accents.
    around = map(chr, range(ord(letter) - _LETTERS_OF_A_SCRIPT, ord(letter) + _LETTERS_OF_A_SCRIPT))
    return [each for each in around if each.isalpha() and not each.isupper()]


def _forms(corpus: Corpus, closeness: float, tokens: Iterable[str]) -> dict[str, Form]:
    wanted = set(tokens)
    counts = corpus.counts(wanted) if closeness and wanted else {}
    commonest = sorted(counts, key=lambda token: (-counts[token], token))[:_MOST_FORMS]
    return {token: Form(closeness, counts[token]) for token in commonest}


@cache
def _synonyms() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group in words.table("synonyms.txt").split(","):
        stems = set(words.stems(group.split()))
        for stem in stems:
            found.setdefault(stem, set()).update(stems - {stem})
    return found
