"""Importing a file that the browser sends, and downloading a backup.

The upload is kept in a file that has no name, so the system takes it back however this process ends.
"""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack
from typing import IO
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse

from memfabric.errors import Invalid, MemFabricError, StorageError
from memfabric.store.disk import check_free_space
from memfabric.store.limits import check_upload_size
from memfabric.web.console import connections
from memfabric.web.console.page_request import PageRequest
from memfabric.web.endpoints import Backup
from memfabric.web.responses import as_json

_PROGRESS_SECONDS = 0.25


def import_form(request: PageRequest) -> Response:
    return request.show("import")


def room(request: PageRequest) -> Response:
    """Say before an upload whether it fits, because a browser reads no refusal until it has sent everything."""
    try:
        _check_room(request, request.number("size"))
    except MemFabricError as refusal:
        return as_json(request.http, refusal)
    return Response(status_code=204)


async def receive(request: PageRequest) -> Response:
    """Answer with lines of JSON: the progress, and then the report or the refusal as HTML."""
    if "content-length" not in request.http.headers:
        raise Invalid("Send the upload with a Content-Length, so that the free space can be checked first.")
    try:
        upload = await _spool(request, int(request.http.headers["content-length"]))
    except ClientDisconnect:
        raise Invalid("The upload was cut off, and nothing was imported. Try again.") from None
    except OSError as error:
        raise StorageError(f"The upload could not be stored ({error.strerror}). Check the disk.") from error
    progress = {"done": 0, "total": 0}
    # A task of its own, so that a closed tab does not leave half an import.
    job = asyncio.ensure_future(run_in_threadpool(_import, request, upload, progress))

    async def lines() -> AsyncIterator[str]:
        while not (await asyncio.wait([job], timeout=_PROGRESS_SECONDS))[0]:
            yield f"{json.dumps(progress)}\n"
        yield f"{json.dumps({'html': job.result()})}\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


def _check_room(request: PageRequest, size: int) -> None:
    check_upload_size(size)
    check_free_space(request.memory.data_dir, size)


async def _spool(request: PageRequest, size: int) -> IO[bytes]:
    _check_room(request, size)
    with ExitStack() as unfinished:
        # Not in the system's temporary folder, which is often RAM.
        upload = unfinished.enter_context(tempfile.TemporaryFile(dir=request.memory.data_dir))
        async for chunk in request.http.stream():
            await run_in_threadpool(upload.write, chunk)
        upload.flush()
        unfinished.pop_all()
    return upload


def _import(request: PageRequest, upload: IO[bytes], progress: dict[str, int]) -> str:
    name = unquote(request.http.headers.get("x-file-name", ""))[:255] or "upload"
    try:
        with upload:
            report = request.memory.import_file(
                upload,
                name=name,
                into=request.text("into"),
                source=request.text("source"),
                force=bool(request.text("force")),
                as_list=bool(request.text("list")),
                dry_run=bool(request.text("dry_run")),
                progress=lambda done, total: progress.update(done=done, total=total),
            )
    except MemFabricError as refusal:
        return request.fill("import-report", refusal=refusal)
    return request.fill("import-report", refusal=None, report=report)


def backup(request: PageRequest, left_out: Sequence[str] = ()) -> Response:
    server = request.authenticator.url(request.http)
    words = ("export", "backup.zip", "--url", server)
    command = " ".join(("memfabric", *words)) if server.startswith("https:") else connections.command(*words)
    return request.show("backup", status=request.memory.status(), command=command, left_out=left_out)


def download(request: PageRequest) -> Response:
    """A browser shows nothing beside a download, so what the zip lacks is said first."""
    made = Backup(request.memory)
    if made.left_out and not request.text("anyway"):
        made.file.close()
        return backup(request, made.left_out)
    return made.response(request.http)
