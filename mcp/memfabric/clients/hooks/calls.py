"""What a hook asks of a memory, and how that travels to a hosted one."""

import json
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Literal

from memfabric.clients.places import Hosted
from memfabric.errors import MemFabricError
from memfabric.settings.repositories import Repository

# A server ignores the fields that it does not know. So a new field that limits what is shown needs a new route,
# which an older server answers with 404.
ROUTE = "/hook/v2"
MOST_FILES = 8  # Each edited file takes a search.

_TIMEOUT_SECONDS = 2
_LONGEST_REPLY = 100_000
_USER_AGENT = "memfabric-hook"


@dataclass(frozen=True)
class Message:
    speaker: Literal["User", "Assistant"]
    text: str
    at: str = ""  # An ISO timestamp.


@dataclass(frozen=True)
class Call:
    event: Literal["start", "prompt", "edit", "archive"]
    repositories: tuple[Repository, ...] = ()  # The project's repository, then any submodules that the agent is in.
    client: str = "claude-code"
    spaces: tuple[str, ...] = ()  # The spaces that setup gave the client. They narrow what its token was granted.
    binding: tuple[str, ...] = ()  # The spaces that the working directory is bound to. They narrow it further.
    chat: str = ""  # A short hash of the session's id.
    continues: bool = False  # Whether a start is that of a compacted or resumed session.
    prompt: str = ""
    files: tuple[str, ...] = ()  # The paths of the edited files within the project.
    turns: tuple[Message, ...] = ()
    branch: str = ""
    todos: tuple[str, ...] | None = None  # The open to-dos, if they have changed.
    last_active: str = ""  # An ISO timestamp, if the turns are sent late.


class NoAnswer(MemFabricError):
    code = "no_answer"


def ask_hosted(hosted: Hosted, call: Call) -> str:
    """Return the server's text for the model. No redirect is followed, as it could carry the token elsewhere."""
    check = f"Check it with: memfabric doctor {hosted.url}"
    try:
        status, body = _post(hosted, json.dumps(asdict(call), ensure_ascii=False).encode(errors="replace"))
    except OSError as error:
        raise NoAnswer(f"No answer from {hosted.url} ({error}). {check}") from error
    if status != 200:
        remedy = {
            400: "It may not have a folder that the client's spaces name.",
            401: "Set MEMFABRIC_TOKEN to a token that it accepts, and run setup again with --url.",
            403: "Check that the token is not read-only, as archiving conversations writes.",
            404: "It runs another release than this machine. Upgrade the older of the two.",
        }
        raise NoAnswer(f"{hosted.url} answered {status}. {remedy.get(status, check)}")
    try:
        context = json.loads(body)["context"]
    except (LookupError, TypeError, ValueError):
        context = None
    if not isinstance(context, str):
        raise NoAnswer(f"{hosted.url} did not answer as MemFabric does. {check}")
    return context


def _post(hosted: Hosted, body: bytes) -> tuple[int, bytes]:
    """Return the reply's status and body. The shared client is slow to import, so only a proxy makes it worth it."""
    # A hook that asks a local memory has no time for these.
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    from memfabric import network

    url = network.checked_address(hosted.url, called="The saved address")
    if network.proxy_for(url):
        with network.Connection(url, hosted.token, user_agent=_USER_AGENT) as server:
            reply = server.request("POST", ROUTE, body, timeout=_TIMEOUT_SECONDS, limit=_LONGEST_REPLY, retry=False)
        return reply.status, reply.body

    headers = {"Content-Type": "application/json", "User-Agent": _USER_AGENT}
    if token := network.checked_token(hosted.token):
        headers["Authorization"] = f"Bearer {token}"
    scheme, _, host = url.partition("://")
    if scheme == "https":
        connection: HTTPConnection = HTTPSConnection(host, timeout=_TIMEOUT_SECONDS, context=network.ssl_context())
    else:
        connection = HTTPConnection(host, timeout=_TIMEOUT_SECONDS)
    with closing(connection):
        try:
            connection.request("POST", ROUTE, body, headers)
            with connection.getresponse() as response:
                return response.status, response.read(_LONGEST_REPLY)
        except HTTPException as error:
            raise OSError("the reply is not HTTP") from error
