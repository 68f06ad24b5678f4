"""Finding the entries that match a query, best first."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import pairwise

from memfabric.markdown.dates import Period
from memfabric.search import candidates, excerpts, scoring, words
from memfabric.search.candidates import Candidates, Occurrences, Scope
from memfabric.search.catalog.entries import ARCHIVED, FILE_BITS
from memfabric.search.corpus import Corpus
from memfabric.search.indexing import BY_ASSISTANT
from memfabric.search.query import Query, read
from memfabric.search.results import Absent, Dates, Hit, Matches, oldest_first
from memfabric.search.scoring import Ranked
from memfabric.search.weights import WEIGHTS

BEST_FILES = 10

# So many entries are scored in the second pass. The others keep the order of the first.
_RESCORED = 200
_RESCORED_TOPIC_ENTRIES = 120  # This is enough where only topics match, as the first pass is nearly right about them.
_RESCORED_ASSISTANT_TURNS = 20
_RESCORED_CHATS = 20  # The best turn of each of so many chats is scored too.
_GUESSES_NAMED = 3

# A timeline takes the best entries of each stretch of time.
_STRETCHES = 10
_RESCORED_A_STRETCH = 40
_CROWDING = 0.1  # An entry loses this share for each better one of its stretch of time, or of its chat.


def search(
    corpus: Corpus,
    query: str,
    *,
    today: date,
    since: date | None = None,
    until: date | None = None,
    dates: Dates = "told",
    timeline: bool = False,
    offset: int = 0,
    limit: int = 100,
    archive: bool = True,
    roughly: bool = False,
) -> Matches:
    """Return the entries that match any text, or with no text those of the period in date order.

    `roughly` is for a caller that wants only the hits, and orders those of topics by their coverage.
    """
    period = Period(since or date.min, until or date.max) if since or until else None
    scope = Scope(corpus, period, dates, archive=archive)
    if not query.strip():
        return _period(corpus, scope, offset, limit, timeline=timeline)
    wanted = read(corpus, query, today, WEIGHTS)
    found = candidates.find(corpus, wanted, scope, today, WEIGHTS)
    terms = {token: term.idf * form.closeness for term in wanted.terms for token, form in term.forms.items()}
    if roughly and not (found.passages or found.timing.within or found.with_phrase):
        return Matches(_first_pass_hits(corpus, wanted, found, limit), len(found.scores), terms=terms)
    if found.with_phrase:
        found = _exact_phrases_first(corpus, wanted, found)

    rank = partial(scoring.rank, corpus, wanted, found, today=today, weights=WEIGHTS)
    if timeline:
        rest = _without_advice(found, wanted)
        stretches = _stretches(corpus, rest)
        ranked = rank(id for stretch in stretches for id in stretch)
        scores = _over_time(ranked, stretches)
    else:
        rest = found.scores.copy()
        ranked = rank(_promising(corpus, found, scope))
        scores = scoring.with_less_advice(ranked, wanted, found, WEIGHTS)
    for id in scores:
        rest.pop(id, None)

    order = list(scores)
    if offset + limit > len(order) and rest:
        order += candidates.in_order(corpus, rest, offset + limit - len(order))
    page = {id: scores.get(id, 0.0) for id in order[offset : offset + limit]}
    coverage = _coverage(page, wanted, found)
    by_id = corpus.hits(page, coverage, found.timing.about | scope.about)
    hits = [replace(hit, has_phrase=True) if id in found.with_phrase else hit for id, hit in by_id.items()]
    return Matches(
        hits=tuple(oldest_first(hits) if timeline else hits),
        total=len(scores) + len(rest),
        files=_best_files(corpus, [entry.name for entry in ranked], rest),
        terms=terms,
        absent=_absent_words(corpus, wanted, found, list(scores)),
        absent_phrases=found.absent_phrases,
        periods=_periods_to_name(wanted, found),
        asks_for=wanted.asks_for,
    )


def _first_pass_hits(corpus: Corpus, query: Query, found: Candidates, limit: int) -> tuple[Hit, ...]:
    """Return the best entries without a second pass, which adds little where only topics match by their words."""
    best = {id: found.scores[id] for id in candidates.best(corpus, found.scores, limit)}
    newest_first = reversed(oldest_first(corpus.hits(best, _coverage(best, query, found)).values()))
    return tuple(sorted(newest_first, key=lambda hit: -hit.score))


def _period(corpus: Corpus, scope: Scope, offset: int, limit: int, *, timeline: bool) -> Matches:
    """Return a period's entries. Those about its days come first, as a week's chats would bury its one appointment.

    A timeline has them all in the order they were told, without the assistant's turns.
    """
    ids = set(scope.everything())
    if timeline:
        ids.difference_update(corpus.holders([BY_ASSISTANT]))
    about = [] if timeline else [id for id in ids if id in scope.about]
    order = sorted(corpus.by_date(about, len(about), newest_first=False), key=scope.about.__getitem__)
    order += corpus.by_date(ids.difference(about), min(offset + limit, len(ids)), newest_first=False)
    page = order[offset : offset + limit]
    hits = corpus.hits(dict.fromkeys(page, 0.0), dict.fromkeys(page, 1.0), scope.about)
    return Matches(tuple(hits.values()), len(ids))


def _exact_phrases_first(corpus: Corpus, query: Query, found: Candidates) -> Candidates:
    """Count a phrase twice where it stands as it was typed. The index takes "rails. Passed" for "rail pass" too."""
    best = candidates.best(corpus, {id: found.scores[id] for id in found.with_phrase}, _RESCORED)
    phrases = [re.compile(r"[\s-]+".join(map(re.escape, each.split())) + "(?![a-z])", re.I) for each in query.quoted]
    with_phrase, scores = dict(found.with_phrase), found.scores.copy()
    lead = max(scores.values())
    for id, hit in corpus.hits(dict.fromkeys(best, 0.0)).items():
        exact = sum(bool(phrase.search(hit.entry.content)) for phrase in phrases)
        with_phrase[id] += exact
        scores[id] += lead * exact
    return replace(found, with_phrase=with_phrase, scores=scores)


def _promising(corpus: Corpus, found: Candidates, scope: Scope) -> set[int]:
    """Return the best of the first pass, of the assistant's turns and of each chat, and the turn after each."""
    if not found.passages and not found.timing.within:
        return set(candidates.best(corpus, found.scores, _RESCORED_TOPIC_ENTRIES))
    ids = set(candidates.best(corpus, found.scores, _RESCORED))
    if len(found.scores) > _RESCORED:
        by_assistant = {id: found.scores[id] for id in found.by_assistant}
        ids.update(candidates.best(corpus, by_assistant, _RESCORED_ASSISTANT_TURNS))
        archived = {id: score for id, score in found.scores.items() if id & ARCHIVED}
        ids.update(candidates.best(corpus, _best_of_each_file(archived), _RESCORED_CHATS))
    return ids.union(scope.keep([id + 1 for id in ids if id & ARCHIVED]))


def _best_of_each_file(scores: dict[int, float]) -> dict[int, float]:
    leaders = {id >> FILE_BITS: id for id in sorted(scores, key=lambda id: (scores[id], id))}
    return {id: scores[id] for id in leaders.values()}


def _best_files(corpus: Corpus, ranked: list[str], rest: dict[int, float]) -> tuple[str, ...]:
    names = dict.fromkeys(ranked)
    if len(names) < BEST_FILES and rest:  # A few long files took the whole second pass.
        best = candidates.in_order(corpus, _best_of_each_file(rest), 2 * BEST_FILES)
        names |= dict.fromkeys(entry.name for entry in corpus.profiles(best))
    return tuple(map(corpus.shown, list(names)[:BEST_FILES]))


def _coverage(ids: Collection[int], query: Query, found: Candidates) -> dict[int, float]:
    """Return the share of the query that each entry has."""
    if not query.idf:
        return dict.fromkeys(ids, 1.0)  # The query is a period and no more.
    held = dict.fromkeys(ids, 0.0)
    for each in found.occurrences:
        for id in held.keys() & each.holders.keys():
            held[id] += each.term.idf * each.holders[id]
    return {id: min(1.0, worth / query.idf) for id, worth in held.items()}


def _periods_to_name(query: Query, found: Candidates) -> dict[str, Period]:
    """Return how the words for a time were read, where they could have meant another."""
    periods = {}
    for mention in query.mentions:
        if mention.relative and len(mention.periods) == 1:
            periods[mention.words] = mention.periods[0]
        elif not mention.relative and len(mention.periods) > 1:
            likeliest = found.timing.past if found.timing.past in mention.periods else None
            periods[mention.words] = replace(likeliest or mention.periods[0], yearly=True)
    return periods


# A timeline shows a subject's whole course, also when more entries match than can be shown.


def _without_advice(found: Candidates, query: Query) -> dict[int, float]:
    """The assistant's turns stay only if they are asked for, or if nothing else matches."""
    others = {id: score for id, score in found.scores.items() if id not in found.by_assistant}
    return others if others and query.asks_for != "assistant" else found.scores.copy()


def _stretches(corpus: Corpus, scores: dict[int, float]) -> list[list[int]]:
    """Return the best of each stretch of time, oldest first. Each stretch has as many matches as the next."""
    ids = corpus.by_date(scores, len(scores), newest_first=False)
    cuts = [len(ids) * number // _STRETCHES for number in range(_STRETCHES + 1)]
    parts = [ids[start:end] for start, end in pairwise(cuts)]
    parts[-1].reverse()  # Of equal entries, the very last are kept.
    return [sorted(part, key=lambda id: -scores[id])[:_RESCORED_A_STRETCH] for part in parts]


def _over_time(ranked: Sequence[Ranked], stretches: list[list[int]]) -> dict[int, float]:
    """Return the scores, best first. Of equal entries, those nearer the subject's start or end come first."""
    stretch = {id: number for number, ids in enumerate(stretches) for id in ids}
    age = {entry.id: place if stretch[entry.id] >= _STRETCHES / 2 else -place for place, entry in enumerate(ranked)}
    in_stretch: Counter[int] = Counter()  # This counts a topic's entries, and each chat's best turn.
    turns: Counter[str] = Counter()
    scores = {}
    for id, name, score in sorted(ranked, key=lambda entry: (-entry.score, age[entry.id])):
        scores[id] = score / (1 + _CROWDING * (in_stretch[stretch[id]] + turns[name]))
        if not turns[name]:
            in_stretch[stretch[id]] += 1
        if id & ARCHIVED:
            turns[name] += 1
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


# A reply must name the words that the memory lacks, as a match of the other words proves nothing about them.


def _absent_words(corpus: Corpus, query: Query, found: Candidates, ranking: list[int]) -> tuple[Absent, ...]:
    by_word = {each.term.word: each for each in found.occurrences}
    absent = []
    for word in query.absent:
        # Most pairs of characters in a script without spaces are no word.
        if not (words.is_unspaced(word) and query.terms):
            guesses = _guesses(corpus, by_word[word], ranking) if word in by_word else ()
            absent.append(Absent(_as_typed(word, query.text), guesses))
    if found.by_assistant and query.asks_for != "assistant":
        for term in query.terms:
            itself = [token for token, form in term.forms.items() if form.closeness == 1]
            if itself and not words.is_unspaced(term.word) and not corpus.has_holder_without(itself, BY_ASSISTANT):
                absent.append(Absent(_as_typed(term.word, query.text), assistant_has=True))
    return tuple(
        each for each in absent if each.guesses or len(query.terms) < 2 or not words.is_filler(each.word.lower())
    )


def _guesses(corpus: Corpus, occurrences: Occurrences, ranking: list[int]) -> tuple[str, ...]:
    """Return the words that were matched in a word's place as the best entries write them. The index has only stems."""
    best = [id for id in ranking if id in occurrences.holders][:_GUESSES_NAMED]
    hits, forms = corpus.hits(dict.fromkeys(best, 0.0)).values(), occurrences.term.forms
    written = (word for hit in hits for word in excerpts.words_for(f"{hit.entry.content} {hit.name}", forms))
    return tuple({word.lower(): word for word in written}.values() or forms)[:_GUESSES_NAMED]


def _as_typed(word: str, text: str) -> str:
    return next((typed for typed in re.findall(r"\w+", text) if words.split(typed) == [word]), word)
