"""Who changed what, and taking it back."""

import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from memfabric.topics import history
from memfabric.topics.undo import restore as restore_file
from memfabric.web.rest.routing import (
    CallersMemory,
    Edit,
    Entry,
    Name,
    Number,
    Paging,
    QueryModel,
    ResponseModel,
    new_router,
)

router = new_router()


class Timeline(QueryModel):
    limit: int = Field(20, ge=1, le=1000)
    before: int | None = Field(None, ge=1, lt=2**63, description="Only changes with a lower number.")
    after: int | None = Field(None, ge=0, lt=2**63, description="Only changes with a higher number.")
    name: str | None = Field(None, description="Only changes to this file, under any name that it had.")
    client: str | None = Field(None, description="Only this client's changes.")
    since: str | None = Field(None, description="An ISO date.", examples=["2026-01-01"])
    q: str | None = Field(None, description="Words in what was added or removed, or in a file's name.")


class Unseen(QueryModel):
    after: int = Field(0, ge=0, lt=2**63, description="The last change that was seen.")
    limit: int = Field(8, ge=1, le=100, description="Of each client's changes.")


class Touch(ResponseModel):
    name: str
    kind: Literal["created", "changed", "deleted"]


class Change(ResponseModel):
    number: int
    at: datetime.datetime
    client: str
    action: str
    files: list[Touch]
    batch: str | None = Field(description="The import or the round of sync that it is part of.")
    undone_by: int | None
    purged: bool


class Changes(ResponseModel):
    changes: list[Change]


class Edits(ResponseModel):
    change: Change
    edits: list[Edit]


class Event(ResponseModel):
    kind: str = Field(description="`change`, or for many in one: `import`, `sync`, `tidy`, `capture` or `undos`.")
    latest: Change
    first: int
    changes: int
    state: Literal["standing", "partly undone", "undone"]
    files: list[str] = Field(description="The first few.")
    file_count: int


class Events(ResponseModel):
    events: list[Event]


class EntryChange(ResponseModel):
    kind: Literal["learned", "corrected", "superseded", "forgot"]
    name: str
    entry: Entry
    was: Entry | None
    now: Entry | None = Field(description="The entry as it is today. Null if it is gone.")


class NewsItem(ResponseModel):
    event: Event
    entries: list[EntryChange]
    more_entries: int


class ClientNews(ResponseModel):
    client: str
    items: list[NewsItem]
    has_more: bool


class News(ResponseModel):
    clients: list[ClientNews]


class Gone(ResponseModel):
    name: str
    name_taken: bool = Field(description="Whether a newer file has its name. Restoring then adds its entries there.")
    change: Change


class DeletedFiles(ResponseModel):
    deleted: list[Gone]


class Undone(ResponseModel):
    change: int | None
    undone: int
    files: list[str]
    kept_in: list[str] = Field(description="Files that were added to since, and keep those entries.")


@router.get("/changes", response_model=Changes)
def list_changes(memory: CallersMemory, query: Annotated[Timeline, Query()]) -> object:
    """List changes, the newest first."""
    return {"changes": memory.changes(text=query.q, **query.model_dump(exclude={"q"}))}


@router.get("/changes/{number}", response_model=Edits)
def read_change(memory: CallersMemory, number: Number) -> object:
    """Read the texts before and after a change."""
    return {"change": memory.view.history.change(number), "edits": memory.view.history.edits(number)}


@router.post("/changes/{number}/undo", response_model=Undone)
def undo(memory: CallersMemory, number: Number) -> object:
    """Take a change back."""
    return memory.undo(number)


@router.get("/events", response_model=Events)
def list_events(memory: CallersMemory, query: Annotated[Timeline, Query()]) -> object:
    """List changes, with an import or a conversation as one."""
    return {"events": history.events(memory.view, text=query.q, **query.model_dump(exclude={"q"}))}


@router.get("/news", response_model=News)
def read_news(memory: CallersMemory, query: Annotated[Unseen, Query()]) -> object:
    """List what each client has learned, entry by entry."""
    return {"clients": history.news(memory.view, **dict(query))}


@router.get("/deleted", response_model=DeletedFiles)
def list_deleted(memory: CallersMemory, query: Annotated[Paging, Query()]) -> object:
    """List deleted files, the latest first."""
    return {"deleted": history.deleted(memory.view, **dict(query))}


@router.post("/restore/{name:path}", response_model=Undone)
def restore(memory: CallersMemory, name: Name) -> object:
    """Bring back a deleted file."""
    return restore_file(memory.view, name)
