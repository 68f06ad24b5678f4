"""What every operation works with: the store, its index, and who is asking."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo

from memfabric.errors import Invalid, MemFabricError, NotFound, ReadOnly
from memfabric.markdown import names
from memfabric.markdown.similar_names import close_names
from memfabric.results import rules
from memfabric.results.changes import Origin
from memfabric.results.rules import Rules
from memfabric.search.index import Index
from memfabric.store import disk
from memfabric.store.draft import Draft
from memfabric.store.folder import StoredFile, version_of
from memfabric.store.store import Store

# How long a read or a write waits for the index's first scan before it answers without its help.
PATIENCE_SECONDS = 0.25


@dataclass(frozen=True)
class Workspace:
    store: Store
    index: Index
    client: str
    read_only: bool = False
    timezone: tzinfo | None = None

    def prepare(self) -> None:
        """Give a new memory its rules, and finish or report whatever was left behind. Reads do not need it."""
        with suppress(MemFabricError, OSError), self.store.lock.held():
            if not (place := self.store.folder.place(names.RULES)).exists():
                disk.write(place, rules.default_rules().encode())
            self.store.inspect()

    def require_write_access(self) -> None:
        if self.read_only:
            raise ReadOnly("This connection is read-only. The user can connect it again with full access.")

    @contextmanager
    def change(self, action: str, *, batch: str | None = None, request: str | None = None) -> Iterator[Draft]:
        """One change. Its number is on the draft once the block has ended."""
        self.require_write_access()
        with self.store.change(Origin(self.client, action, self.store.clock(), batch, request)) as draft:
            yield draft
        with suppress(MemFabricError):  # The change stands, and the next scan will find it.
            self.index.update(edit.path for edit in draft.edits())

    def open(self, name: str, draft: Draft | None = None) -> StoredFile:
        """An existing file, as it is on disk or in a draft."""
        folder = self.store.folder
        path = folder.find(name)
        if draft and not path and names.fold(name):
            path = f"{names.fold(name)}.md"
        if file := path and (draft.get(path) if draft else folder.read(path)):
            return file
        others = close_names(names.fold(name), folder.known_names(), loosely=True)
        hint = f"Did you mean {' or '.join(others)}?" if others else "The list of topics has the names."
        raise NotFound(f"There is no file named {name!r}. {hint}")

    def name_of(self, file: StoredFile) -> str:
        return file.path if file.path == names.RULES else self.store.folder.name_of(file.path)

    def rules(self) -> Rules:
        file = self.store.folder.read(names.RULES)
        text = file.text if file else rules.default_rules()
        return Rules(text, version_of(text))

    def zone(self) -> tzinfo | None:
        """The user's time zone. None is the machine's."""
        with suppress(MemFabricError):  # Status reports rules that cannot be used.
            return self.timezone or (rules.zone(name) if (name := self.rules().timezone) else None)
        return None

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.store.clock(), UTC).astimezone(self.zone())

    def today(self) -> date:
        return self.now().date()

    def day(self, value: date | str | None, argument: str) -> date | None:
        """The user's date for an ISO date or timestamp."""
        if isinstance(value, str):
            try:
                return self.day(datetime.fromisoformat(value.strip()), argument)
            except ValueError:
                raise Invalid(f"{argument} is {value[:40]!r}. Write it as YYYY-MM-DD.") from None
        if isinstance(value, datetime):
            with suppress(OverflowError, ValueError):
                value = value.astimezone(self.zone()) if value.tzinfo else value
            return value.date()
        return value
