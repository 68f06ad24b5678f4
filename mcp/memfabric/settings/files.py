"""Files outside the memory: configurations, backups and uploads."""

from pathlib import Path

from memfabric.errors import StorageError, TooLarge
from memfabric.store import disk
from memfabric.store.limits import MAX_UPLOAD_BYTES

_SPARE_BYTES = 32 * 1024**2


def write_private(file: Path, data: bytes) -> None:
    """Replace a file, whole or not at all. A new one is for its owner's eyes only."""
    disk.write(file, data, mode=0o600)


def check_free_space(folder: Path, size: int) -> None:
    """Refuse unless `size` bytes fit in `folder` with room left for everyday writes."""
    import shutil  # Slow to import, and hooks use this module.

    free, needed = shutil.disk_usage(folder).free, size + _SPARE_BYTES
    if free < needed:
        raise StorageError(
            f"This needs about {needed // 1024**2:,} MB in {folder}, and {free // 1024**2:,} MB is free. Make "
            "room, or enlarge the volume."
        )


def check_upload_size(size: int) -> None:
    """Refuse an upload or a download, by its announced size or by what has arrived so far."""
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge("A file sent over the network may have 1 GB at most. Import it from a local disk.")
