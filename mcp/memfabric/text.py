"""The small rules about text that every layer shares. It imports little, so that a hook can afford it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# These end a sentence. The wide ones, of Chinese and Japanese, do so without a space after them.
STOPS, WIDE_STOPS = ".!?", "。！？"


class _Reader(threading.local):
    is_a_person = False


_reader = _Reader()


def printable_line(text: str) -> str:
    """Return text on one line, with one space for each run of spaces and of characters that cannot be printed."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def without_stop(text: str) -> str:
    """Return a sentence without the full stop at its end, which a quote of it may leave out."""
    return text.rstrip(".。")


def fits_in_header(token: str) -> bool:
    """Tell whether a token can be sent in an HTTP header."""
    return token.isascii() and token.isprintable()


def for_model(advice: str) -> str:
    """Return the part of a reply or a refusal that only a model can act on, or nothing if a person will read it.

    Put through this whatever names a tool or its arguments, or speaks of "the user". The rest must stand without it.
    """
    return "" if _reader.is_a_person else advice


@contextmanager
def worded_for_a_person() -> Iterator[None]:
    """Within the block, replies and refusals leave out what is marked as `for_model`.

    That holds for the whole thread, so the block must not await.
    """
    before, _reader.is_a_person = _reader.is_a_person, True
    try:
        yield
    finally:
        _reader.is_a_person = before
