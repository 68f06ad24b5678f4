import sys
from pathlib import Path

import cyclopts

from benchmarks.datasets import load
from benchmarks.recall.report import report
from memfabric.errors import MemFabricError


def main(*, data: list[Path], signals: bool = False) -> None:
    """Measure search on BEAM, LoCoMo and LongMemEval-S.

    Parameters
    ----------
    data
        BEAM's folder or a tar file of it, or another data set's JSON file, which may be packed with xz. It can be
        repeated. docs/benchmarks.md says where to get each.
    signals
        Also run without each ranking signal in turn, to show what it adds.
    """
    try:
        for path in data:
            print(*report(load(path), signals=signals), sep="\n", flush=True)
    except MemFabricError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    cyclopts.run(main)
