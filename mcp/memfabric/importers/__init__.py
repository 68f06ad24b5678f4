"""The released import path of `import_file`, which is a method of `Memory` too."""

from pathlib import Path
from typing import IO, Any

from memfabric.memory import Memory
from memfabric.results.importing import ImportReport
from memfabric.results.limits import MAX_UPLOAD_BYTES
from memfabric.results.sources import Skip
from memfabric.settings.files import check_free_space, check_upload_size

__all__ = ["MAX_UPLOAD_BYTES", "ImportReport", "Skip", "check_free_space", "check_upload_size", "import_file"]


def import_file(memory: Memory, file: Path | IO[bytes], **options: Any) -> ImportReport:
    return memory.import_file(file, **options)
