"""What the API's routes share: the checks before them, the arguments that they can ask for, and common shapes.

A response model lists the fields that the API shows. The library's results have more, and may change.
"""

import datetime
from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any, Literal

import pydantic_core
from fastapi import APIRouter, Depends, Header, Path, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memfabric.errors import Invalid, NotFound, ReadOnly
from memfabric.markdown import document
from memfabric.markdown.dates import Period
from memfabric.markdown.marks import Kind
from memfabric.markdown.schedule import format_when
from memfabric.memory import Memory
from memfabric.topics.files import File
from memfabric.web.authentication import LOCAL, Authenticator
from memfabric.web.responses import API, Forbidden, NotJson

# This only puts the token in the API's description. `_CheckedRoute` checks it.
_BEARER = HTTPBearer(scheme_name="token", auto_error=False)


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


def etags(if_match: str) -> list[str]:
    """Return the versions in an If-Match header. A proxy may have made an ETag weak, and people drop its quotes."""
    return [tag.strip().removeprefix("W/").strip('"') for tag in if_match.split(",")]


CallersMemory = Annotated[Memory, Depends(_callers_memory)]
Name = Annotated[str, Path(description="May start with folders, such as `archive/`.", examples=["family"])]
Number = Annotated[int, Path(ge=0, lt=10**18, examples=[1])]
IfMatch = Annotated[str, Header(alias="If-Match", description="The ETag last read, or `*`.")]
# This is for the routes that decide what AIs see, which no token of theirs may do.
OWNER_ONLY = [Depends(_require_owner)]


def entry_at(file: File, position: int) -> document.Entry:
    if position not in range(len(file.entries)):
        raise NotFound(f"{file.name} has no entry at position {position}. GET it again.")
    return file.entries[position]


def with_etag(response: Response, result: Any) -> Any:
    """Send a result's version as the ETag, and return the result."""
    response.headers["ETag"] = f'"{result.version}"'
    return result


class RequestModel(BaseModel):
    """An unknown field is an error, as it would otherwise be ignored in silence."""

    model_config = ConfigDict(extra="forbid")


class QueryModel(RequestModel):
    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty(cls, given: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in given.items() if value != ""}


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paging(QueryModel):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class NewText(RequestModel):
    content: str = Field(description="The whole file, header included.")
    base: str | None = Field(None, description="The text that was edited. With it, later changes are merged in.")
    keep: dict[int, Literal["ours", "theirs", "both"]] | None = Field(
        None, description="A choice for each conflict of a 412, by number. Send its `version` as If-Match."
    )


class Entry(ResponseModel):
    id: str = Field(description="It stays through edits and moves. It is empty for a match outside any entry.")
    content: str
    date: datetime.date | None
    superseded: bool
    superseded_on: datetime.date | None
    expires: datetime.date | None
    conflict: bool = Field(description="Whether two synced copies changed it, and that is not settled.")
    kind: Kind | None
    when: str | None = Field(description="The day or days that it is about.", examples=["2026-12-21/2026-12-28"])
    repeats: str | None
    successor: str | None = Field(description="The id of the entry that superseded it.")
    source: str | None = Field(description="The id of the entry that it was kept from.")
    rival: str | None = Field(description="The id of the other wording in its conflict.")

    @field_validator("when", mode="before")
    @classmethod
    def _as_text(cls, when: object) -> object:
        return format_when(when) if isinstance(when, Period) else when


class NamedEntry(Entry):
    name: str = Field(description="The name of its file.")

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, given: object) -> object:
        """Take a hit, or any other result that has a `name` and an `entry`."""
        if entry := getattr(given, "entry", None):
            own = {field: getattr(given, field) for field in cls.model_fields.keys() - Entry.model_fields.keys()}
            return dict(Entry.model_validate(entry)) | own
        return given


class Edit(ResponseModel):
    name: str
    before: str | None = Field(description="Null if the file did not exist.")
    after: str | None


class Written(ResponseModel):
    name: str
    change: int | None = Field(description="Null if nothing had to change.")
    version: str = Field(description="It is also sent as the ETag.")


class Conflict(ResponseModel):
    number: int
    base: str
    ours: str
    theirs: str


class Cause(ResponseModel):
    code: str
    message: str
    conflicts: list[Conflict] = Field([], description="Where both sides of a merge changed the same lines.")
    version: str = Field("", description="With `conflicts`: the version that they are about.")


class Refusal(ResponseModel):
    error: Cause
