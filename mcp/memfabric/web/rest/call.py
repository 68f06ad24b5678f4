"""What a route of the API is made of. `openapi.json` is made from the same shapes, so it cannot drift from them."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request
from starlette.responses import Response

from memfabric.auth.grants import Grants
from memfabric.errors import NotFound
from memfabric.memory import Memory
from memfabric.web.authentication import LOCAL, OWNER, Caller


class Asked(BaseModel):
    """An unknown field is an error, as it would otherwise be ignored in silence."""

    model_config = ConfigDict(extra="forbid")


class Paging(Asked):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class Answer(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Entry(Answer):
    content: str
    date: datetime.date | None
    superseded: bool
    superseded_on: datetime.date | None
    expires: datetime.date | None
    conflict: bool = Field(description="Whether two synced copies changed it, and that is not settled.")


class Edit(Answer):
    name: str
    before: str | None = Field(description="Null if the file did not exist.")
    after: str | None


class Written(Answer):
    name: str
    change: int | None = Field(description="Null if nothing had to change.")
    version: str


class Conflict(Answer):
    number: int
    base: str
    ours: str
    theirs: str


class Cause(Answer):
    code: str
    message: str
    conflicts: list[Conflict] = Field([], description="Where both sides of a merge changed the same lines.")
    version: str = Field("", description="With `conflicts`: the version that they are about.")


class Refusal(Answer):
    error: Cause


@dataclass(frozen=True)
class Context:
    memory: Memory  # As the caller may use it.
    request: Request
    caller: Caller
    grants: Grants

    @property
    def is_owner(self) -> bool:
        return self.caller in (OWNER, LOCAL)

    @property
    def name(self) -> str:
        return str(self.request.path_params["name"])

    @property
    def number(self) -> int:
        number = self.request.path_params["number"]
        if not (number.isdecimal() and len(number) < 19):
            raise NotFound("This address takes a number. GET the list that it is under to find it.")
        return int(number)

    @property
    def etags(self) -> list[str]:
        """Those of If-Match. A proxy that compresses makes an ETag weak, and some people drop its quotes."""
        tags = self.request.headers.get("if-match", "*").split(",")
        return [tag.strip().removeprefix("W/").strip('"') for tag in tags]


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    answer: Callable[[Context, Any], object]  # Gives what `gives` is made from, or a whole response.
    summary: str
    gives: type[Answer]
    takes: type[Asked] = Asked  # From the body if it has one, or else from the query.
    statuses: tuple[int, ...] = (200,)
    needs_version: bool = False
    owner_only: bool = False  # It decides what AIs see, which no token of theirs may.

    @property
    def has_body(self) -> bool:
        return self.method != "GET" and bool(self.takes.model_fields)


def reply(shape: type[Answer], result: object) -> Response:
    answer = shape.model_validate(result)
    headers = {"ETag": f'"{version}"'} if (version := getattr(answer, "version", None)) else None
    return Response(answer.model_dump_json(), headers=headers, media_type="application/json")
