"""The routes that replicas call."""

import asyncio
import time

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memfabric.memory import Memory
from memfabric.sync.results import LARGEST_MESSAGE, ROUTE, WAIT_SECONDS
from memfabric.web.authentication import LOCAL, OWNER, Authenticator

_LOOK_SECONDS = 0.5


def routes(memory: Memory, authenticator: Authenticator) -> list[Route]:
    async def sync(request: Request) -> Response:
        caller = await authenticator.authenticate(request)
        hub = caller.view_of(memory).sync
        action, body = request.path_params.get("action", "write"), await request.body()
        until = time.monotonic() + WAIT_SECONDS
        while True:
            reply, is_final = await run_in_threadpool(hub.answer, action, body, is_owner=caller in (OWNER, LOCAL))
            is_stopping = getattr(request.app.state, "is_stopping", lambda: False)
            if is_final or time.monotonic() > until or is_stopping() or await request.is_disconnected():
                return Response(reply, media_type="application/json")
            await asyncio.sleep(_LOOK_SECONDS)

    return [
        Route(f"{ROUTE}/write", sync, methods=["POST"], max_body_size=LARGEST_MESSAGE),
        Route(f"{ROUTE}/{{action}}", sync, methods=["POST"]),
    ]
