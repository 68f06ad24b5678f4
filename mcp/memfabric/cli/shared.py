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

from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.text import worded_for_a_person

AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON, for scripts.")]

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


def _jsonable(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.isoformat() if isinstance(value, date) else str(value)
