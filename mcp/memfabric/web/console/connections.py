"""The ways into this memory: what each may see and change, and how to end one."""

from starlette.responses import Response

from memfabric.auth.records import Connection
from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.store.spaces import Spaces
from memfabric.topics.replies import folders
from memfabric.web import access_form
from memfabric.web.console import cuts
from memfabric.web.console.page_request import Visit, go
from memfabric.web.console.rendering.urls import url


def connections(visit: Visit, refusal: MemFabricError | None = None) -> Response:
    grants = visit.gate.grants
    return visit.show(
        "connections",
        refusal=refusal,
        connections=grants.connections(),
        local=visit.memory.seen(),
        problems=grants.database.problems(),
        granted=folders.granted,
        spaces_of=Spaces.parse,
        folders=access_form.offered(visit.memory),
    )


def make_token(visit: Visit) -> Response:
    name = visit.text("name").strip()
    try:
        spaces, read_only = access_form.chosen(visit.form, visit.memory)
        token = visit.gate.grants.create_token(name, read_only=read_only, spaces=spaces)
    except (Invalid, Conflict, NotFound) as refusal:
        return connections(visit, refusal)
    return visit.show("token", name=name, token=token, granted=folders.granted(spaces, read_only=read_only))


def revoke(visit: Visit) -> Response:
    ended = visit.gate.grants.revoke(visit.number("number"))
    return go(url("/connections", revoked=visit.number("number"), called=ended and ended.name))


def access(visit: Visit, refusal: MemFabricError | None = None) -> Response:
    connection = _connection(visit)
    return visit.show(
        "connection",
        refusal=refusal,
        connection=connection,
        granted=folders.granted(connection.grant, read_only=connection.read_only),
        folders=access_form.offered(visit.memory, connection.grant),
        given=visit.form or access_form.fields(connection.grant, read_only=connection.read_only),
    )


def change_access(visit: Visit) -> Response:
    connection = _connection(visit)
    try:
        spaces, read_only = access_form.chosen(visit.form, visit.memory)
    except (Invalid, NotFound) as refusal:
        return access(visit, refusal)
    visit.gate.grants.set_access(connection.id, read_only=read_only, spaces=spaces)
    return go(url("/connections", changed=connection.id))


def sees(visit: Visit) -> Response:
    """The listing of a connection, or of a client on this computer with the spaces that it last had."""
    if visit.text("number"):
        connection = _connection(visit)
        name, spaces, read_only = connection.name, connection.grant, connection.read_only
    else:
        name, spaces, read_only = visit.text("client"), Spaces.parse(visit.texts("space") or None), False
    page = cuts.first_page(visit.memory.as_client(name, spaces=spaces, read_only=read_only))
    return visit.show("sees", name=name, granted=folders.granted(spaces, read_only=read_only), page=page)


def _connection(visit: Visit) -> Connection:
    for each in visit.gate.grants.connections():
        if each.id == visit.number("number"):
            return each
    raise NotFound("There is no such connection. It may have been revoked.")
