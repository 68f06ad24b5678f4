"""Reorganizing, folders and their rules, and the connections that they are given to."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from memfabric.auth.records import Permissions
from memfabric.errors import Invalid, Stale
from memfabric.memory import Memory
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.rules import add_rule as append_rule
from memfabric.topics.rules import save_rules
from memfabric.web.rest.routing import (
    OWNER_ONLY,
    CallersMemory,
    Edit,
    IfMatch,
    NamedEntry,
    NewText,
    Number,
    QueryModel,
    RequestModel,
    ResponseModel,
    Written,
    entry_at,
    etags,
    new_router,
    with_etag,
)

router = new_router()

_FOLDER = "By default, the caller's home."


@dataclass(frozen=True, kw_only=True)
class OperationByPosition(Operation):
    """An operation whose entries may also be given by their places in `source_file`, with its `versions`."""

    positions: Sequence[int] | None = None

    def by_ids(self, memory: Memory) -> Operation:
        operation = Operation(**{field.name: getattr(self, field.name) for field in fields(Operation)})
        if self.positions is None:
            return operation
        if not (self.source_file and self.versions):
            raise Invalid("positions need source_file, and its version in versions. Or give the entries' ids.")
        file = memory.read(self.source_file, links=False, exact=True)
        if self.versions.get(file.name, self.versions.get(self.source_file)) != file.version:
            raise Stale(f"{file.name} does not have that version. GET it again.")
        ids = [f"^{entry_at(file, position).id}" for position in self.positions]
        return replace(operation, entries=[*(self.entries or ()), *ids])


class Operations(RequestModel):
    operations: list[OperationByPosition]


class Named(RequestModel):
    name: str = Field(examples=["northwind"])


class InFolder(QueryModel):
    folder: str | None = Field(None, description=_FOLDER)


class NewRule(RequestModel):
    folder: str | None = Field(None, description=_FOLDER)
    content: str = Field(examples=["Never save my weight."])


class NewRules(NewText):
    folder: str | None = Field(None, description=_FOLDER)


class Losses(ResponseModel):
    entries: int
    details: list[str]


class Outcome(ResponseModel):
    type: str
    sources: list[str]
    targets: list[str]
    entries: int = Field(description="How many were carried over word for word.")
    lost: Losses
    relinked: list[str]
    broken_links_in: list[str]
    changed: list[NamedEntry] = Field(description="The entries that were superseded, marked or forgotten.")
    kept: NamedEntry | None = Field(description="The entry that `keep` became.")


class Reorganized(ResponseModel):
    change: int | None
    outcomes: list[Outcome]


class Preview(ResponseModel):
    outcomes: list[Outcome]
    edits: list[Edit]
    versions: dict[str, str] = Field(description="Put them in the first operation, to do only what was previewed.")


class Folder(ResponseModel):
    name: str = Field(description="Empty for the top.")
    topics: int
    archived: int
    updated: datetime.datetime | None


class Folders(ResponseModel):
    folders: list[Folder]
    held_back: list[str] = Field(description="Ignored since an upgrade. Only the owner is told.")


class FolderName(ResponseModel):
    name: str


class Rules(ResponseModel):
    content: str = Field(validation_alias="text")
    version: str
    folder: str


class Access(RequestModel):
    spaces: list[str] = Field(examples=[["northwind", "shared:read"]])
    read_only: bool = Field(strict=True)


class Connection(ResponseModel):
    id: int
    name: str
    read_only: bool
    spaces: list[str]
    created: datetime.datetime
    last_used: datetime.datetime | None


class LocalClient(ResponseModel):
    client: str
    via: str
    spaces: list[str]
    at: datetime.datetime


class Connections(ResponseModel):
    connections: list[Connection]
    local: list[LocalClient] = Field(description="Clients with no token of their own, and when each was last seen.")


@router.post("/reorganize", response_model=Reorganized)
def reorganize(memory: CallersMemory, body: Operations) -> object:
    """Carry out all of the operations as one change, or none of them."""
    return memory.reorganize([each.by_ids(memory) for each in body.operations])


@router.post("/reorganize/preview", response_model=Preview)
def preview(memory: CallersMemory, body: Operations) -> object:
    """Show what reorganizing would do."""
    return memory.preview([each.by_ids(memory) for each in body.operations])


@router.get("/folders", response_model=Folders)
def list_folders(memory: CallersMemory, request: Request) -> object:
    """List the folders."""
    held_back = memory.view.folders.held_back() if request.state.caller.is_owner else []
    return {"folders": memory.view.folders.all(), "held_back": held_back}


@router.post("/folders")
def create_folder(memory: CallersMemory, body: Named) -> FolderName:
    """Make a folder."""
    return FolderName(name=memory.create_folder(body.name))


@router.post("/folders/include", dependencies=OWNER_ONLY)
def include_folder(memory: CallersMemory, body: Named) -> FolderName:
    """Let in a folder that an upgrade held back."""
    memory.view.folders.include(body.name)
    return FolderName(name=body.name)


@router.get("/rules", response_model=Rules)
def read_rules(memory: CallersMemory, query: Annotated[InFolder, Query()], response: Response) -> object:
    """Read the rules."""
    return with_etag(response, _within(memory, query.folder).rules())


@router.post("/rules", response_model=Written)
def add_rule(memory: CallersMemory, body: NewRule, response: Response) -> object:
    """Add a rule."""
    return with_etag(response, append_rule(_within(memory, body.folder).view, body.content))


@router.put("/rules", response_model=Written)
def replace_rules(memory: CallersMemory, body: NewRules, if_match: IfMatch, response: Response) -> object:
    """Replace the rules."""
    memory = _within(memory, body.folder)
    versions = etags(if_match)
    version = memory.rules().version if "*" in versions and body.base is None else versions[0]
    return with_etag(response, save_rules(memory.view, body.content, version, base=body.base, keep=body.keep))


@router.get("/connections", response_model=Connections, dependencies=OWNER_ONLY)
def list_connections(memory: CallersMemory, request: Request) -> object:
    """List the connections."""
    return {"connections": request.app.state.authenticator.grants.connections(), "local": memory.view.seen()}


@router.put("/connections/{number}", response_model=Connection, dependencies=OWNER_ONLY)
def change_access(memory: CallersMemory, number: Number, body: Access, request: Request) -> object:
    """Change a connection's access."""
    permissions = Permissions.checked(memory, body.spaces, read_only=body.read_only)
    return request.app.state.authenticator.grants.set_access(number, permissions)


def _within(memory: Memory, folder: str | None) -> Memory:
    return memory.as_client(memory.view.client, spaces=folder or None)
