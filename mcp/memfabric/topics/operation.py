"""One step of a reorganization, as a caller describes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from memfabric.errors import Invalid

REQUIRED_FIELDS = {
    "move": ("source_file", "target_filename", "entries"),
    "merge": ("source_files", "target_filename"),
    "rename": ("old_filename", "new_filename"),
    "split": ("source_file", "new_files"),
    "synthesize": ("source_files", "target_filename", "content"),
    "delete": ("filename",),
    "undo": ("change",),
}


def _is_placeholder(text: str) -> bool:
    """Whether a name is still the tidy plan's `<placeholder>`."""
    return bool(re.fullmatch(r"(?:.*/)?<[^<>]*>", text[:1000]))


@dataclass(frozen=True, kw_only=True)
class Operation:
    type: str
    source_file: str | None = None
    source_files: Sequence[str] | None = None
    target_filename: str | None = None
    entries: Sequence[str] | None = None
    content: str | None = None
    new_files: Mapping[str, str] | None = None
    old_filename: str | None = None
    new_filename: str | None = None
    filename: str | None = None
    change: int | None = None
    versions: Mapping[str, str] | None = None
    # For a move, in place of quotes: places in the source's `entries`. History knows a resent call by its `repr`.
    positions: Sequence[int] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, given: "Operation | Mapping[str, Any]") -> "Operation":
        if isinstance(given, Operation):
            return given
        if unknown := given.keys() - {each.name for each in fields(cls)}:
            raise Invalid(f"An operation has no field {', '.join(sorted(unknown))}. Leave it out.")
        return cls(**{"type": "", **given})

    def check(self) -> None:
        """Refuse a field that is missing, and one that would be silently ignored."""
        if self.type not in REQUIRED_FIELDS:
            raise Invalid(f"There is no operation {self.type[:40]!r}. Set type to one of {', '.join(REQUIRED_FIELDS)}.")
        required = REQUIRED_FIELDS[self.type]
        allowed = {*required, "type", "versions", *(["content"] if self.type == "merge" else [])}
        given = {each.name for each in fields(self) if getattr(self, each.name)}
        if self.type == "move" and "positions" in given:
            given = given - {"positions"} | {"entries"}
        faults = [(f"{name} is missing") for name in required if name not in given]
        faults += [(f"{name} does not belong") for name in sorted(given - allowed)]
        faults += [
            (f"{name} must be a list") for name in ("source_files", "entries") if isinstance(getattr(self, name), str)
        ]
        targets = self.target_filename, self.new_filename
        faults += [
            (f"{name[:60]} is to be filled in with a name") for name in targets if name and _is_placeholder(name)
        ]
        if faults:
            raise Invalid(f"{self.type} takes {', '.join(required)}, but {' and '.join(faults)}.")
