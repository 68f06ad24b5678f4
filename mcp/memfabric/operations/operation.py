"""One step of a reorganization, as a caller describes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from memfabric.errors import Invalid, Message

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
            raise Invalid(Message("reorganize.unknown_field", fields=", ".join(sorted(unknown))))
        return cls(**{"type": "", **given})

    def check(self) -> None:
        """Refuse a field that is missing, and one that would be silently ignored."""
        if self.type not in REQUIRED_FIELDS:
            raise Invalid(Message("reorganize.unknown_type", type=self.type[:40], types=", ".join(REQUIRED_FIELDS)))
        required = REQUIRED_FIELDS[self.type]
        allowed = {*required, "type", "versions", *(["content"] if self.type == "merge" else [])}
        given = {each.name for each in fields(self) if getattr(self, each.name)}
        if self.type == "move" and "positions" in given:
            given = given - {"positions"} | {"entries"}
        faults = [Message("reorganize.missing_field", name=name) for name in required if name not in given]
        faults += [Message("reorganize.stray_field", name=name) for name in sorted(given - allowed)]
        faults += [
            Message("reorganize.not_a_list", name=name)
            for name in ("source_files", "entries")
            if isinstance(getattr(self, name), str)
        ]
        targets = self.target_filename, self.new_filename
        faults += [
            Message("reorganize.placeholder", name=name[:60]) for name in targets if name and _is_placeholder(name)
        ]
        if faults:
            raise Invalid(
                Message(
                    "reorganize.wrong_fields", type=self.type, required=", ".join(required), faults=" and ".join(faults)
                )
            )
