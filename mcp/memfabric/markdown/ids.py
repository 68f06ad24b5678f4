"""Entries' ids: `m-` and ten characters, written at the end of a heading as `^m-2d7fe4kq9x`."""

import hashlib
import re
import unicodedata
from datetime import date
from os import urandom

PATTERN = r"m-[0-9a-z]{10}"
START_PATTERN = r"m-[0-9a-z]{4,10}"
SHORTEST_START = len("m-") + 4
# With six characters, a start that a model has kept from earlier is unlikely to fit another entry by now.
SHOWN_START = len("m-") + 6
# An entry's own id stands outside the brackets of its marks, which may name other entries.
_OWN_ID = rf"\^({PATTERN})(?!\S)(?![^(\[\n]{{0,200}}[)\]])"
IN_HEADING = re.compile(rf"(?:^|[^\S\n]){_OWN_ID}")

# The letters that people mistake for digits are left out.
_ALPHABET = b"0123456789abcdefghjkmnpqrstvwxyz"
_TO_ALPHABET = _ALPHABET * 8
_DERIVED_ENDING = "0"
_FENCED_BLOCK = re.compile(
    r"^ {0,3}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*(?s:.*?)(?:^ {0,3}(?P=fence)[`~]*[^\S\n]*$|\Z)", re.M
)
_HEADING_WITH_ID = re.compile(rf"\n {{0,3}}##(?=[^\S\n]|\d{{4}}-).*?[^\S\n]{_OWN_ID}")


def new_id() -> str:
    """Return a random id, which never has the form of a derived one."""
    while is_derived(candidate := _spelled(urandom(10))):
        continue
    return candidate


def handle(day: date | None, text: str, repeat: int = 0) -> str:
    """Return the id that an entry has while none is written. `repeat` tells identical entries of one file apart."""
    words = " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).split())
    digest = hashlib.sha256(f"{day} {repeat} {words}".encode(errors="replace")).digest()
    return _spelled(digest[:9]) + _DERIVED_ENDING


def is_derived(entry_id: str) -> bool:
    """Tell whether an id was computed from text, and so could give that text away to someone who guesses it."""
    return entry_id.endswith(_DERIVED_ENDING)


def written_in(text: str) -> list[str]:
    """Return the ids in a file's headings, in order and each once, without parsing its entries."""
    if "^m-" not in text:
        return []
    lines = text.replace("\r", "\n")
    if "```" in lines or "~~~" in lines:
        lines = _FENCED_BLOCK.sub("", lines)
    return list(dict.fromkeys(_HEADING_WITH_ID.findall(f"\n{lines}")))


def _spelled(data: bytes) -> str:
    return f"m-{data.translate(_TO_ALPHABET).decode()}"
