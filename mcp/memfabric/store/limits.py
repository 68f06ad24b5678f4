"""The stated limits."""

from memfabric.errors import TooLarge

MAX_TOPIC_BYTES = 1024**2
MAX_ARCHIVE_BYTES = 16 * 1024**2
MAX_ENTRY_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 1024**3
MAX_OPERATIONS = 100
MAX_DESCRIPTION_CHARACTERS = 300
PAGE_BYTES = 30_000  # The most of one file that a model sees in one reply.
COMFORTABLE_BYTES = 3 * 1024
COMING_UP_DAYS = 14
OPENING_CHARACTERS = 20_000  # The default, which MEMFABRIC_OPENING_CHARACTERS changes.
LEAST_OPENING_CHARACTERS = 3000


def check_upload_size(size: int) -> None:
    """Refuse an upload or a download, by its announced size or by what has arrived so far."""
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge("A file sent over the network may have 1 GB at most. Import it from a local disk.")
