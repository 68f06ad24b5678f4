"""What every call to the API goes through: the authenticator, and the reading of what was asked."""

from collections import defaultdict

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memfabric.errors import Invalid, ReadOnly
from memfabric.memory import Memory
from memfabric.topics.results.merging import Clash
from memfabric.web.authentication import LOCAL, Authenticator
from memfabric.web.errors import API, Forbidden, NeedsVersion, NotJson, status_of
from memfabric.web.rest import CALLS, openapi
from memfabric.web.rest.call import Asked, Call, Cause, Context, reply


def routes(authenticator: Authenticator, memory: Memory) -> list[Route]:
    by_path: dict[str, dict[str, Call]] = defaultdict(dict)
    for call in CALLS:
        by_path[call.path][call.method] = call

    def route(path: str, calls: dict[str, Call]) -> Route:
        async def endpoint(request: Request) -> Response:
            call = calls["GET" if request.method == "HEAD" else request.method]
            caller = await authenticator.authenticate(request)
            if call.method != "GET":
                if caller.read_only:
                    raise ReadOnly("This token is read-only. Ask the owner for one with full access.")
                if caller is LOCAL:  # No token shows that a program sent this, and not a page.
                    authenticator.require_own_page(request)
            asked = await _asked(request, call)
            return await run_in_threadpool(
                lambda: _answer(call, Context(caller.view_of(memory), request, caller, authenticator.grants), asked)
            )

        return Route(API + path, endpoint, methods=list(calls))

    async def describe(request: Request) -> Response:
        return JSONResponse({**openapi.description(), "servers": [{"url": authenticator.url(request)}]})

    return [*(route(*each) for each in by_path.items()), Route(f"{API}/openapi.json", describe)]


def _answer(call: Call, context: Context, asked: Asked) -> Response:
    if call.owner_only and not context.is_owner:
        raise Forbidden("Only the owner's secret may do this. Ask the owner, who can also use the console.")
    if call.needs_version and "if-match" not in context.request.headers:
        raise NeedsVersion("GET the file first, and send its ETag as If-Match, so that no edit is overwritten.")
    try:
        result = call.answer(context, asked)
    except Clash as clash:
        cause = {"code": clash.code, "message": str(clash), "conflicts": clash.conflicts, "version": clash.version}
        return JSONResponse({"error": Cause.model_validate(cause).model_dump()}, status_of(clash))
    return result if isinstance(result, Response) else reply(call.gives, result)


async def _asked(request: Request, call: Call) -> Asked:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    # A page's form cannot send this type.
    if call.method != "GET" and (call.has_body or media_type) and media_type != "application/json":
        raise NotJson("Send JSON, with the header `Content-Type: application/json`.")
    try:
        if call.has_body:
            Asked.model_validate(dict(request.query_params))
            return call.takes.model_validate_json((await request.body()).removeprefix(b"\xef\xbb\xbf"))
        return call.takes.model_validate({name: value for name, value in request.query_params.items() if value})
    except ValidationError as error:
        faults = (_fault(each["loc"], each["msg"]) for each in error.errors()[:5])
        raise Invalid(f"{' '.join(faults)} See {API}/openapi.json.") from None


def _fault(place: tuple[int | str, ...], cause: str) -> str:
    if not place:
        return f"The body: {cause}."
    return f"{str(place[0])[:40]}: {cause}."
