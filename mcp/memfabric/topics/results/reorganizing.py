"""What is still worth tidying."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "conflict-copy", "conflict", "reconcile", "broken-link", "expired", "merge", "split", "vague-name", "archive"
]


@dataclass(frozen=True)
class TidyStep:
    kind: Kind
    files: tuple[str, ...]
    reason: str
    tool: str  # The call that mends it.
    arguments: Mapping[str, Any]
    needs_judgement: bool = False  # An argument is a <placeholder>, and the call is refused until that is filled in.
