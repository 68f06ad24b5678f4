"""The memory as a zip: for a token the part that it may see, and for the owner's browser all of it."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from memfabric import status
from memfabric.errors import StorageError
from memfabric.memory import Memory

_CHUNK = 1 << 20
_LARGEST_IN_RAM = 16 << 20


class Zip:
    """The zip is made whole before it is sent, so that a failure is an error and not a short file."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.file = tempfile.SpooledTemporaryFile(_LARGEST_IN_RAM)  # noqa: SIM115 (the response closes it)
        try:
            self.left_out = memory.export(self.file)
        except OSError as error:
            raise StorageError(f"The zip could not be made ({error.strerror}). Check the disk.") from error

    def sent(self, request: Request) -> Response:
        if request.method == "GET" and not self.left_out:
            with suppress(StorageError, OSError):  # A full disk is when a backup matters most.
                status.note_download(self._memory.view)
        headers = {
            "Content-Length": str(self.file.tell()),
            "Content-Disposition": f'attachment; filename="memfabric-{self._memory.view.now().date()}.zip"',
        }
        return StreamingResponse(_chunks(self.file), media_type="application/zip", headers=headers)


def _chunks(archive: IO[bytes]) -> Iterator[bytes]:
    with archive:
        archive.seek(0)
        while chunk := archive.read(_CHUNK):
            yield chunk
