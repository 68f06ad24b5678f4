"""The small rules about text that every layer shares. It imports little, so that a hook can afford it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# These end a sentence. The wide ones, of Chinese and Japanese, do so without a space after them.
STOPS, WIDE_STOPS = ".!?", "。！？"

_reader_is_a_person = ContextVar("reader_is_a_person", default=False)


def printable_line(text: str) -> str:
    """Return text on one line, with one space for each run of spaces and of characters that cannot be printed."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def fits_in_header(token: str) -> bool:
    """Tell whether a token can be sent in an HTTP header."""
    return token.isascii() and token.isprintable()


def for_model(advice: str) -> str:
    """Return the part of a reply or a refusal that only a model can act on, or nothing if a person will read it.

    Put through this whatever names a tool or its arguments, or speaks of "the user". The rest must stand without it.
    """
    return "" if _reader_is_a_person.get() else advice


@contextmanager
def worded_for_a_person() -> Iterator[None]:
    """Within the block, replies and refusals leave out what is marked as `for_model`."""
    token = _reader_is_a_person.set(True)
    try:
        yield
    finally:
        _reader_is_a_person.reset(token)
