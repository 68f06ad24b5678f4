"""Where this machine's clients keep their memory: in a local folder, or on the server that setup saved."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from memfabric.errors import MemFabricError, NewerFormat, Unreadable
from memfabric.settings import Settings, own_folder
from memfabric.settings.bindings import Bindings
from memfabric.store.disk import write_private

if TYPE_CHECKING:
    from memfabric.memory import Memory

_FORMAT = 1
# Each is an option of `memfabric hook` too, as a hook's configuration has no place for variables.
VARIABLES = {
    "--data-dir": "MEMFABRIC_DATA_DIR",
    "--memory-dir": "MEMFABRIC_MEMORY_DIR",
    "--timezone": "MEMFABRIC_TIMEZONE",
}
SPACES = "MEMFABRIC_SPACES"  # Unlike those, it is each client's own.


@dataclass(frozen=True)
class Local:
    data_dir: Path
    memory_dir: Path | None = None
    timezone: str | None = field(default=None, compare=False)

    @classmethod
    def from_env(cls, environ: Mapping[str, str]) -> "Local":
        settings = Settings.from_env({name: environ.get(name, "") for name in VARIABLES.values()})
        memory_dir = None if settings.memory_dir == settings.data_dir / "memory" else settings.memory_dir
        return cls(settings.data_dir, memory_dir, settings.timezone)

    @property
    def variables(self) -> dict[str, str]:
        values = self.data_dir, self.memory_dir, self.timezone
        return {name: str(value) for name, value in zip(VARIABLES.values(), values, strict=True) if value}

    def environment(self, spaces: str) -> dict[str, str]:
        """Return the variables for a process. The blank ones keep what it inherits from leading to another memory."""
        return dict.fromkeys(VARIABLES.values(), "") | self.variables | {SPACES: spaces}

    def exists(self) -> bool:
        """Tell whether the memory is there. `open` would make one that is not."""
        return (self.data_dir / "system").is_dir()

    def open(self, client: str, *, nonblocking: bool = False) -> "Memory":
        from memfabric.memory import Memory  # A hook that asks a hosted memory has no time for it.

        return Memory(
            self.data_dir, memory_dir=self.memory_dir, timezone=self.timezone, client=client, nonblocking=nonblocking
        )

    def __str__(self) -> str:
        return f"the local memory in {self.memory_dir or self.data_dir}"


@dataclass(frozen=True)
class Hosted:
    url: str  # Without /mcp.
    token: str | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return f"the hosted memory at {self.url}"


Place = Local | Hosted


def origin(place: Place) -> Place:
    """Return a replica's hub, and any other place as it is."""
    if isinstance(place, Local) and place.exists():
        with suppress(MemFabricError), place.open("cli", nonblocking=True) as memory:
            return Hosted(url) if (url := memory.sync.url) else place
    return place


def bindings_of(place: Place) -> Bindings:
    """Return a memory's bindings. `space bind` keeps a hosted one's in the default data dir."""
    return Bindings(place.data_dir if isinstance(place, Local) else Settings.from_env().data_dir)


def split_spaces(lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(space.strip() for each in lists for space in each.split(",") if space.strip())


def hosted_file() -> Path:
    return own_folder() / "hosted.json"


def saved() -> Hosted | None:
    """Return the server that setup saved. A damaged file is an error, or the local memory would be used unnoticed."""
    file = hosted_file()
    try:
        data = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        data = None
    match data:
        case {"format": int(number)} if number > _FORMAT:
            raise NewerFormat(f"{file} was written by a newer release. Upgrade MemFabric to use it.")
        case {"url": str(url), "token": str() | None as token}:
            return Hosted(url, token)
    raise Unreadable(f"{file} cannot be read. Run `memfabric setup CLIENT` again, with --url or --local.")


def save(hosted: Hosted) -> None:
    file = hosted_file()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if file.exists():
        file.chmod(0o600)  # A replaced file keeps its mode.
    data = {"format": _FORMAT, "url": hosted.url, "token": hosted.token}
    write_private(file, f"{json.dumps(data, indent=2)}\n".encode())
