"""What each ranking signal counts for. docs/search.md explains them, and the recall benchmark measures them."""

from dataclasses import dataclass

K1, B = 1.2, 0.5  # These are BM25's constants.


@dataclass(frozen=True, slots=True)
class Weights:
    # These say how far another word stands in for the query's, from 0 to 1.
    synonym: float = 0.6
    form: float = 0.4
    short_stem: float = 0.25
    misspelling: float = 0.7
    # These say how far a word in a neighbouring entry of the archive counts as the entry's own.
    neighbour: float = 1.0
    question: float = 1.3
    reply: float = 0.45  # This is for a word of the assistant's reply to a user's turn.
    # A word counts for less in a long entry.
    length: float = 1.0
    # These are added for each unit of a word's IDF.
    own: float = 0.1
    near: float = 0.3
    passage: float = 0.4
    period: float = 0.9
    # These are added once for an entry.
    share: float = 3.3
    speaker: float = 1.1
    substance: float = 1.0
    topic: float = 0.9
    lesson: float = 0.2  # This is for a decision or a lesson, and puts it ahead of an equal match.
    wish: float = 1.3  # This is for a turn that tells a preference or a standing instruction.
    # This share is taken from the worth of a word of asking, such as `suggest`.
    filler: float = 0.7
    # These shares are taken from an assistant's turn as a rule, and from a turn by whoever was not asked for.
    user_first: float = 0.15
    other_speaker: float = 0.35
    # An assistant's turn loses this share for each better one.
    advice: float = 0.1
    # This share of its score is left to an entry that no longer holds, or did not hold at the time asked about.
    outdated: float = 0.5
    # This share is left to a topic's entry that was told only after the time asked about.
    told_later: float = 0.8


WEIGHTS = Weights()


def saturated(times: float, length: float = 1) -> float:
    """Return what a word counts for if it occurs so many times, in a text so many times the usual length."""
    return times * (K1 + 1) / (times + K1 * (1 - B + B * length))
