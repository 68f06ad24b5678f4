"""Differences between two texts, as history stores them.

A delta is a JSON list that rebuilds one text from another: `[start, end]` copies, and a string inserts.
"""

import json

Step = list[int] | str

_WORTH_COPYING = 16


def delta(source: str, target: str) -> str:
    return encode(steps_between(source, target))


def steps_between(source: str, target: str) -> list[Step]:
    """Return the steps that turn `source` into `target`, found line by line in linear time."""
    if source.startswith(target):  # An append, seen from its result.
        return [[0, len(target)]]
    starts: dict[str, int] = {}
    position = 0
    for line in source.splitlines(keepends=True):
        starts.setdefault(line, position)
        position += len(line)
    steps: list[Step] = []
    for line in target.splitlines(keepends=True):
        last = steps[-1] if steps else None
        if isinstance(last, list) and source.startswith(line, last[1]):
            last[1] += len(line)
        elif len(line) >= _WORTH_COPYING and line in starts:
            steps.append([starts[line], starts[line] + len(line)])
        else:
            steps.append(line)
    return steps


def encode(steps: list[Step]) -> str:
    """Write steps as JSON, joining copies that follow on from each other."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        if isinstance(last, list) and isinstance(step, list) and last[1] == step[0]:
            joined[-1] = [last[0], step[1]]
        elif isinstance(step, str) or step[0] < step[1]:
            joined.append(step)
    return json.dumps(joined or [[0, 0]], ensure_ascii=False, separators=(",", ":"))


def decode(steps: str) -> list[Step]:
    decoded: list[Step] = json.loads(steps)
    return decoded


def apply(source: str, steps: str) -> str:
    return "".join(step if isinstance(step, str) else source[step[0] : step[1]] for step in decode(steps))


def inserted(steps: str) -> str:
    """Return the text that a delta holds itself. For one that leads back, that is what the edit took out."""
    return apply("", steps)


class Rewinder:
    """A text that is taken back one delta at a time. Taking back an append copies nothing."""

    def __init__(self, text: str) -> None:
        self._text, self._length = text, len(text)

    @property
    def text(self) -> str:
        self._text = self._text[: self._length]
        return self._text

    def back(self, steps: str) -> None:
        match decode(steps):
            case [[0, int(length)]]:
                self._length = length
            case _:
                self._text = apply(self._text, steps)
                self._length = len(self._text)

    def dropped(self, steps: str) -> str:
        """Return what `back` would leave out of the text, which is what the edit added."""
        parts, position = [], 0
        for start, end in sorted(step for step in decode(steps) if isinstance(step, list)):
            parts.append(self._text[position:start])
            position = max(position, end)
        return "".join(parts) + self._text[position : self._length]
