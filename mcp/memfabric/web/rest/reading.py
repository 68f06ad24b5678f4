"""Reading across files: search, what is coming up, the opening that a model is given, and the status."""

import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AliasPath, Field

from memfabric.topics.agenda import agenda
from memfabric.topics.search_reply import cautions
from memfabric.web import cuts
from memfabric.web.rest.routing import CallersMemory, NamedEntry, Paging, QueryModel, ResponseModel, new_router

router = new_router()


class Search(Paging):
    q: str = Field("", description="Any text. It may be left out if `since` or `until` is given.")
    limit: int = Field(20, ge=1, le=1000)
    since: str | None = Field(None, description="An ISO date.", examples=["2026-01-01"])
    until: str | None = Field(None, description="An ISO date.", examples=["2026-12-31"])
    dates: Literal["told", "about", "both"] = Field(
        "told", description="Whether the period goes by the day an entry was told, or the days that its text is about."
    )
    timeline: bool = Field(False, description="The best matches over the subject's whole course, the oldest first.")
    folder: str | None = Field(None, description="Only this folder, with those below it.")


class Narrowing(QueryModel):
    spaces: str | None = Field(None, description="As for a connection with only these.", examples=["main:read"])
    about: str = Field("", description="The likely words of the facts that are wanted. They choose among the entries.")


class Result(NamedEntry):
    speaker: str = Field(description="Of a turn in the archive.")


class Results(ResponseModel):
    results: list[Result]
    total: int
    cautions: list[str] = Field(description="Such as a word that no entry has, and what was matched in its place.")


class Upcoming(ResponseModel):
    id: str
    name: str
    text: str
    first: datetime.date = Field(validation_alias=AliasPath("days", "first"))
    last: datetime.date = Field(validation_alias=AliasPath("days", "last"))


class Todo(NamedEntry):
    is_overdue: bool


class ComingUp(ResponseModel):
    upcoming: list[Upcoming] = Field(validation_alias="coming_up")
    todos: list[Todo] = Field(description="The open to-dos, the soonest due first.")


class Cut(ResponseModel):
    what: str
    lines: list[str]


class FirstPage(ResponseModel):
    text: str
    cut: list[Cut]


class Totals(ResponseModel):
    files: int
    entries: int
    size: int


class TidyStep(ResponseModel):
    kind: str
    files: list[str]
    reason: str
    tool: str = Field(description="For `reorganize`, POST the arguments there. For `update_memory`, PATCH the file.")
    arguments: dict[str, Any]
    needs_judgement: bool = Field(description="Whether an argument is a <placeholder>.")


class Waiting(ResponseModel):
    path: str
    reason: str


class Sync(ResponseModel):
    url: str
    last_round: datetime.datetime | None
    waiting: list[Waiting]
    failure: str | None


class Status(ResponseModel):
    topics: Totals
    archive: Totals
    problems: list[str]
    tidy_plan: list[TidyStep]
    review_due: str = Field(description="Why a review is due. Empty if none is.")
    chats_to_digest: int
    sync: Sync | None = Field(description="Null unless this memory is a replica.")


@router.get("/search", response_model=Results)
def search(memory: CallersMemory, query: Annotated[Search, Query()]) -> object:
    """Find entries, the best first."""
    found = memory.search(query.q, **query.model_dump(exclude={"q"}))
    return {"results": found.hits, "total": found.total, "cautions": list(cautions(found))}


@router.get("/coming-up", response_model=ComingUp)
def coming_up(memory: CallersMemory) -> object:
    """List what entries say of the next 14 days, and the open to-dos."""
    return agenda(memory.view)


@router.get("/listing", response_model=FirstPage)
def read_listing(memory: CallersMemory, query: Annotated[Narrowing, Query()]) -> object:
    """Show the opening that a model is given, and what it leaves out."""
    return cuts.opening_and_cuts(memory.as_client("preview", spaces=query.spaces), memory, query.about)


@router.get("/status", response_model=Status)
def read_status(memory: CallersMemory) -> object:
    """Read the totals, the problems, the tidy plan and the state of sync."""
    return memory.status()
