"""Differences between two texts, as history stores them.

A delta is a JSON list that rebuilds one text from another: `[start, end]` copies, and a string inserts.
"""

import json

_WORTH_COPYING = 16


def delta(source: str, target: str) -> str:
    """What turns `source` into `target`, found line by line in linear time."""
    if source.startswith(target):  # An append, seen from its result.
        return json.dumps([[0, len(target)]])
    starts: dict[str, int] = {}
    position = 0
    for line in source.splitlines(keepends=True):
        starts.setdefault(line, position)
        position += len(line)
    steps: list[list[int] | str] = []
    for line in target.splitlines(keepends=True):
        last = steps[-1] if steps else None
        if isinstance(last, list) and source.startswith(line, last[1]):
            last[1] += len(line)
        elif len(line) >= _WORTH_COPYING and line in starts:
            steps.append([starts[line], starts[line] + len(line)])
        else:
            steps.append(line)
    return json.dumps(steps, ensure_ascii=False, separators=(",", ":"))


def apply(source: str, steps: str) -> str:
    return "".join(step if isinstance(step, str) else source[step[0] : step[1]] for step in json.loads(steps))
