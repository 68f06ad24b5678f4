"""The endpoints that programs call beside REST: MCP, the hooks, sync, and the download of a backup."""

import asyncio
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from fastmcp import FastMCP
from fastmcp.server.dependencies import get_http_request
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from memfabric import status
from memfabric.clients.hooks import answers, calls
from memfabric.errors import Conflict, Invalid, StorageError
from memfabric.memory import Memory
from memfabric.sync.messages import LARGEST_MESSAGE, ROUTE, VERSION, WAIT_SECONDS
from memfabric.sync.protocol import answer
from memfabric.web.authentication import Authenticator, Caller

_POLL_SECONDS = 0.5
_CHUNK_BYTES = 1 << 20
_LARGEST_ZIP_IN_RAM = 16 << 20


def sync_routes(memory: Memory, authenticator: Authenticator) -> list[Route]:
    async def sync(request: Request) -> Response:
        caller = await authenticator.authenticate(request)
        view = caller.view_of(memory).view
        action, body = request.path_params.get("action", "write"), await request.body()
        until = time.monotonic() + WAIT_SECONDS
        while True:
            reply, is_final = await run_in_threadpool(answer, view, action, body, is_owner=caller.is_owner)
            is_stopping = getattr(request.app.state, "is_stopping", lambda: False)
            if is_final or time.monotonic() > until or is_stopping() or await request.is_disconnected():
                return Response(reply, media_type="application/json")
            await asyncio.sleep(_POLL_SECONDS)

    async def refuse_other_release(request: Request) -> Response:
        """Refuse with another status than 404, for which a replica of any release says that the hub is too old."""
        await authenticator.authenticate(request)
        older = "this replica" if request.path_params["version"] < VERSION else "the hub"
        raise Conflict(
            f"The two sides run releases of MemFabric that cannot sync with each other. Upgrade {older}. Changes wait "
            "on both sides until then."
        )

    return [
        Route(f"{ROUTE}/write", sync, methods=["POST"], max_body_size=LARGEST_MESSAGE),
        Route(f"{ROUTE}/{{action}}", sync, methods=["POST"]),
        Route("/api/sync/v{version:int}/{action}", refuse_other_release, methods=["POST"]),
    ]


def hook_route(memory: Memory, authenticator: Authenticator) -> Route:
    adapter = TypeAdapter(calls.Call)

    async def hook(request: Request) -> Response:
        caller = await authenticator.authenticate(request)
        try:
            call = adapter.validate_json(await request.body())
        except ValidationError:
            raise Invalid("This is not a call of `memfabric hook`. Upgrade the older of the two sides.") from None
        context = await run_in_threadpool(lambda: answers.answer(caller.view_of(memory), caller.name, call))
        return JSONResponse({"context": context})

    return Route(calls.ROUTE, hook, methods=["POST"])


class McpEndpoint:
    """Authenticates a request, and hands it to an MCP server, whose tools can then ask for `mcp_caller`."""

    def __init__(self, server: FastMCP, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        # Stateless, so that a restart or a second process drops no session.
        self.app = server.http_app(
            "/mcp", stateless_http=True, json_response=True, host_origin_protection=False, auth=None
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = await self._authenticator.authenticate(Request(scope))
        # A redirect from /mcp/ would make some clients drop their token.
        await self.app({**scope, "path": "/mcp", "caller": caller}, receive, send)


def mcp_caller() -> Caller:
    """Return who sent the MCP request that is being answered."""
    caller: Caller = get_http_request().scope["caller"]
    return caller


class Backup:
    """A zip of what a caller may see. It is made whole first, so that a failure is an error and not a short file."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.file = tempfile.SpooledTemporaryFile(_LARGEST_ZIP_IN_RAM)  # noqa: SIM115 (the response closes it)
        try:
            self.left_out = memory.export(self.file)
        except OSError as error:
            raise StorageError(f"The zip could not be made ({error.strerror}). Check the disk.") from error

    def response(self, request: Request) -> Response:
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
        while chunk := archive.read(_CHUNK_BYTES):
            yield chunk
