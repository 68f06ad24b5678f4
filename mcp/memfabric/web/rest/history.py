"""Who changed what, and taking it back."""

import datetime
from typing import Literal

from pydantic import Field

from memfabric.web.rest.call import Answer, Asked, Call, Context, Edit, Entry, Paging


class Timeline(Asked):
    limit: int = Field(20, ge=1, le=1000)
    before: int | None = Field(None, ge=1, lt=2**63, description="Only changes with a lower number.")
    after: int | None = Field(None, ge=0, lt=2**63, description="Only changes with a higher number.")
    name: str | None = Field(None, description="Only changes to this file, under any name that it had.")
    client: str | None = Field(None, description="Only this client's changes.")
    since: str | None = Field(None, description="An ISO date.", examples=["2026-01-01"])
    q: str | None = Field(None, description="Words in what was added or removed, or in a file's name.")


class Unseen(Asked):
    after: int = Field(0, ge=0, lt=2**63, description="The last change that was seen.")
    limit: int = Field(8, ge=1, le=100, description="Of each client's changes.")


class Touch(Answer):
    name: str
    kind: Literal["created", "changed", "deleted"]


class Change(Answer):
    number: int
    at: datetime.datetime
    client: str
    action: str
    files: list[Touch]
    batch: str | None = Field(description="The import or the round of sync that it is part of.")
    undone_by: int | None
    purged: bool


class Changes(Answer):
    changes: list[Change]


class Edits(Answer):
    change: Change
    edits: list[Edit]


class Event(Answer):
    kind: str = Field(description="`change`, or for many in one: `import`, `sync`, `capture` or `undos`.")
    latest: Change
    first: int
    changes: int
    state: Literal["standing", "partly undone", "undone"]
    files: list[str] = Field(description="The first few.")
    file_count: int


class Events(Answer):
    events: list[Event]


class EntryChange(Answer):
    kind: Literal["learned", "corrected", "superseded", "forgot"]
    name: str
    entry: Entry
    was: Entry | None


class NewsItem(Answer):
    event: Event
    entries: list[EntryChange]
    more_entries: int


class ClientNews(Answer):
    client: str
    items: list[NewsItem]
    has_more: bool


class News(Answer):
    clients: list[ClientNews]


class Gone(Answer):
    name: str
    change: Change


class DeletedFiles(Answer):
    deleted: list[Gone]


class Undone(Answer):
    change: int | None
    undone: int
    files: list[str]
    kept_in: list[str] = Field(description="Files that were added to since, and keep those entries.")


def list_changes(context: Context, asked: Timeline) -> object:
    return {"changes": context.memory.changes(text=asked.q, **asked.model_dump(exclude={"q"}))}


def read_change(context: Context, asked: Asked) -> object:
    return {"change": context.memory.change(context.number), "edits": context.memory.edits(context.number)}


def undo(context: Context, asked: Asked) -> object:
    return context.memory.undo(context.number)


def list_events(context: Context, asked: Timeline) -> object:
    return {"events": context.memory.events(text=asked.q, **asked.model_dump(exclude={"q"}))}


def read_news(context: Context, asked: Unseen) -> object:
    return {"clients": context.memory.news(**dict(asked))}


def list_deleted(context: Context, asked: Paging) -> object:
    return {"deleted": context.memory.deleted(**dict(asked))}


def restore(context: Context, asked: Asked) -> object:
    return context.memory.restore(context.name)


CALLS = (
    Call("GET", "/changes", list_changes, "List changes, the newest first", Changes, Timeline),
    Call("GET", "/changes/{number}", read_change, "Read the texts before and after a change", Edits),
    Call("POST", "/changes/{number}/undo", undo, "Take a change back", Undone),
    Call("GET", "/events", list_events, "List changes, with an import or a conversation as one", Events, Timeline),
    Call("GET", "/news", read_news, "List what each client has learned, entry by entry", News, Unseen),
    Call("GET", "/deleted", list_deleted, "List deleted files, the latest first", DeletedFiles, Paging),
    Call("POST", "/restore/{name:path}", restore, "Bring back a deleted file", Undone),
)
