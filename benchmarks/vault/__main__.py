"""python -m benchmarks.vault FOLDER. The folder itself is only read. The exit status is 1 if a check fails."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks.tables import table
from benchmarks.vault.following import call, follow, lost, notes_in, printed_plan
from benchmarks.vault.linking import followed_links
from memfabric import MemFabricError, Memory
from memfabric.topics.files import link_targets

_TWO_YEARS = 2 * 365 * 86400


class Check(NamedTuple):
    what: str
    number: int
    faults: list[str]


@contextmanager
def served(folder: Path) -> Iterator[Memory]:
    """A copy, in which every note is old enough for the archive."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "vault"), ignore=shutil.ignore_patterns(".git"))
        for file in copy.rglob("*.md"):
            os.utime(file, (time.time() - _TWO_YEARS,) * 2)
        with Memory(Path(scratch, "data"), memory_dir=copy, client="assistant") as memory:
            yield memory


def reading(memory: Memory) -> Iterator[Check]:
    files = notes_in(memory.memory_dir)
    first = call(memory, "list_memories")
    yield Check("Characters in the opening", len(first), [first] if len(first) > memory.view.opening_characters else [])
    listings = " ".join(
        page for each in memory.view.folders.all() for page in _pages(memory, folder=each.name or "main")
    )
    names = {file.path: file.name for archive in (False, True) for file in memory.list(archive=archive)}
    notes = [path for path in files if path.endswith(".md") and "/." not in f"/{path}"]
    yield Check("Notes listed", len(notes), [path for path in notes if f"\n{names.get(path)} (" not in listings])
    yield Check(
        "Notes read", len(names), [n for path, n in names.items() if memory.read(n).text != files[path].decode()]
    )
    unfound = [name for path, name in names.items() if name not in call(memory, "list_memories", query=Path(path).stem)]
    yield Check("Notes on the first page of a search for their names", len(names), unfound)

    targets = {path: link_targets(memory.view, name) for path, name in names.items()}
    links = [(path, *link) for path, its in followed_links(files).items() for link in its if link[1] and path in names]
    astray = [
        f"{path}: {target}" for path, target, meant in links if targets[path].get(target) != names.get(meant or "")
    ]
    yield Check("Links that lead where the editor takes them", len(links), astray)
    yield Check("Tidy steps before an AI has written", len(plan := printed_plan(memory)), [s.reason for s in plan])
    yield Check("Files unchanged by all that", len(files), _changed(files, memory))


def tidying(memory: Memory) -> Iterator[Check]:
    """An AI adds to every note, so every folder is one that it has written to."""
    for file in memory.list():
        memory.remember(file.name, "Looked at this.")
    for folder in memory.view.folders.all():
        memory.remember(f"{folder.name}/stay", "At [[the lake]].", entry_date="2020-01-01", expires="2020-01-09")
    files = notes_in(memory.memory_dir)
    steps = [*follow(memory), *printed_plan(memory)]
    yield Check("Tidy steps once an AI has written everywhere", len(steps), lost(files, notes_in(memory.memory_dir)))
    own = {path: data for path, data in files.items() if Path(path).name != "stay.md"}
    yield Check("The owner's files unchanged by them", len(own), _changed(own, memory))


def tidying_flat(folder: Path) -> Iterator[Check]:
    """Each folder's notes as a flat memory, where the plan holds nothing back."""
    steps, faults = 0, []
    for directory in sorted({file.parent for file in folder.rglob("*.md")}):
        with tempfile.TemporaryDirectory() as flat:
            for file in directory.glob("*.md"):
                shutil.copy(file, flat)
            with served(Path(flat)) as memory:
                files = notes_in(memory.memory_dir)
                steps += len(follow(memory))
                faults += lost(files, notes_in(memory.memory_dir))
    yield Check("Tidy steps that lose nothing, with each folder as a flat memory", steps, faults)


def renaming(memory: Memory) -> Iterator[Check]:
    """Every linked note in turn gets a new name, or moves to its archive."""
    before = followed_links(notes_in(memory.memory_dir))
    linked = {meant for its in before.values() for _, meant in its}
    moved, faults = {}, []
    for number, file in enumerate(each for each in memory.list() if each.path in linked):
        folder, _, stem = file.name.rpartition("/")
        name = f"{folder}/archive/{stem}" if number % 3 == 2 else f"{folder}/renamed-{number}"
        done = memory.reorganize([{"type": "rename", "old_filename": file.name, "new_filename": name}])
        moved[file.path] = next(each.into for each in memory.view.history.change(done.change or 0).files if each.into)
    after = followed_links(notes_in(memory.memory_dir))
    for path, its in before.items():
        for (target, meant), (_, now) in zip(its, after[moved.get(path, path)], strict=True):
            faults += [f"{path}: {target}"] * bool(meant and now != moved.get(meant, meant))
    yield Check("Renames after which the editor follows every link", len(moved), faults)


def _pages(memory: Memory, **arguments: str) -> Iterator[str]:
    for page in count(1):
        try:
            yield call(memory, "list_memories", page=page, **arguments)
        except MemFabricError:
            return


def _changed(files: dict[str, bytes], memory: Memory) -> list[str]:
    now = notes_in(memory.memory_dir)
    return [path for path, data in files.items() if now.get(path) != data]


def main(folder: Path) -> int:
    checks = list(tidying_flat(folder))
    for examine in renaming, tidying, reading:
        with served(folder) as memory:
            checks[:0] = examine(memory)
    print(table(folder.name, ["Check", "Count", "Faults"], [(c.what, c.number, len(c.faults)) for c in checks]))
    for check in (each for each in checks if each.faults):
        print(f"{check.what}:", *check.faults[:20], sep="\n  ")
    return int(any(check.faults for check in checks))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
