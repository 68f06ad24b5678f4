"""Listing, reading and changing files and their entries."""

import datetime
from typing import Literal
from urllib.parse import quote

from pydantic import Field

from memfabric.errors import NotFound, Stale
from memfabric.topics.results import files
from memfabric.topics.results.writing import Marks
from memfabric.web.errors import API
from memfabric.web.rest.call import Answer, Asked, Call, Context, Entry, Paging, Written, reply


class Listing(Paging):
    archive: bool = Field(False, description="List the archive instead of the topics.")
    order: Literal["name", "recent", "oldest", "largest"] = "name"
    folder: str | None = Field(None, description="Only this folder. `main` is the files in no folder.")
    below: bool = Field(True, description="With the folders below it.")


class NewEntry(Asked):
    content: str = Field(description="One fact.", examples=["Sarah loves Italian food."])
    entry_date: str | None = Field(None, description="The day it was told, in ISO form. By default, today.")
    description: str | None = Field(None, description="One line on what the file holds.")
    pinned: bool | None = Field(None, strict=True)
    replaces: str | None = Field(None, description="A quote from the entry that this one supersedes.")
    expires: str | None = Field(None, description="The last day on which it holds, in ISO form.")
    superseded: bool = Field(False, strict=True, description="Store an old fact as outdated already.")


class NewText(Asked):
    content: str = Field(description="The whole file, header included.")
    base: str | None = Field(None, description="The text that was edited. With it, later changes are merged in.")
    keep: dict[int, Literal["ours", "theirs", "both"]] | None = Field(
        None, description="A choice for each conflict of a 412, by number. Send its `version` as If-Match."
    )


class Replacement(Asked):
    old_text: str = Field(min_length=1, description="A passage that occurs once.")
    content: str = Field(description="What takes its place. Empty forgets it.")


class EntryEdit(Asked):
    position: int = Field(ge=0, description="In the file's `entries`, from 0.")
    content: str | None = Field(None, description="The text under its heading. Empty forgets the entry.")
    date: datetime.date | None = Field(None, description="Null makes it undated. Left out, it stays.")
    expires: datetime.date | None = Field(None, description="Null removes the mark. Left out, it stays.")
    superseded: bool = Field(False, strict=True, description="Left out, it stays.")


class Kept(Asked):
    position: int = Field(ge=0, description="Of the wording to keep, in the file's `entries`.")


class FileLine(Answer):
    name: str
    description: str
    first_line: str
    entries: int
    size: int
    updated: datetime.datetime
    pinned: bool


class Files(Answer):
    memories: list[FileLine]
    total: int
    problems: list[str] = Field(description="Such as files that cannot be read, and so are not listed.")


class File(Answer):
    name: str
    content: str
    version: str
    size: int
    updated: datetime.datetime
    description: str
    pinned: bool
    entries: list[Entry]
    backlinks: list[str]


class Remembered(Written):
    added: bool = Field(description="False if the file had this entry already.")
    created: bool = Field(description="Whether the file is new.")
    date: datetime.date


class Deleted(Answer):
    name: str
    change: int


def list_memories(context: Context, asked: Listing) -> object:
    memory, overview = context.memory, context.memory.overview()
    total = overview.archived if asked.archive else overview.topics
    if asked.folder or not asked.below:
        total = len(memory.list(archive=asked.archive, folder=asked.folder, below=asked.below))
    return {"memories": memory.list(**dict(asked)), "total": total, "problems": overview.problems}


def read_memory(context: Context, asked: Asked) -> object:
    file = context.memory.read(context.name)
    return vars(file) | {"content": file.text, "description": file.header.description, "pinned": file.header.pinned}


def remember(context: Context, asked: NewEntry) -> object:
    result = context.memory.remember(context.name, **dict(asked))
    response = reply(Remembered, result)
    if result.added:
        response.status_code = 201
        response.headers["Location"] = f"{API}/memories/{quote(result.name)}"
    return response


def replace_memory(context: Context, asked: NewText) -> object:
    if asked.base is not None:
        return context.memory.save(context.name, asked.content, context.etags[0], base=asked.base, keep=asked.keep)
    file = _matching(context)
    return context.memory.save(file.name, asked.content, file.version)


def update_memory(context: Context, asked: Replacement) -> object:
    file = _matching(context)
    version = file.version if "*" not in context.etags else None
    return context.memory.update(file.name, asked.content, old_text=asked.old_text, version=version)


def delete_memory(context: Context, asked: Asked) -> object:
    file = _matching(context)
    return {"name": file.name, "change": context.memory.delete(file.name, version=file.version)}


def edit_entry(context: Context, asked: EntryEdit) -> object:
    file = _matching(context)
    if asked.position >= len(file.entries):
        raise NotFound(f"{file.name} has no entry at position {asked.position}. GET it again.")
    if asked.content is not None and not asked.content.strip():
        return context.memory.edit_entry(file.name, asked.position, "", file.version)
    entry = file.entries[asked.position]
    marks = Marks(**{name: getattr(asked if name in asked.model_fields_set else entry, name) for name in _MARKS})
    return context.memory.edit_entry(file.name, asked.position, asked.content or entry.text, file.version, marks=marks)


def settle_conflict(context: Context, asked: Kept) -> object:
    file = _matching(context)
    return context.memory.settle(file.name, asked.position, file.version)


def _matching(context: Context) -> files.File:
    """The file, if If-Match allows."""
    file = context.memory.read(context.name, links=False, exact=True)
    if {"*", file.version}.isdisjoint(context.etags):
        raise Stale(f"{file.name} has changed since that ETag. GET it again, and redo the edit on that.")
    return file


_MARKS = ("date", "expires", "superseded")
_FILE = "/memories/{name:path}"

CALLS = (
    Call("GET", "/memories", list_memories, "List the topics or the archive", Files, Listing),
    Call("GET", _FILE, read_memory, "Read a file", File),
    Call("POST", _FILE, remember, "Append an entry", Remembered, NewEntry, statuses=(200, 201)),
    Call("PUT", _FILE, replace_memory, "Replace a file", Written, NewText, needs_version=True),
    Call("PATCH", _FILE, update_memory, "Replace a passage", Written, Replacement),
    Call("DELETE", _FILE, delete_memory, "Delete a file, which history keeps", Deleted),
    Call("PATCH", "/entries/{name:path}", edit_entry, "Change an entry", Written, EntryEdit, needs_version=True),
    Call("POST", "/settle/{name:path}", settle_conflict, "Settle a sync conflict", Written, Kept, needs_version=True),
)
