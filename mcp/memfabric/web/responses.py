"""Pages and errors as HTTP responses. An error is a page for a browser, and JSON for a program."""

from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from memfabric import errors
from memfabric.auth.limits import TooMany
from memfabric.errors import MemFabricError

if TYPE_CHECKING:
    from jinja2 import Environment

API = "/api/v1"


class Unauthorized(MemFabricError):
    code = "invalid_token"

    def __init__(self, message: str, *, challenge: str) -> None:
        super().__init__(message)
        self.challenge = challenge


class Forbidden(MemFabricError):
    code = "forbidden"


class Misdirected(MemFabricError):
    code = "misdirected"


class WrongMethod(MemFabricError):
    code = "method_not_allowed"


class NotJson(MemFabricError):
    code = "unsupported_media_type"


class NeedsVersion(MemFabricError):
    code = "precondition_required"


_STATUSES: dict[type, int] = {
    errors.Invalid: 400,
    Unauthorized: 401,
    Forbidden: 403,
    errors.ReadOnly: 403,
    errors.NotFound: 404,
    WrongMethod: 405,
    errors.Conflict: 409,
    errors.Stale: 412,
    errors.TooLarge: 413,
    NotJson: 415,
    Misdirected: 421,
    errors.Unreadable: 422,
    NeedsVersion: 428,
    TooMany: 429,
    errors.StorageError: 503,
}


def status_of(error: Exception) -> int:
    return next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)


def _headers_of(error: Exception) -> dict[str, str]:
    if isinstance(error, Unauthorized):
        return {"WWW-Authenticate": error.challenge}
    return {"Retry-After": str(error.retry_after)} if isinstance(error, TooMany) else {}


def fill(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def page(text: str, refusal: MemFabricError | None = None) -> Response:
    """Send a page. One that shows a refusal has that refusal's status and headers."""
    return HTMLResponse(text, status_of(refusal), _headers_of(refusal)) if refusal else HTMLResponse(text)


def as_json(request: Request, error: MemFabricError) -> Response:
    """Outside the REST API an error has the shape of OAuth's, which MCP clients know how to show."""
    body: dict[str, object] = {"error": error.code, "error_description": str(error)}
    if _is_for_api(request):
        body = {"error": {"code": error.code, "message": str(error)}}
    return JSONResponse(body, status_of(error), _headers_of(error))


def refuse(request: Request, error: MemFabricError) -> Response:
    """Answer with a page for a browser, and with JSON for a program."""
    if _is_for_api(request) or not wants_page(request):
        return as_json(request, error)
    title = "Not found" if isinstance(error, errors.NotFound) else "That did not work"
    return page(fill("refusal.html", title=title, why=error, way_home=True), error)


def wants_page(request: Request) -> bool:
    return request.headers.get("accept", "").startswith("text/html")


def _is_for_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


async def _refused(request: Request, error: MemFabricError) -> Response:
    return refuse(request, error)


async def _failed(request: Request, error: Exception) -> Response:
    return refuse(request, MemFabricError("MemFabric has a fault. The server's log says where."))


async def _not_found(request: Request, error: HTTPException) -> Response:
    return refuse(request, errors.NotFound("There is nothing at this address. Check it."))


async def _wrong_method(request: Request, error: HTTPException) -> Response:
    response = refuse(request, WrongMethod(f"This address does not take {request.method}."))
    response.headers.update(error.headers or {})
    return response


EXCEPTION_HANDLERS: dict[Any, Any] = {MemFabricError: _refused, 404: _not_found, 405: _wrong_method, 500: _failed}


@cache
def _templates() -> "Environment":
    import jinja2  # Many servers never show a page.

    return jinja2.Environment(
        loader=jinja2.PackageLoader("memfabric.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
