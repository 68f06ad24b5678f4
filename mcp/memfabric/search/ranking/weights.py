"""What each ranking signal counts for. docs/search.md explains them, and the recall benchmark measures them."""

from dataclasses import dataclass

K1, B = 1.2, 0.5  # BM25's constants.


@dataclass(frozen=True, slots=True)
class Weights:
    # How far another word stands in for the query's, from 0 to 1.
    synonym: float = 0.6
    form: float = 0.4
    misspelling: float = 0.7
    # How far a word in a neighbouring entry of the archive counts as the entry's own.
    neighbour: float = 1.0
    question: float = 1.3
    reply: float = 0.45  # The assistant's, for the user's turn before it.
    # How far a word counts for less in a long entry.
    length: float = 1.0
    # Per unit of a word's IDF.
    own: float = 0.1
    near: float = 0.3
    passage: float = 0.4
    phrase: float = 0.15
    period: float = 0.9
    # Per entry.
    share: float = 3.3
    quoted: float = 3.0
    speaker: float = 1.1
    substance: float = 1.0
    topic: float = 1.2  # More than `speaker`, which only the archive gets.
    newest: float = 1.0  # For the user's last turn that has every word.
    wish: float = 1.3  # For a turn that tells a preference or a standing instruction.
    # What is taken from the worth of a word of asking, such as `suggest`.
    filler: float = 0.7
    # What is taken from the score of an assistant's turn as a rule, and of a turn by whoever was not asked for.
    user_first: float = 0.15
    other_speaker: float = 0.35
    # What a turn loses by each better one: of the assistant's, and of its own chat.
    advice: float = 0.1
    depth: float = 0.01
    # What is left of the score of an entry that is superseded or expired.
    outdated: float = 0.5


WEIGHTS = Weights()


def saturated(times: float, length: float = 1) -> float:
    """What a word counts for that occurs so many times, in a text so many times the usual length."""
    return times * (K1 + 1) / (times + K1 * (1 - B + B * length))
