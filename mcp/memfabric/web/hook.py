"""The route that the hooks call when the memory is hosted."""

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memfabric.clients.hooks.answers import answer
from memfabric.clients.hooks.calls import ROUTE, Call
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.web.authentication import Authenticator


def route(memory: Memory, authenticator: Authenticator) -> Route:
    calls = TypeAdapter(Call)

    async def hook(request: Request) -> Response:
        caller = await authenticator.authenticate(request)
        try:
            call = calls.validate_json(await request.body())
        except ValidationError:
            raise Invalid("This is not a call of `memfabric hook`. Upgrade the older of the two sides.") from None
        context = await run_in_threadpool(lambda: answer(caller.view_of(memory), caller.name, call))
        return JSONResponse({"context": context})

    return Route(ROUTE, hook, methods=["POST"])
