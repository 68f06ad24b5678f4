"""Settings, read once from the environment and passed to whatever needs them."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from memfabric.errors import Invalid
from memfabric.store.limits import LEAST_OPENING_CHARACTERS, OPENING_CHARACTERS

_RAILWAY_SIGNS = ("RAILWAY_ENVIRONMENT_ID", "RAILWAY_ENVIRONMENT_NAME", "RAILWAY_PROJECT_ID")


@dataclass(frozen=True, kw_only=True)
class Settings:
    data_dir: Path
    memory_dir: Path | None = None
    token: str | None = field(default=None, repr=False)
    server_url: str | None = None
    timezone: str | None = None
    spaces: str | None = None
    unattended: str | None = None  # The id of a run that nobody watches.
    unattended_batches: int = 20
    opening_characters: int = OPENING_CHARACTERS
    rate_limit: int = 1200
    host: str = "127.0.0.1"
    port: int = 8000
    on_railway: bool = False
    railway_volume: Path | None = None

    @property
    def url(self) -> str:
        """The address that clients use, without a trailing slash."""
        return self.server_url or f"http://localhost:{self.port}"

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        """Read the variables. One that is blank counts as not set."""
        env = {name: value.strip() for name, value in environ.items() if value.strip()}
        domain = env.get("RAILWAY_PUBLIC_DOMAIN")
        url = env.get("MEMFABRIC_SERVER_URL") or (domain and f"https://{domain}")
        volume = _path(env, "RAILWAY_VOLUME_MOUNT_PATH")
        on_railway = bool(domain or volume) or any(sign in env for sign in _RAILWAY_SIGNS)
        return cls(
            data_dir=_path(env, "MEMFABRIC_DATA_DIR") or volume or _user_data_dir(),
            memory_dir=_path(env, "MEMFABRIC_MEMORY_DIR"),
            token=env.get("MEMFABRIC_TOKEN"),
            server_url=url.rstrip("/") if url else None,
            timezone=env.get("MEMFABRIC_TIMEZONE"),
            spaces=env.get("MEMFABRIC_SPACES"),
            unattended=env.get("MEMFABRIC_UNATTENDED"),
            unattended_batches=_whole_number(env, "MEMFABRIC_UNATTENDED_BATCHES", cls.unattended_batches),
            opening_characters=_whole_number(
                env, "MEMFABRIC_OPENING_CHARACTERS", cls.opening_characters, least=LEAST_OPENING_CHARACTERS
            ),
            rate_limit=_whole_number(env, "MEMFABRIC_RATE_LIMIT", cls.rate_limit),
            host="0.0.0.0" if on_railway else cls.host,
            port=_whole_number(env, "PORT", cls.port),
            on_railway=on_railway,
            railway_volume=volume,
        )


def _path(env: Mapping[str, str], name: str) -> Path | None:
    return typed_path(env[name]).absolute() if name in env else None


def _whole_number(env: Mapping[str, str], name: str, default: int, *, least: int = 0) -> int:
    value = env.get(name, str(default))
    if not value.isdecimal():
        raise Invalid(f"{name} is {value!r}. Set it to a whole number, such as {default}.")
    if int(value) < least:
        raise Invalid(f"{name} is {value}. Set it to {least} or more.")
    return int(value)


def _user_data_dir() -> Path:
    if sys.platform == "win32":
        return _windows_data_dir()
    import platformdirs  # Slow to import, and not needed when the folder is given.

    return platformdirs.user_data_path("memfabric", appauthor=False)


def _windows_data_dir() -> Path:
    """Return the folder of an existing memory, or else one outside AppData, of which Claude Desktop gets a copy."""
    new = Path.home() / ".memfabric"
    local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    folders = (new, local / "memfabric", *sorted(local.glob("Packages/Claude_*/LocalCache/Local/memfabric")))
    return next((folder for folder in folders if (folder / "system").is_dir() or (folder / "memory").is_dir()), new)


def time_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError  # A hook that calls a hosted memory has no use for it.

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid(f"{name[:60]!r} is not a time zone. Use an IANA name, such as Europe/Berlin.") from None


def own_folder() -> Path:
    """Return the folder for what MemFabric keeps about this machine, apart from any memory."""
    if base := os.environ.get("XDG_CONFIG_HOME", "").strip():
        return Path(base, "memfabric")
    import platformdirs  # Slow to import.

    return platformdirs.user_config_path("memfabric", appauthor=False)


def typed_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`. `Path.expanduser` would raise for a name such as `~$draft.docx`."""
    return Path(os.path.expanduser(path))
