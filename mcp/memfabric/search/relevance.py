"""Which entries are worth giving unasked. A wrong one costs tokens and attention on every prompt, and a
missed one is still a search away, so when in doubt there are none.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from memfabric.search import words
from memfabric.search.excerpts import around_match
from memfabric.search.results import Hit, Match, ProjectScope

Find = Callable[[str, int], list[Hit]]  # So many current entries for a query.

_CANDIDATES = 60
_FILE_CANDIDATES = 200
_MOST_CHARACTERS = 4000
_MOST_WORDS = 60
_ENTRY_CHARACTERS = 600
_RARE = 4  # Entries. A word that more of them hold points to none.
_NEAR_THE_BEST = 0.6

_SENTENCE_END = r"(?<=[.?!])\s+|(?<=[。？！\n])"
_IDENTIFIER = r"\b(?:[A-Za-z]\w*(?:_\w+|\.[a-z]{2,4}\b)|[A-Z]?[a-z]+[A-Z][a-z]\w*|[A-Z]{2,}-\d+)"
_NAME = r"(?<=[a-z,] )[A-Z]\w+"
_ABOUT_ONESELF = r"(?i)\W*(?:wh\w+|am|do|did|have|is)\b.*\b(?:I|my)\b"


@dataclass(frozen=True)
class _Sentence:
    """Its words as stems."""

    telling: set[str]
    names: set[str]  # Those of the telling words that have a capital, and count twice.
    coding: set[str]
    about_oneself: bool

    @classmethod
    def of(cls, text: str, wanted: set[str]) -> "_Sentence":
        terms = set(words.terms(text))
        names = set(words.terms(" ".join(re.findall(_NAME, text))))
        about_oneself = bool(re.match(_ABOUT_ONESELF, text))
        return cls(terms & wanted, names & wanted, terms & words.vocabulary("coding_words.txt"), about_oneself)

    def bears_on(self, terms: set[str], rare: set[str]) -> bool:
        """For the project's own entries, which are likely to be meant."""
        shared = self.telling & terms
        if len(self.telling) == 1:
            return bool(shared & rare)
        return len(shared) + len(shared & self.names & rare) >= max(2, min(len(self.telling) / 3, 4))

    def asks_for(self, terms: set[str], rare: set[str]) -> bool:
        """Any other entry must account for most of it: `add a music player` is no question about hobbies."""
        shared, about_code = self.telling & terms, self.coding - terms
        if len(shared) < 2:
            asks = self.about_oneself or bool(self.names)
            return asks and not about_code and shared == self.telling and bool(shared & rare)
        weight = len(shared) + len(shared & self.names)
        unexplained = len(self.telling - terms) + len(about_code) / 2
        return weight > min(unexplained, 4) and (weight > 2 or not about_code)


def matching_prompt(current: Find, scope: ProjectScope, prompt: str) -> list[Match]:
    prompt = prompt[:_MOST_CHARACTERS]
    common = words.vocabulary("filler_words.txt") | words.vocabulary("coding_words.txt") | {*words.terms(scope.project)}
    telling = [word for word in dict.fromkeys(words.split(prompt)) if _is_telling(word, common)][:_MOST_WORDS]
    if not telling:
        return []
    wanted = set(map(words.stem, telling))
    sentences = [_Sentence.of(text, wanted) for text in re.split(_SENTENCE_END, prompt)]
    identifiers = set(re.findall(_IDENTIFIER, prompt))
    hits = current(" ".join(telling), _CANDIDATES)
    held = [set(words.terms(f"{hit.name} {hit.entry.content[:_MOST_CHARACTERS]}")) for hit in hits]
    holders = {term: sum(term in terms for terms in held) for term in wanted}
    rare = {term for term, count in holders.items() if count <= _RARE}

    def is_clear(hit: Hit, terms: set[str]) -> bool:
        if not scope.is_own(hit.name):
            return any(sentence.asks_for(terms, rare) for sentence in sentences)
        named = any(identifier in hit.entry.content for identifier in identifiers)
        return named or any(sentence.bears_on(terms, rare) for sentence in sentences)

    clear = [hit for hit, terms in zip(hits, held, strict=True) if is_clear(hit, terms)]
    worth = {term: 1 / count for term, count in holders.items() if count}
    return [
        Match(hit, around_match(hit.entry.content, worth, _ENTRY_CHARACTERS))
        for hit in clear
        if hit.score >= _NEAR_THE_BEST * clear[0].score
    ]


def mentioning_file(current: Find, scope: ProjectScope, path: str) -> list[Match]:
    """The project's entries first. `cart.py` mentions `src/cart.py`, but `old/cart.py` and `minicart.py` do not."""
    name = path[-_MOST_CHARACTERS:].rpartition("/")[2]
    if not words.split(name):
        return []
    mention = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", re.A)
    worth = dict.fromkeys(words.terms(name), 1.0)
    matches = []
    for hit in current(name, _FILE_CANDIDATES):
        text = hit.entry.content
        if any(_could_be(path, text[max(0, at.start() - 300) : at.start()]) for at in mention.finditer(text)):
            matches.append(Match(hit, around_match(text, worth, _ENTRY_CHARACTERS)))
    return sorted(matches, key=lambda match: not scope.is_own(match.hit.name))


def _is_telling(word: str, common: frozenset[str]) -> bool:
    is_slight = word.isascii() and (len(word) < 2 or (word.isdigit() and len(word) < 3))
    return not (is_slight or words.is_stop_word(word) or words.stem(word) in common)


def _could_be(path: str, before: str) -> bool:
    """Whether the folders that are written just before a file's name are those of `path`, as far as both go."""
    written = re.split(r"""[\s`'"(),:;<>*“”‘’]""", before.replace("\\", "/"))[-1]
    folders = [part for part in written.split("/")[:-1] if part not in ("", ".", "..", "~", "@")]
    pairs = zip(reversed(folders), reversed(path.split("/")[:-1]), strict=False)
    return all(theirs.strip("[]") == ours.strip("[]") for theirs, ours in pairs)
