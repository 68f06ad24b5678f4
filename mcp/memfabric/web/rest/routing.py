"""The checks that stand before every route of the API, and the arguments that a route can ask for."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Protocol, TypeVar

import pydantic_core
from fastapi import APIRouter, Depends, Header, Path, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from memfabric.errors import Invalid, ReadOnly
from memfabric.memory import Memory
from memfabric.web.authentication import LOCAL, Authenticator
from memfabric.web.errors import API, Forbidden, NeedsVersion, NotJson

# This only puts the token in the API's description. `_CheckedRoute` checks it.
_BEARER = HTTPBearer(scheme_name="token", auto_error=False)
_IF_MATCH = "The ETag last read, or `*`."


class _Versioned(Protocol):
    @property
    def version(self) -> str: ...


V = TypeVar("V", bound=_Versioned)


class _CheckedRoute(APIRoute):
    """FastAPI reads a body before it runs any dependency, so the caller is authenticated here instead."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def check_and_handle(request: Request) -> Response:
            authenticator: Authenticator = request.app.state.authenticator
            caller = request.state.caller = await authenticator.authenticate(request)
            if request.method != "GET":
                if caller.read_only:
                    raise ReadOnly("This token is read-only. Ask the owner for one with full access.")
                if caller is LOCAL:  # No token shows that a program sent this, and not a page.
                    authenticator.require_own_page(request)
                await _require_json(request, takes_body=self.body_field is not None)
            if request.query_params and not self.dependant.query_params:
                name = next(iter(request.query_params))
                raise Invalid(f"{name[:40]}: This route takes no query parameters. See {API}/openapi.json.")
            return await handle(request)

        return check_and_handle


def new_router() -> APIRouter:
    return APIRouter(route_class=_CheckedRoute, dependencies=[Depends(_BEARER)])


async def _require_json(request: Request, *, takes_body: bool) -> None:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    # A page's form cannot send this type.
    if (takes_body or media_type) and media_type != "application/json":
        raise NotJson("Send JSON, with the header `Content-Type: application/json`.")
    if takes_body:
        try:
            # Unlike the parser that FastAPI uses, this one refuses endless nesting and half a surrogate pair.
            pydantic_core.from_json((await request.body()).decode("utf-8-sig"))
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}. See {API}/openapi.json.") from None


def _callers_memory(request: Request) -> Memory:
    memory: Memory = request.state.caller.view_of(request.app.state.memory)
    return memory


async def _require_owner(request: Request) -> None:
    if not request.state.caller.is_owner:
        raise Forbidden("Only the owner's secret may do this. Ask the owner, who can also use the console.")


async def _etags(if_match: Annotated[str, Header(alias="If-Match", description=_IF_MATCH)] = "*") -> list[str]:
    """A proxy that compresses makes an ETag weak, and some people drop its quotes."""
    return [tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")]


async def _require_if_match(request: Request) -> None:
    if "if-match" not in request.headers:
        raise NeedsVersion("GET the file first, and send its ETag as If-Match, so that no edit is overwritten.")


async def _required_etags(
    if_match: Annotated[str, Header(alias="If-Match", description=_IF_MATCH)],
    checked: Annotated[None, Depends(_require_if_match)],
) -> list[str]:
    return await _etags(if_match)


CallersMemory = Annotated[Memory, Depends(_callers_memory)]
Name = Annotated[str, Path(description="May start with folders, such as `archive/`.", examples=["family"])]
Number = Annotated[int, Path(ge=0, lt=10**18, examples=[1])]
Etags = Annotated[list[str], Depends(_etags)]
RequiredEtags = Annotated[list[str], Depends(_required_etags)]
# These routes decide what AIs see, which no token of theirs may do.
OWNER_ONLY = [Depends(_require_owner)]


def with_etag(response: Response, result: V) -> V:
    """Send a result's version as the ETag, and return the result."""
    response.headers["ETag"] = f'"{result.version}"'
    return result
