"""A change in the making: the files as they will be, before anything is written."""

from collections.abc import Callable, Mapping
from sqlite3 import Connection
from typing import Protocol

from memfabric.errors import Conflict, Invalid, TooLarge
from memfabric.markdown import names
from memfabric.store.changes import Edit
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_TOPIC_BYTES
from memfabric.store.records import Record


class Readable(Protocol):
    """The files that a draft starts from."""

    def path_for(self, name: str) -> str: ...
    def read(self, path: str) -> StoredFile | None: ...
    def name_of(self, path: str) -> str: ...


class Draft:
    def __init__(self, files: Readable) -> None:
        self._files = files
        self.successors: dict[str, str] = {}  # For each path that is renamed or merged, into which.
        self.with_bom: set[str] = set()  # The new files that get a byte order mark, as their source had one.
        self.undoes: list[int] = []
        # Sync and a restore say which records to store. For any other change, history derives them from the edits.
        self.records: list[Record] | None = None
        # Each is called with the change's number, in the transaction that records it.
        self.also: list[Callable[[Connection, int], None]] = []
        self.number: int | None = None  # Set once the change is on disk, unless it changed nothing.
        self._originals: dict[str, StoredFile | None] = {}
        self._results: dict[str, StoredFile | None] = {}

    def path_for(self, name: str) -> str:
        """Return where the file of this name is, or would be put."""
        # A file that this change deletes still lends its path: many disks take `Plan.md` and `plan.md` for one.
        return self._files.path_for(name)

    def get(self, path: str) -> StoredFile | None:
        return self._results[path] if path in self._results else self.original(path)

    def original(self, path: str) -> StoredFile | None:
        if path not in self._originals:
            self._originals[path] = self._files.read(path)
        return self._originals[path]

    def create(self, name: str, text: str) -> StoredFile:
        path = self.path_for(name)
        if self.get(path):
            raise Conflict(f"{self._files.name_of(path)} already exists. Choose another name, or merge the two.")
        return self.write(path, text)

    def write(self, path: str, text: str) -> StoredFile:
        """Set a file's text. One that is past its limit already may shrink but not grow."""
        check_text(text)
        current = self.get(path)
        file = StoredFile(path, self._without_bom(path, text), copied=current.copied if current else frozenset())
        limit = MAX_ARCHIVE_BYTES if names.is_archived(path) else MAX_TOPIC_BYTES
        if file.size > max(limit, current.size if current else 0):
            raise TooLarge(
                f"{self._files.name_of(path)} would pass its limit of {limit // 1024**2} MB. Use another file."
            )
        self._results[path] = file
        return file

    def restore(self, path: str, text: str | None) -> None:
        """Set a file to text that was stored before, whatever its size. None deletes it."""
        self.original(path)
        self._results[path] = None if text is None else StoredFile(path, self._without_bom(path, text))

    def delete(self, path: str, *, into: str | None = None) -> None:
        """Delete a file. `into` is the path that it is renamed to, or merged into."""
        self.restore(path, None)
        if into:
            self.successors[path] = into
            if (old := self.original(path)) and old.has_bom and not self.original(into):
                self.with_bom.add(into)

    @property
    def drafted(self) -> Mapping[str, StoredFile | None]:
        """Return, by path, each file that is written or deleted."""
        return self._results

    @property
    def written(self) -> list[StoredFile]:
        return [file for file in self._results.values() if file]

    def edits(self) -> list[Edit]:
        """Return what differs from the disk. Growing files come first, so no fact is ever in no file."""
        pairs = ((path, self._originals[path], result) for path, result in self._results.items())
        edits = [Edit(path, old.text if old else None, new.text if new else None) for path, old, new in pairs]
        changed = [edit for edit in edits if edit.before != edit.after]
        # A disk that ignores case has room for `Plan.md` only once `plan.md` is gone.
        created = {edit.path.casefold() for edit in changed if edit.before is None}

        def order(edit: Edit) -> tuple[bool, ...]:
            makes_room = edit.after is None and edit.path.casefold() in created
            return not makes_room, edit.after is None, len(edit.after or "") < len(edit.before or "")

        return sorted(changed, key=order)

    def _without_bom(self, path: str, text: str) -> str:
        if text.startswith("\ufeff"):
            self.with_bom.add(path)
        return text.removeprefix("\ufeff")


def check_text(text: str) -> None:
    """Refuse what could not be read back as text."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Invalid("The text holds half of a character (a lone surrogate). Send it again whole.") from None
    if "\0" in text:
        raise Invalid("The text holds a NUL character, which a text file cannot. Remove it.")
