"""Listing, reading and changing files and their entries."""

import datetime
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Query, Response
from pydantic import AliasPath, Field

from memfabric.errors import Invalid, Stale
from memfabric.markdown import document, ids
from memfabric.markdown.marks import Kind
from memfabric.memory import Memory
from memfabric.topics import conflicts, files, lookup
from memfabric.topics.writing import edit
from memfabric.web.responses import API
from memfabric.web.rest.routing import (
    CallersMemory,
    Entry,
    IfMatch,
    Name,
    NamedEntry,
    NewText,
    Paging,
    RequestModel,
    ResponseModel,
    Written,
    entry_at,
    etags,
    new_router,
    with_etag,
)

router = new_router()

_FILE = "/memories/{name:path}"
_MARKS = ("date", "expires", "superseded", "kind", "when", "repeats")


class Listing(Paging):
    archive: bool = Field(False, description="List the archive instead of the topics.")
    order: Literal["name", "recent", "oldest", "largest"] = "name"
    folder: str | None = Field(None, description="Only this folder. `main` is the files in no folder.")
    below: bool = Field(True, description="With the folders below it.")


class NewEntry(RequestModel):
    content: str = Field(description="One fact.", examples=["Sarah loves Italian food."])
    entry_date: str | None = Field(None, description="The day it was told, in ISO form. By default, today.")
    description: str | None = Field(None, description="One line on what the file holds.")
    pinned: bool | None = Field(None, strict=True)
    replaces: str | None = Field(None, description="The id of the entry that this one supersedes, or a quote from it.")
    keep: str | None = Field(None, description="With `replaces`: what still holds of the retired entry.")
    kind: Kind | None = None
    when: str | None = Field(None, description="The day or days that it is about, or is due.", examples=["2027-01-05"])
    repeats: str | None = Field(None, description="With `when`: how often it comes round.", examples=["yearly"])
    expires: str | None = Field(None, description="The last day on which it holds, in ISO form.")
    superseded: bool = Field(False, strict=True, description="Store an old fact as outdated already.")


class Replacement(RequestModel):
    old_text: str = Field(min_length=1, description="A passage that occurs once.")
    content: str = Field(description="What takes its place. Empty forgets it.")


class WhichEntry(RequestModel):
    id: str | None = Field(None, pattern=rf"^\^?{ids.START_PATTERN}$", description="The entry's id, or its start.")
    position: int | None = Field(None, ge=0, description="Instead of `id`: its place in the file's `entries`, from 0.")


class EntryEdit(WhichEntry):
    content: str | None = Field(None, description="The text under its heading. Empty forgets the entry.")
    date: datetime.date | None = Field(None, description="Null makes it undated. Left out, it stays.")
    expires: datetime.date | None = Field(None, description="Null removes the mark. Left out, it stays.")
    superseded: bool = Field(False, strict=True, description="Left out, it stays.")
    kind: Kind | None = Field(None, description="Null removes it. Left out, it stays.")
    when: str | None = Field(None, description="Null removes it. Left out, it stays.")
    repeats: str | None = Field(None, description="Null removes it. Left out, it stays.")


class FileLine(ResponseModel):
    name: str
    description: str
    first_line: str
    entries: int
    size: int
    updated: datetime.datetime
    pinned: bool


class Files(ResponseModel):
    memories: list[FileLine]
    total: int
    problems: list[str] = Field(description="Such as files that cannot be read, and so are not listed.")


class File(ResponseModel):
    name: str
    content: str = Field(validation_alias="text")
    version: str
    size: int
    updated: datetime.datetime
    description: str = Field(validation_alias=AliasPath("header", "description"))
    pinned: bool = Field(validation_alias=AliasPath("header", "pinned"))
    entries: list[Entry]
    backlinks: list[str]


class Remembered(Written):
    added: bool = Field(description="False if the file had this entry already.")
    created: bool = Field(description="Whether the file is new.")
    date: datetime.date
    id: str | None = Field(description="The entry's id. Null if only the header was set.")
    may_outdate: list[NamedEntry] = Field(description="The live entries that it is likeliest to outdate.")


class Deleted(ResponseModel):
    name: str
    change: int


@router.get("/memories", response_model=Files)
def list_memories(memory: CallersMemory, query: Annotated[Listing, Query()]) -> object:
    """List the topics or the archive."""
    overview = memory.overview()
    total = overview.archived if query.archive else overview.topics
    if query.folder or not query.below:
        total = len(memory.list(archive=query.archive, folder=query.folder, below=query.below))
    return {"memories": memory.list(**dict(query)), "total": total, "problems": overview.problems}


@router.get(_FILE, response_model=File)
def read_memory(memory: CallersMemory, name: Name, response: Response) -> object:
    """Read a file. Its version is also sent as the ETag."""
    return with_etag(response, memory.read(name))


@router.post(_FILE, response_model=Remembered, responses={201: {"model": Remembered}})
def remember(memory: CallersMemory, name: Name, body: NewEntry, response: Response) -> object:
    """Append an entry, and create the file if needed."""
    result = memory.remember(name, **dict(body))
    if result.added:
        response.status_code = 201
        response.headers["Location"] = f"{API}/memories/{quote(result.name)}"
    return with_etag(response, result)


@router.put(_FILE, response_model=Written)
def replace_memory(memory: CallersMemory, name: Name, body: NewText, if_match: IfMatch, response: Response) -> object:
    """Replace a file."""
    version = _matching(memory, name, if_match).version if body.base is None else etags(if_match)[0]
    return with_etag(response, edit.save(memory.view, name, body.content, version, base=body.base, keep=body.keep))


@router.patch(_FILE, response_model=Written)
def update_memory(
    memory: CallersMemory, name: Name, body: Replacement, response: Response, if_match: IfMatch = "*"
) -> object:
    """Replace a passage."""
    file = _matching(memory, name, if_match)
    version = None if "*" in etags(if_match) else file.version
    return with_etag(response, memory.update(file.name, body.content, old_text=body.old_text, version=version))


@router.delete(_FILE, response_model=Deleted)
def delete_memory(memory: CallersMemory, name: Name, if_match: IfMatch = "*") -> object:
    """Delete a file. History keeps its text."""
    file = _matching(memory, name, if_match)
    return {"name": file.name, "change": memory.delete(file.name, version=file.version)}


@router.patch("/entries/{name:path}", response_model=Written)
def edit_entry(memory: CallersMemory, name: Name, body: EntryEdit, if_match: IfMatch, response: Response) -> object:
    """Change or forget an entry."""
    file = _matching(memory, name, if_match)
    entry = _entry(memory, file, body)
    reference = f"{file.name}#^{entry.id}"
    if body.content is not None and not body.content.strip():
        return with_etag(response, edit.forget_entry(memory.view, reference, was=entry.content))
    marks = {mark: getattr(body, mark) for mark in _MARKS if mark in body.model_fields_set}
    result = edit.edit_entry(memory.view, reference, was=entry.content, text=body.content or entry.text, **marks)
    return with_etag(response, result)


@router.post("/settle/{name:path}", response_model=Written)
def settle_conflict(
    memory: CallersMemory, name: Name, body: WhichEntry, if_match: IfMatch, response: Response
) -> object:
    """Settle a sync conflict by keeping this entry's wording."""
    file = _matching(memory, name, if_match)
    entry_id = _entry(memory, file, body).id
    return with_etag(response, conflicts.keep_entry(memory.view, file.name, entry_id, version=file.version))


def _entry(memory: Memory, file: files.File, which: WhichEntry) -> document.Entry:
    if which.id is not None and which.position is None:
        return lookup.find(memory.view, f"{file.name}#^{which.id.removeprefix('^')}").entry
    if which.id is None and which.position is not None:
        return entry_at(file, which.position)
    raise Invalid("Give either the entry's id or its position.")


def _matching(memory: Memory, name: str, if_match: str) -> files.File:
    """Read a file, and refuse to go on unless If-Match allows its version."""
    file = memory.read(name, links=False, exact=True)
    if {"*", file.version}.isdisjoint(etags(if_match)):
        raise Stale(f"{file.name} has changed since that ETag. GET it again, and redo the edit on that.")
    return file
