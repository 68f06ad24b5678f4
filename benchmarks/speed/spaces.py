"""The calls' times in a memory of many folders, for connections with more or less of it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from benchmarks.speed import measuring
from benchmarks.speed.corpus import Corpus
from benchmarks.tables import table


def main(*, files: int = 10_000, folders: int = 200, rounds: int = 200) -> None:
    """Time named tokens over HTTP on an invented memory in the temporary folder, which should be on a real disk."""
    with TemporaryDirectory() as folder:
        corpus, data_dir = Corpus(files, folders), Path(folder)
        corpus.write(data_dir / "memory")
        measuring.first_build(data_dir)
        columns = measuring.confined(corpus, data_dir, rounds)
    rows = ([row, *(column[row] for column in columns.values())] for row in columns["all"])
    print(table(f"{files:,} files in {folders} folders: medians, in no-op calls", ["", *columns], rows))


if __name__ == "__main__":
    cyclopts.run(main)
