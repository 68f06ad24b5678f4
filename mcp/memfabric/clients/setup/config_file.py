"""A client's JSON or TOML file: edited in memory, then backed up and replaced whole."""

import itertools
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memfabric.clients.setup import json_text
from memfabric.errors import Invalid, Stale, StorageError, Unreadable
from memfabric.settings.files import write_private

_BOM = "\ufeff"


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_toml = path.suffix == ".toml"
        self._original = self._read()
        try:
            text = (self._original or b"").decode()
        except UnicodeDecodeError:
            raise Unreadable(f"{path} is not UTF-8. Save it as UTF-8, and run this again.") from None
        self._bom, self._text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
        if not self._is_toml and not self._text.strip():
            self._text = "{}\n"
        self._data = self._data_at_first = self._parse(self._text)

    @property
    def changed(self) -> bool:
        return bool(self._data != self._data_at_first)

    def table(self, *keys: str) -> dict[str, Any]:
        """The object that the keys lead to, or an empty one."""
        found = self._data
        for depth in range(len(keys) + 1):
            if not isinstance(found, dict):
                raise Invalid(self._not_a_table(keys[:depth]))
            if depth < len(keys) and (found := found.get(keys[depth])) is None:
                return {}
        return dict(found)

    def put(self, keys: Sequence[str], value: object) -> None:
        if self.table(*keys[:-1]).get(keys[-1]) == value:
            return
        if self._is_toml:
            self._put_toml(keys, value)
        elif len(keys) > 1 and not self.table(*keys[:-1]):
            self.put(keys[:-1], {keys[-1]: value})
        else:
            self._become(json_text.put(self._text, keys, value))

    def remove(self, keys: Sequence[str]) -> None:
        while keys[-1] in self.table(*keys[:-1]):  # JSON may have a key twice.
            if self._is_toml:
                self._put_toml(keys, None)
            else:
                self._become(json_text.remove(self._text, keys))

    def write(self) -> Path | None:
        """Returns the backup, if there was a file."""
        if self._read() != self._original:
            raise Stale(f"{self.path} was changed just now. Close the client, and run this again.")
        target = self.path.resolve()  # A link into someone's dotfiles stays a link.
        backup = None
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if self._original is not None:
                names = (f"{self.path.name}.memfabric-{number}.bak" for number in itertools.count(1))
                backup = next(path for path in map(self.path.with_name, names) if not path.exists())
                write_private(backup, self._original)  # It may hold other servers' keys.
            write_private(target, (self._bom + self._text).encode())
        except OSError as error:
            raise StorageError(
                f"{self.path} cannot be written ({error.strerror}). Check its folder's permissions."
            ) from error
        return backup

    def _not_a_table(self, keys: Sequence[str]) -> str:
        if not keys:  # The whole of a TOML file is always a table.
            return f"In {self.path}, the whole is not an object. Correct it, and run this again."
        key = ".".join(keys)
        return (
            f"In {self.path}, {key} is not a table. Correct it, and run this again."
            if self._is_toml
            else f"In {self.path}, {key} is not an object. Correct it, and run this again."
        )

    def _put_toml(self, keys: Sequence[str], value: object) -> None:
        from memfabric.clients.setup import toml_text  # Slow to import, and most commands only read.

        section, name = keys
        servers = {key: each for key, each in (self.table(section) | {name: value}).items() if each is not None}
        for text in toml_text.attempts(self._text, section, name, value):
            with suppress(tomllib.TOMLDecodeError):
                if {section: {}} | tomllib.loads(text) == self._data | {section: servers}:
                    self._become(text)
                    return
        raise Invalid(
            f"In {self.path}, {section} is not written as [{section}.NAME] tables. Correct it, and run this again."
        )

    def _become(self, text: str) -> None:
        self._text, self._data = text, self._parse(text)

    def _parse(self, text: str) -> Any:
        try:
            return tomllib.loads(text) if self._is_toml else json_text.parse(text)
        except (ValueError, RecursionError) as error:
            kind = "TOML" if self._is_toml else "JSON"
            raise Invalid(f"{self.path} is not valid {kind}: {error}. Correct it, and run this again.") from None

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unreadable(f"{self.path} cannot be read ({error.strerror}). Check it.") from error
