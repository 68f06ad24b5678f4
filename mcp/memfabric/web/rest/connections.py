"""Who may use the memory, and which part of it."""

import datetime

from fastapi import Request
from pydantic import Field

from memfabric.auth.records import Permissions
from memfabric.web.rest.models import RequestModel, ResponseModel
from memfabric.web.rest.routing import OWNER_ONLY, CallersMemory, Number, new_router

router = new_router()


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


@router.get("/connections", response_model=Connections, dependencies=OWNER_ONLY)
def list_connections(memory: CallersMemory, request: Request) -> object:
    """List the connections."""
    return {"connections": request.app.state.authenticator.grants.connections(), "local": memory.view.seen()}


@router.put("/connections/{number}", response_model=Connection, dependencies=OWNER_ONLY)
def change_access(memory: CallersMemory, number: Number, body: Access, request: Request) -> object:
    """Change a connection's access."""
    permissions = Permissions.checked(memory, body.spaces, read_only=body.read_only)
    return request.app.state.authenticator.grants.set_access(number, permissions)
