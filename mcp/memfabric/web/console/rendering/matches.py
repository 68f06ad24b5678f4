"""The part of an entry that matched, with the matching words marked."""

import re
from collections.abc import Mapping

from markupsafe import Markup

from memfabric.markdown.document import Entry
from memfabric.markdown.header import properties
from memfabric.search import words
from memfabric.search.excerpts import around_match, words_for
from memfabric.search.stand_ins import HEADER

_EXCERPT = 320
_WORD = r"[^\s!-/:-@\[-`{-~‘-‟…]+"


def _readable(entry: Entry, terms: Mapping[str, float]) -> str:
    """Return what a hit says. One in a file's header gives the matching properties, without YAML's punctuation."""
    if entry.label != HEADER or entry.has_heading:
        return entry.content
    found = properties(f"---\n{entry.text}\n---\n")
    lines = [f"{key}: {', '.join(values)}" for key, values in found.items() if values]
    matching = [line for line in lines if any(term in terms for term in words.terms(line))]
    return " · ".join(matching or lines).replace("[[", "").replace("]]", "") or entry.text


def highlighted(entry: Entry, terms: Mapping[str, float]) -> Markup:
    text = around_match(_readable(entry, terms)[:100_000], terms, _EXCERPT)
    unspaced = sorted(filter(words.is_unspaced, terms), key=len, reverse=True)
    # Without spaces to go by, the terms themselves are the words.
    pieces = re.split(f"({'|'.join(map(re.escape, unspaced))})", text) if unspaced else [text]

    matching = {*unspaced, *words_for(text, terms)}

    def marked(word: str) -> Markup:
        is_match = word in matching or any(term in terms for term in words.terms(word))
        return Markup("<mark>{}</mark>" if is_match else "{}").format(word)

    return Markup().join(marked(word) for piece in pieces for word in re.split(f"({_WORD})", piece))
