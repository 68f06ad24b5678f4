"""Pages and errors as HTTP responses. An error is a page for a browser, and JSON for a program."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from memfabric import errors
from memfabric.auth.limits import TooMany
from memfabric.errors import MemFabricError, NotFound

API = "/api/v1"
if TYPE_CHECKING:
    from jinja2 import Environment


class Unauthorized(errors.MemFabricError):
    code = "invalid_token"

    def __init__(self, message: str, *, challenge: str) -> None:
        super().__init__(message)
        self.challenge = challenge


class Forbidden(errors.MemFabricError):
    code = "forbidden"


class Misdirected(errors.MemFabricError):
    code = "misdirected"


class WrongMethod(errors.MemFabricError):
    code = "method_not_allowed"


class NotJson(errors.MemFabricError):
    code = "unsupported_media_type"


class NeedsVersion(errors.MemFabricError):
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


def headers_of(error: Exception) -> dict[str, str]:
    if isinstance(error, Unauthorized):
        return {"WWW-Authenticate": error.challenge}
    return {"Retry-After": str(error.retry_after)} if isinstance(error, TooMany) else {}


def is_for_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


def as_json(request: Request, error: errors.MemFabricError) -> Response:
    """Outside the REST API, in the shape of an OAuth error, which MCP clients know how to show."""
    body: dict[str, object] = {"error": error.code, "error_description": str(error)}
    if is_for_api(request):
        body = {"error": {"code": error.code, "message": str(error)}}
    return JSONResponse(body, status_of(error), headers_of(error))


def render(template: str, *, status: int = 200, headers: Mapping[str, str] | None = None, **values: object) -> Response:
    return HTMLResponse(fill(template, **values), status, headers)


def fill(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def refuse(request: Request, error: MemFabricError) -> Response:
    """Answer with a page for a browser, and with JSON for a program."""
    if is_for_api(request) or not request.headers.get("accept", "").startswith("text/html"):
        return as_json(request, error)
    status, headers = status_of(error), headers_of(error)
    title = "Not found" if status == 404 else "That did not work"
    return render("refusal.html", status=status, headers=headers, title=title, why=error, way_home=True)


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, MemFabricError)
    return refuse(request, error)


async def _failed(request: Request, error: Exception) -> Response:
    return refuse(request, MemFabricError("MemFabric has a fault. The server's log says where."))


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 404:
        return refuse(request, NotFound("There is nothing at this address. Check it."))
    response = refuse(request, WrongMethod(f"This address does not take {request.method}."))
    response.headers.update(error.headers or {})
    return response


EXCEPTION_HANDLERS: dict[Any, Any] = {MemFabricError: _refused, 404: _unrouted, 405: _unrouted, 500: _failed}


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
