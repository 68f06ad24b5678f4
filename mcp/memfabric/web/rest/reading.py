"""Searching, what is coming up, and the listing that a model is given."""

import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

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
    first: datetime.date
    last: datetime.date


class Todo(NamedEntry):
    is_overdue: bool


class ComingUp(ResponseModel):
    upcoming: list[Upcoming]
    todos: list[Todo] = Field(description="The open to-dos, the soonest due first.")


class Cut(ResponseModel):
    what: str
    lines: list[str]


class FirstPage(ResponseModel):
    text: str
    cut: list[Cut]


@router.get("/search", response_model=Results)
def search(memory: CallersMemory, query: Annotated[Search, Query()]) -> object:
    """Find entries, the best first."""
    found = memory.search(query.q, **query.model_dump(exclude={"q"}))
    return {"results": found.hits, "total": found.total, "cautions": list(cautions(found))}


@router.get("/coming-up")
def coming_up(memory: CallersMemory) -> ComingUp:
    """List what entries say of the next 14 days, and the open to-dos."""
    found = agenda(memory.view)
    upcoming = [
        Upcoming(id=each.id, name=each.name, text=each.text, first=each.days.first, last=each.days.last)
        for each in found.coming_up
    ]
    return ComingUp(upcoming=upcoming, todos=[Todo.model_validate(each) for each in found.todos])


@router.get("/listing", response_model=FirstPage)
def read_listing(memory: CallersMemory, query: Annotated[Narrowing, Query()]) -> object:
    """Show the opening that a model is given, and what it leaves out."""
    return cuts.first_page(memory.as_client("preview", spaces=query.spaces), memory, query.about)
