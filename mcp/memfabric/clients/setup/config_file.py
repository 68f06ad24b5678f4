"""A client's JSON or TOML file, which is edited in memory, and then backed up and replaced whole."""

import codecs
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memfabric.clients.setup import json_text
from memfabric.errors import Invalid, Stale, StorageError, Unreadable
from memfabric.store.disk import write_private


class ConfigFile:
    def __init__(self, path: Path, *, is_json5: bool = False) -> None:
        self.path = path
        self._is_toml, self._is_json5 = path.suffix == ".toml", is_json5
        self._original = self._read()
        try:
            self._text = (self._original or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Unreadable(f"{path} is not UTF-8. Save it as UTF-8, and run this again.") from None
        if not self._is_toml:
            self._text = json_text.with_object(self._text)
        self._data = self._original_data = self._parse(self._text)

    @property
    def changed(self) -> bool:
        return bool(self._data != self._original_data)

    @property
    def is_plain_json(self) -> bool:
        """Tell whether a program can rewrite the file from its data without losing a comment."""
        try:
            json.loads(self._text)
        except ValueError:
            return False
        return True

    def table(self, *keys: str) -> dict[str, Any]:
        """Return the object that the keys lead to, or an empty one."""
        if not isinstance(found := self._data, dict):
            raise self.fault("the whole is not an object")
        for depth, key in enumerate(keys, start=1):
            if (found := found.get(key)) is None:
                return {}
            if not isinstance(found, dict):
                raise self.fault(f"{'.'.join(keys[:depth])} is not {'a table' if self._is_toml else 'an object'}")
        return dict(found)

    def put(self, keys: Sequence[str], value: object) -> None:
        if self.table(*keys[:-1]).get(keys[-1]) == value:
            return
        if self._is_toml:
            self._put_toml(keys, value)
        elif len(keys) > 1 and not self.table(*keys[:-1]):
            self.put(keys[:-1], {keys[-1]: value})
        else:
            self._set_text(json_text.put(self._text, keys, value))

    def remove(self, keys: Sequence[str]) -> None:
        while keys[-1] in self.table(*keys[:-1]):  # JSON may have a key twice.
            if self._is_toml:
                self._put_toml(keys, None)
            else:
                self._set_text(json_text.remove(self._text, keys))

    def back_up(self) -> Path | None:
        """Keep a copy of the file as it was read, and return its path. There is none if there was no file."""
        self._check_unchanged()
        if self._original is None:
            return None
        names = (f"{self.path.name}.memfabric-{number}.bak" for number in itertools.count(1))
        backup = next(path for path in map(self.path.with_name, names) if not path.exists())
        self._write(backup, self._original)
        return backup

    def write(self) -> None:
        self._check_unchanged()
        has_bom = (self._original or b"").startswith(codecs.BOM_UTF8)
        # The path is resolved so that a link into someone's dotfiles stays a link.
        self._write(self.path.resolve(), self._text.encode("utf-8-sig" if has_bom else "utf-8"))

    def fault(self, what: str) -> Invalid:
        return Invalid(f"In {self.path}, {what}. Correct it, and run this again.")

    def _put_toml(self, keys: Sequence[str], value: object) -> None:
        from memfabric.clients.setup import toml_text  # It is slow to import, and the plugin's hook reads only JSON.

        section, name = keys
        servers = {key: each for key, each in (self.table(section) | {name: value}).items() if each is not None}
        text = toml_text.put(self._text, section, name, value)
        # TOML has many ways to write a table, so the result is checked before it can replace the user's file.
        if {section: {}} | self._parse(text) != self._data | {section: servers}:
            raise self.fault(f"{section} is not written as [{section}.NAME] tables")
        self._set_text(text)

    def _set_text(self, text: str) -> None:
        self._text, self._data = text, self._parse(text)

    def _parse(self, text: str) -> Any:
        try:
            if not self._is_toml:
                return json_text.parse(text, is_json5=self._is_json5)
            from memfabric.clients.setup import toml_text

            return toml_text.parse(text)
        except (ValueError, RecursionError) as error:
            kind = "TOML" if self._is_toml else "JSON"
            raise Invalid(f"{self.path} is not valid {kind}: {error}. Correct it, and run this again.") from None

    def _check_unchanged(self) -> None:
        if self._read() != self._original:
            raise Stale(f"{self.path} was changed just now. Close the client, and run this again.")

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unreadable(f"{self.path} cannot be read ({error.strerror}). Check it.") from error

    def _write(self, target: Path, data: bytes) -> None:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_private(target, data)  # It may hold other servers' keys.
        except OSError as error:
            raise StorageError(
                f"{target} cannot be written ({error.strerror}). Check its folder's permissions."
            ) from error
