"""Stops a change at its nth write step. Run as a script, it kills its own process there."""

import os
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from unittest import mock

from memfabric import Memory
from memfabric.store import database

CHANGE = [
    {"type": "merge", "source_files": ["cats", "dogs"], "target_filename": "pets"},
    {"type": "move", "source_file": "home", "target_filename": "archive/garden", "entries": ["roses"]},
]


def fill(memory):
    memory.remember("cats", "Mia is a cat.")
    memory.remember("dogs", "Rex is a dog.")
    memory.remember("home", "The roses are red.")
    memory.remember("home", "The [[dogs]] sleep in the hall.")


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.md")}


def before_each_write(step, patch):
    """Have `step(kind)` called before every system call and database commit that writes."""

    def stepping(name, real, *arguments, **options):
        if name not in ("open", "mkdir") or not os.path.exists(arguments[0]):
            step(name)
        return real(*arguments, **options)

    for name in "open", "fsync", "replace", "rename", "link", "unlink", "mkdir":
        patch(os, name, partial(stepping, name, getattr(os, name)))

    @contextmanager
    def write(self, real=database.Database.write, **options):
        with real(self, **options) as db:
            yield db
            step("commit")

    patch(database.Database, "write", write)


class Killed(BaseException):
    """No handler of the store's takes it, and as every later step raises it too, nothing is cleaned up."""


@contextmanager
def interrupted(*, edit_at=None, edit=None, kill_at=None):
    """Make a hand edit before one step, or stop dead at one, by number or kind. Yields the steps reached."""
    steps = []

    def step(kind):
        steps.append(kind)
        if len(steps) - 1 == edit_at:
            edit()
        if kill_at in steps or kill_at in range(len(steps)):
            raise Killed

    with ExitStack() as stack, suppress(Killed):
        before_each_write(step, lambda *what: stack.enter_context(mock.patch.object(*what)))
        yield steps


if __name__ == "__main__":
    memory, steps_left = Memory(sys.argv[1], timezone="UTC"), iter(range(int(sys.argv[2])))
    memory.list()
    before_each_write(lambda kind: next(steps_left, None) is None and os._exit(9), setattr)
    memory.reorganize(CHANGE)
