"""The library's errors, as HTTP."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memfabric import errors
from memfabric.auth.limits import TooMany

API = "/api/v1"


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
