"""Models read every word of a text, so the owner must be able to see every word too."""

import html
import re
import string
from collections import Counter

_WORD = re.compile(rf"[^\s\ufeff{re.escape(string.punctuation)}]+")
# Unicode's tag characters mirror ASCII and have no glyphs. Their one honest use is in three British flags.
_TAGS = "[\U000e0020-\U000e007e]"
_FLAG = f"\U0001f3f4\U000e0067\U000e0062{_TAGS}{{3}}\U000e007f"
_INVISIBLE = re.compile(f"(?s)<textarea.*?</textarea>|<[^>]*>|{_FLAG}|({_TAGS}+)")


def leaves_out(source: str, *shown: object) -> bool:
    """Whether the source has any word more often than what is shown for it."""
    return bool(Counter(_WORD.findall(source)) - Counter(_WORD.findall(" ".join(map(str, shown)))))


def reveal(page: str) -> str:
    """The page with its invisible words spelled out, except in what a form would send back."""

    def spell(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return f"[invisible: {html.escape(''.join(chr(ord(tag) & 0x7F) for tag in found[1]))}]"

    return _INVISIBLE.sub(spell, page) if re.search(_TAGS, page) else page
