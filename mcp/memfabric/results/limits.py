"""The stated limits."""

MAX_TOPIC_BYTES = 1024**2
MAX_ARCHIVE_BYTES = 16 * 1024**2
MAX_ENTRY_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 1024**3
MAX_OPERATIONS = 100
MAX_DESCRIPTION_CHARACTERS = 300
PAGE_BYTES = 30_000  # The most of one file that a model sees in one reply.
COMFORTABLE_BYTES = 3 * 1024
PINNED_CHARACTERS = 1500  # In a listing, of all pinned files together.
