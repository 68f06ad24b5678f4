"""One step of a reorganization, as a caller describes it. The tools, REST and Python all take this class."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

from memfabric.errors import Invalid

OperationType = Literal[
    "supersede", "mark", "describe", "forget", "move", "merge", "rename", "split", "synthesize", "delete", "undo"
]


class _Fields(NamedTuple):
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


_FIELDS: dict[OperationType, _Fields] = {
    "supersede": _Fields(("entries",), ("by", "keep", "source_file")),
    "mark": _Fields(("entries",), ("kind", "when", "repeats", "source_file")),
    "describe": _Fields(("filename", "content")),
    "forget": _Fields(("entries",), ("source_file",)),
    "move": _Fields(("entries", "target_filename"), ("source_file",)),
    "merge": _Fields(("source_files", "target_filename"), ("content",)),
    "rename": _Fields(("old_filename", "new_filename")),
    "split": _Fields(("source_file", "new_files")),
    "synthesize": _Fields(("source_files", "target_filename", "content")),
    "delete": _Fields(("filename",)),
    "undo": _Fields(("change",)),
}
_PLACEHOLDER = re.compile(r"(?:.*/)?<[^<>]*>")  # The tidy plan leaves one where the model must choose a name.


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One step of a reorganization. Its type says which of the other fields it takes."""

    type: OperationType
    entries: Sequence[str] | None = None  # Each is an id, the start of one, or a quote.
    by: str | None = None
    keep: str | None = None
    kind: str | None = None
    when: str | None = None
    repeats: str | None = None
    source_file: str | None = None
    source_files: Sequence[str] | None = None
    target_filename: str | None = None
    content: str | None = None
    new_files: Mapping[str, str] | None = None
    old_filename: str | None = None
    new_filename: str | None = None
    filename: str | None = None
    change: int | None = None
    versions: Mapping[str, str] | None = None

    @classmethod
    def of(cls, given: "Operation | Mapping[str, Any]") -> "Operation":
        if isinstance(given, Operation):
            return given
        if unknown := given.keys() - {each.name for each in fields(cls)}:
            raise Invalid(f"An operation has no field {', '.join(sorted(unknown))}. Leave it out.")
        values: dict[str, Any] = {"type": "", **given}
        return cls(**values)

    def check(self) -> None:
        """Refuse a field that is missing, and one that would be silently ignored."""
        if self.type not in _FIELDS:
            raise Invalid(f"There is no operation {self.type[:40]!r}. Set type to one of {', '.join(_FIELDS)}.")
        required, optional = _FIELDS[self.type]
        given = {each.name for each in fields(self) if getattr(self, each.name)}
        faults = [f"{name} is missing" for name in required if name not in given]
        faults += [f"{name} does not belong" for name in sorted(given - {*required, *optional, "type", "versions"})]
        if self.type == "mark" and given.isdisjoint({"kind", "when", "repeats"}):
            faults.append("it needs kind, when or repeats")
        for name in "source_files", "entries":
            if isinstance(getattr(self, name), str):
                faults.append(f"{name} must be a list")
        for target in filter(None, (self.target_filename, self.new_filename)):
            if _PLACEHOLDER.fullmatch(target[:1000]):
                faults.append(f"{target[:60]} is to be filled in with a name")
        if faults:
            may_take = f", and may take {', '.join(optional)}" if optional else ""
            raise Invalid(f"A {self.type} takes {', '.join(required)}{may_take}, but {' and '.join(faults)}.")
