"""The REST API as a FastAPI application, with every failure in the API's one shape of error."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from memfabric.errors import Invalid, NotFound
from memfabric.memory import Memory
from memfabric.topics.writing.edit import Clash
from memfabric.web.authentication import Authenticator
from memfabric.web.responses import API, EXCEPTION_HANDLERS, NeedsVersion, refuse, status_of
from memfabric.web.rest import files, history, organizing, reading
from memfabric.web.rest.routing import Cause, Refusal

_MOST_FAULTS_NAMED = 5
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request was refused, and nothing changed."},
    503: {"model": Refusal, "description": "The disk or a database failed."},
}


def build_api(authenticator: Authenticator, memory: Memory) -> FastAPI:
    api = FastAPI(
        title="MemFabric",
        version="1",
        description="A person's memory, as markdown files.",
        openapi_url=None,  # It is served below, with this server's address.
        redirect_slashes=False,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            **EXCEPTION_HANDLERS,
            HTTPException: _leave_to_middleware,
            RequestValidationError: _invalid_request,
            Clash: _merge_conflicts,
        },
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Paths and queries hold the user's words.
    )
    api.state.authenticator, api.state.memory = authenticator, memory
    for subject in files, reading, history, organizing:
        api.include_router(subject.router, prefix=API)

    @api.get(f"{API}/openapi.json", include_in_schema=False)
    def describe(request: Request) -> Response:
        return JSONResponse({**api.openapi(), "servers": [{"url": authenticator.url(request)}]})

    return api


async def _leave_to_middleware(request: Request, error: HTTPException) -> Response:
    """Answer in plain text, as Starlette does, so that the middleware can say what the limit on a body is."""
    return Response(error.detail, error.status_code, media_type="text/plain")


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    if any(fault["loc"][0] == "header" for fault in error.errors()):
        advice = "GET the file first, and send its ETag as If-Match, so that no edit is overwritten."
        return refuse(request, NeedsVersion(advice))
    faults = []
    for fault in error.errors()[:_MOST_FAULTS_NAMED]:
        place, *fields = fault["loc"]
        if place == "path":
            return refuse(request, NotFound("This address takes a number. GET the list that it is under to find it."))
        name = ".".join(str(field)[:40] for field in fields) or "The body"
        faults.append(f"{name}: {fault['msg']}.")
    return refuse(request, Invalid(f"{' '.join(faults)} See {API}/openapi.json."))


async def _merge_conflicts(request: Request, clash: Clash) -> Response:
    cause = {"code": clash.code, "message": str(clash), "conflicts": clash.conflicts, "version": clash.version}
    return JSONResponse({"error": Cause.model_validate(cause).model_dump()}, status_of(clash))
