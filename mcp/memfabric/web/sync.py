"""The routes that replicas call."""

import asyncio
import time

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memfabric.errors import Conflict
from memfabric.memory import Memory
from memfabric.sync.messages import LARGEST_MESSAGE, ROUTE, VERSION, WAIT_SECONDS
from memfabric.sync.protocol import answer
from memfabric.web.authentication import Authenticator

_LOOK_SECONDS = 0.5


def routes(memory: Memory, authenticator: Authenticator) -> list[Route]:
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
            await asyncio.sleep(_LOOK_SECONDS)

    async def refuse_other_release(request: Request) -> Response:
        """The status is not 404, for which a replica of any release says that the hub is too old."""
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
