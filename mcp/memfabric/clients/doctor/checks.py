"""What each part of `memfabric doctor` yields."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""
