"""Searching, what is coming up, and the listing that a model is given."""

import datetime
from typing import Literal

from pydantic import Field

from memfabric.topics.replies.search import cautions
from memfabric.web.console import cuts
from memfabric.web.rest.call import Answer, Asked, Call, Context, Entry, Paging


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


class Narrowing(Asked):
    spaces: str | None = Field(None, description="As for a connection with only these.", examples=["main:read"])


class Result(Entry):
    name: str
    speaker: str = Field(description="Of a turn in the archive.")


class Results(Answer):
    results: list[Result]
    total: int
    cautions: list[str] = Field(description="Such as a word that no entry has, and what was matched in its place.")


class Upcoming(Answer):
    name: str
    text: str
    first: datetime.date
    last: datetime.date


class ComingUp(Answer):
    upcoming: list[Upcoming]


class Cut(Answer):
    what: str
    lines: list[str]


class FirstPage(Answer):
    text: str
    cut: list[Cut]


def search(context: Context, asked: Search) -> object:
    found = context.memory.search(asked.q, **asked.model_dump(exclude={"q"}))
    results = [
        {"name": hit.name, "speaker": hit.speaker, **dict(Entry.model_validate(hit.entry))} for hit in found.hits
    ]
    return {"results": results, "total": found.total, "cautions": list(cautions(found))}


def coming_up(context: Context, asked: Asked) -> object:
    found = context.memory.overview().coming_up
    return {"upcoming": [Upcoming(name=x.name, text=x.text, first=x.days.first, last=x.days.last) for x in found]}


def read_listing(context: Context, asked: Narrowing) -> object:
    return cuts.first_page(context.memory.as_client("preview", spaces=asked.spaces))


CALLS = (
    Call("GET", "/search", search, "Find entries, the best first", Results, Search),
    Call("GET", "/coming-up", coming_up, "List what entries say of the next 14 days", ComingUp),
    Call("GET", "/listing", read_listing, "Show a model's first listing, and what it leaves out", FirstPage, Narrowing),
)
