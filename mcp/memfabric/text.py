"""The small rules about text that every layer shares. It imports nothing, so that a hook can afford it."""

# These end a sentence. The wide ones, of Chinese and Japanese, do so without a space after them.
STOPS, WIDE_STOPS = ".!?", "。！？"


def printable_line(text: str) -> str:
    """Return text on one line, with one space for each run of spaces and of characters that cannot be printed."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def fits_in_header(token: str) -> bool:
    """Tell whether a token can be sent in an HTTP header."""
    return token.isascii() and token.isprintable()
