"""Telling whether two texts are the same, apart from what does not change their words."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from datetime import date

from memfabric.markdown import links
from memfabric.markdown.document import Document, Entry

_QUOTES = str.maketrans("‘’“”", "''\"\"")


def normalize(text: str) -> str:
    """Return a text with case, spacing and the style of quotation marks set aside."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_QUOTES)
    return " ".join(text.casefold().split())


def wording(entry: Entry) -> str:
    """Return what an entry says, wherever and whenever it was said."""
    return normalize(entry.content)


def key(entry: Entry) -> tuple[date | None, str, str]:
    """Return a value that is equal for two copies of one entry, whatever has been marked on them since."""
    return entry.date, entry.section, wording(entry)


def statement(line: str) -> str:
    """Return a line's words without its wiki links, which the rename of another file rewrites."""
    return normalize(links.rewrite(Document(line), lambda link: "" if link.kind == "wiki" else None))


def _statements(text: str) -> set[str]:
    """Return the lines of a file's entries, as they stay through a rename, a move or a merge."""
    lines = (line for entry in Document(text).entries for line in entry.text.splitlines())
    return {each for each in map(statement, lines) if re.search(r"\w", each)}


def version_of(text: str) -> str:
    """Return a short fingerprint of a text. It starts with a letter so that no client turns it into a number."""
    digest = hashlib.sha256(text.encode()).digest()
    return "abcdef"[digest[-1] % 6] + digest.hex()[:7]


def find_successor(deleted: str, candidates: Mapping[str, str]) -> str | None:
    """Find the path that a deleted file became: that of its only exact copy, or of the only text with all its lines."""
    same = [path for path, text in candidates.items() if text == deleted]
    said = set() if same else _statements(deleted)
    found = same or [path for path, text in candidates.items() if said and said <= _statements(text)]
    return found[0] if len(found) == 1 else None
