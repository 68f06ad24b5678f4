"""What the commands have in common: the local memory, and printing for people or for scripts."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated

from cyclopts import Parameter

from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.text import worded_for_a_person

AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON, for scripts.")]

FILES_WORTH_PROGRESS = 200

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@contextmanager
def open_memory() -> Iterator[Memory]:
    """Open the local memory for a person. What is worded within the block has no advice on calling tools."""
    with Memory.from_settings(Settings.from_env(), client="cli") as memory, worded_for_a_person():
        yield memory


def show(text: str) -> None:
    """Print stored text, with nothing in it that a terminal would take for a command."""
    print(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")))


def warn(text: str) -> None:
    print(_CONTROL.sub("\ufffd", text), file=sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value, default=_jsonable, indent=2))


def show_result(result: object, text: str, as_json: bool) -> None:
    """Print a result as JSON for a script, or else its text."""
    if as_json:
        show_json(result)
    else:
        show(text)


def show_sync_progress(done: int, total: int) -> None:
    if total > FILES_WORTH_PROGRESS:
        end = "\r" if sys.stderr.isatty() and done < total else "\n"
        print(f"Syncing: {done:,} of {total:,} files", end=end, file=sys.stderr)


def ask(question: str) -> str:
    """Return the user's answer, in lower case."""
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]") in ("y", "yes")


def text_or_input(argument: str, most: int = -1) -> str:
    """Return an argument, or for `-` at most so many characters of standard input."""
    text = sys.stdin.read(most) if argument == "-" else argument
    try:
        text.encode()
    except UnicodeEncodeError:  # Python holds each byte that it could not decode as a lone surrogate.
        raise Invalid("The text is not UTF-8. Save it as UTF-8, and run this again.") from None
    return text


def _jsonable(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.isoformat() if isinstance(value, date) else str(value)
