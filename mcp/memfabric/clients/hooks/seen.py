"""Fingerprints of what the hooks on this machine have lately archived or shown, across sessions."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memfabric.settings import own_folder

_MOST_BYTES = 1 << 20  # About 60,000 of them.


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def among(keys: Iterable[str]) -> set[str]:
    try:
        known = _file().read_bytes()
    except OSError:
        return set()
    return {key for key in keys if fingerprint(key).encode() in known}


def add(keys: Iterable[str]) -> None:
    with suppress(OSError):  # At worst something is given twice.
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _file().open("ab") as file:
            file.write("".join(f"{fingerprint(key)}\n" for key in keys).encode())
        if _file().stat().st_size > _MOST_BYTES:
            _file().write_bytes(_file().read_bytes()[_MOST_BYTES // 2 :])


def _file() -> Path:
    return own_folder() / "seen.txt"
