import shutil
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import cyclopts
from cyclopts import Parameter, validators

from benchmarks import hook_speed
from benchmarks.speed import measuring
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.measuring import Column
from benchmarks.tables import table

_INSTALL = "npm install --global @modelcontextprotocol/server-memory"


def main(
    *,
    files: tuple[int, ...] = (30, 1000, 10_000),
    rounds: Annotated[int, Parameter(validator=validators.Number(gte=2))] = 200,
) -> None:
    """Time MemFabric on invented memories in the temporary folder, which should be on a real disk.

    If mcp-server-memory is on the PATH, it is timed too.

    Parameters
    ----------
    files
        A size of memory, in files of ten entries. Repeat it for several.
    rounds
        How many times each call is made.
    """
    reference = shutil.which("mcp-server-memory")
    if not reference:
        print(f"To compare with the reference server, first run: {_INSTALL}", file=sys.stderr)
    tables: dict[str, list[Column]] = defaultdict(list)
    for size in files:
        print(f"Measuring {size:,} files", file=sys.stderr)
        with TemporaryDirectory() as folder:
            corpus, data_dir = Corpus(size), Path(folder)
            corpus.write(data_dir / "memory")
            building = measuring.first_build(data_dir)
            times, costs = measuring.over_http(corpus, data_dir, rounds)
            tables["Over HTTP: medians, in no-op calls"].append(times)
            stdio = measuring.over_stdio(corpus, data_dir, rounds, [reference] if reference else [])
            tables["Over stdio: medians, in no-op calls"].append(stdio)
            tables["Building, starting and load"].append(building | costs | measuring.start(data_dir))
            hooks = hook_speed.timings(data_dir)
            tables["Hooks: medians"].append({label: f"{seconds:.3f} s" for label, seconds in hooks.items()})
            times |= measuring.long_topic(corpus, data_dir, max(2, rounds // 4))
    for title, columns in tables.items():
        rows = ([row, *(column[row] for column in columns)] for row in columns[0])
        print(table(title, ["", *(f"{size:,} files" for size in files)], rows))


if __name__ == "__main__":
    cyclopts.run(main)
