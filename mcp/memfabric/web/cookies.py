"""The one way in which this server sets a cookie."""

from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response

if TYPE_CHECKING:
    from memfabric.web.authentication import Gate


class Cookie:
    """Out of reach of scripts and, over https, of plain http and of neighbouring subdomains."""

    def __init__(self, name: str, gate: "Gate") -> None:
        self._secure = gate.settings.url.startswith("https:")
        self._name = f"__Host-{name}" if self._secure else name

    def get(self, request: Request) -> str | None:
        return request.cookies.get(self._name)

    def set(self, response: Response, value: str, *, max_age: int | None = None) -> None:
        response.set_cookie(self._name, value, max_age, secure=self._secure, httponly=True, samesite="lax")
