"""The shapes that several routes share.

The API lists its own fields, so that a change to the library's results cannot change them unnoticed.
"""

import datetime
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from memfabric.markdown.dates import Period
from memfabric.markdown.marks import Kind
from memfabric.markdown.schedule import format_when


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
