"""Each route of the API, as a call to `Memory`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from memfabric.errors import NotFound, Stale
from memfabric.memory import Memory
from memfabric.results.files import File
from memfabric.web.refusals import API, NeedsVersion
from memfabric.web.rest import shapes


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    answer: Callable[[Memory, Request, Any], Response]
    summary: str
    gives: type[shapes.Answer]
    takes: type[shapes.Asked] = shapes.Asked  # From the body if it has one, or else from the query.
    statuses: tuple[int, ...] = (200,)

    @property
    def has_body(self) -> bool:
        return "content" in self.takes.model_fields


def list_memories(memory: Memory, request: Request, asked: shapes.Listing) -> Response:
    overview = memory.overview()
    total = overview.archived if asked.archive else overview.topics
    return _reply(shapes.Files, {"memories": memory.list(**dict(asked)), "total": total, "problems": overview.problems})


def read_memory(memory: Memory, request: Request, asked: shapes.Asked) -> Response:
    file = memory.read(request.path_params["name"])
    extras = {"content": file.text, "description": file.header.description, "pinned": file.header.pinned}
    return _reply(shapes.File, vars(file) | extras)


def remember(memory: Memory, request: Request, asked: shapes.NewEntry) -> Response:
    result = memory.remember(request.path_params["name"], **dict(asked))
    response = _reply(shapes.Remembered, result)
    if result.added:
        response.status_code = 201
        response.headers["Location"] = f"{API}/memories/{quote(result.name)}"
    return response


def replace_memory(memory: Memory, request: Request, asked: shapes.NewText) -> Response:
    file = _matching(memory, request)
    if "if-match" not in request.headers:
        raise NeedsVersion("GET the file first, and send its ETag as If-Match, so that no edit is overwritten.")
    return _reply(shapes.Written, memory.save(file.name, asked.content, file.version))


def delete_memory(memory: Memory, request: Request, asked: shapes.Asked) -> Response:
    file = _matching(memory, request)
    change = memory.delete(file.name, version=file.version)
    return _reply(shapes.Deleted, {"name": file.name, "change": change})


def search(memory: Memory, request: Request, asked: shapes.Search) -> Response:
    found = memory.search(asked.q, **asked.model_dump(exclude={"q"}))
    results = [{"name": hit.name, **dict(shapes.Entry.model_validate(hit.entry))} for hit in found.hits]
    return _reply(shapes.Results, {"results": results, "total": found.total})


def list_changes(memory: Memory, request: Request, asked: shapes.Timeline) -> Response:
    return _reply(shapes.Changes, {"changes": memory.changes(**dict(asked))})


def undo(memory: Memory, request: Request, asked: shapes.Asked) -> Response:
    number = request.path_params["number"]
    if not (number.isdecimal() and len(number) < 20):
        raise NotFound(f"A change goes by its number. GET {API}/changes lists them.")
    return _reply(shapes.Undone, memory.undo(int(number)))


def _matching(memory: Memory, request: Request) -> File:
    """The file, if If-Match allows. A proxy that compresses makes an ETag weak, and some people drop its quotes."""
    file = memory.read(request.path_params["name"], links=False, exact=True)
    tags = {tag.strip().removeprefix("W/").strip('"') for tag in request.headers.get("if-match", "*").split(",")}
    if tags.isdisjoint({"*", file.version}):
        raise Stale(f"{file.name} has changed since that ETag. GET it again, and redo the edit on that.")
    return file


def _reply(shape: type[shapes.Answer], result: object) -> Response:
    answer = shape.model_validate(result)
    headers = {"ETag": f'"{answer.version}"'} if isinstance(answer, shapes.File | shapes.Written) else None
    return Response(answer.model_dump_json(), headers=headers, media_type="application/json")


_FILE = "/memories/{name:path}"

CALLS = (
    Call("GET", "/memories", list_memories, "List the topics or the archive", shapes.Files, shapes.Listing),
    Call("GET", _FILE, read_memory, "Read a file", shapes.File),
    Call(
        "POST",
        _FILE,
        remember,
        "Append an entry",
        shapes.Remembered,
        shapes.NewEntry,
        statuses=(200, 201),
    ),
    Call("PUT", _FILE, replace_memory, "Replace a file", shapes.Written, shapes.NewText),
    Call("DELETE", _FILE, delete_memory, "Delete a file, which history keeps", shapes.Deleted),
    Call("GET", "/search", search, "Find entries, the best first", shapes.Results, shapes.Search),
    Call("GET", "/changes", list_changes, "List changes, the newest first", shapes.Changes, shapes.Timeline),
    Call("POST", "/changes/{number}/undo", undo, "Take a change back", shapes.Undone),
)
