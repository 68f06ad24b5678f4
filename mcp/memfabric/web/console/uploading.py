"""Importing a file that the browser sends.

The upload is kept in a file that has no name, so the system takes it back however this process ends.
"""

import asyncio
import json
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import IO
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse

from memfabric.errors import Invalid, MemFabricError, StorageError
from memfabric.settings.files import check_free_space, check_upload_size
from memfabric.store.limits import MAX_UPLOAD_BYTES
from memfabric.web import errors as refusals
from memfabric.web.console.page_request import Visit

LARGEST_REQUEST = MAX_UPLOAD_BYTES

_NEWS_SECONDS = 0.25


def page(visit: Visit) -> Response:
    return visit.show("import", folders=[folder.name for folder in visit.memory.folders() if folder.name])


def room(visit: Visit) -> Response:
    """Asked before an upload, because a browser reads no refusal until it has sent everything."""
    try:
        _check_room(visit, visit.number("size"))
    except MemFabricError as refusal:
        return refusals.as_json(visit.request, refusal)
    return Response(status_code=204)


async def receive(visit: Visit) -> Response:
    """Answers with lines of JSON: the progress, and then the report or the refusal as HTML."""
    if "content-length" not in visit.request.headers:
        raise Invalid("Send the upload with a Content-Length, so that the free space can be checked first.")
    try:
        upload = await _spool(visit, int(visit.request.headers["content-length"]))
    except ClientDisconnect:
        raise Invalid("The upload was cut off, and nothing was imported. Try again.") from None
    except OSError as error:
        raise StorageError(f"The upload could not be stored ({error.strerror}). Check the disk.") from error
    progress = {"done": 0, "total": 0}
    # A task of its own, so that a closed tab does not leave half an import.
    job = asyncio.ensure_future(run_in_threadpool(_import, visit, upload, progress))

    async def news() -> AsyncIterator[str]:
        while not (await asyncio.wait([job], timeout=_NEWS_SECONDS))[0]:
            yield f"{json.dumps(progress)}\n"
        yield f"{json.dumps({'html': job.result()})}\n"

    return StreamingResponse(news(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


def _check_room(visit: Visit, size: int) -> None:
    check_upload_size(size)
    check_free_space(visit.memory.data_dir, size)


async def _spool(visit: Visit, size: int) -> IO[bytes]:
    _check_room(visit, size)
    with ExitStack() as unfinished:
        # Not in the system's temporary folder, which is often RAM.
        upload = unfinished.enter_context(tempfile.TemporaryFile(dir=visit.memory.data_dir))
        async for chunk in visit.request.stream():
            await run_in_threadpool(upload.write, chunk)
        upload.flush()
        unfinished.pop_all()
    return upload


def _import(visit: Visit, upload: IO[bytes], progress: dict[str, int]) -> str:
    name = unquote(visit.request.headers.get("x-file-name", ""))[:255] or "upload"
    try:
        with upload:
            report = visit.memory.import_file(
                upload,
                name=name,
                into=visit.text("into"),
                as_list=bool(visit.text("list")),
                dry_run=bool(visit.text("dry_run")),
                progress=lambda done, total: progress.update(done=done, total=total),
            )
    except MemFabricError as refusal:
        return visit.fill("import-report", refusal=refusal)
    skipped = defaultdict(list)
    for skip in report.skipped:
        skipped[skip.reason].append(skip.what)
    return visit.fill("import-report", refusal=None, report=report, skipped=skipped)
