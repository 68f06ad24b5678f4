"""Who may use the memory, and which part of it."""

import datetime

from pydantic import Field

from memfabric.store.spaces import Spaces
from memfabric.web.rest.call import Answer, Asked, Call, Context


class Access(Asked):
    spaces: list[str] = Field(examples=[["northwind", "shared:read"]])
    read_only: bool = Field(strict=True)


class Connection(Answer):
    id: int
    name: str
    read_only: bool
    spaces: list[str]
    created: datetime.datetime
    last_used: datetime.datetime | None


class LocalClient(Answer):
    client: str
    via: str
    spaces: list[str]
    at: datetime.datetime


class Connections(Answer):
    connections: list[Connection]
    local: list[LocalClient] = Field(description="Clients with no token of their own, and when each was last seen.")


def list_connections(context: Context, asked: Asked) -> object:
    return {"connections": context.grants.connections(), "local": context.memory.seen()}


def change_access(context: Context, asked: Access) -> object:
    context.memory.as_client(context.caller.name, spaces=asked.spaces)  # Refuses a folder that is not there.
    return context.grants.set_access(context.number, read_only=asked.read_only, spaces=Spaces.parse(asked.spaces))


CALLS = (
    Call("GET", "/connections", list_connections, "List the connections", Connections, owner_only=True),
    Call("PUT", "/connections/{number}", change_access, "Change one's access", Connection, Access, owner_only=True),
)
