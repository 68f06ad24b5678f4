"""Answering a stdio client's first questions while fastmcp is still being imported.

Codex waits about a second for a server's tools, and the import takes longer. These questions have fixed answers and
leave no state, so fastmcp need not see them. Nor should it: after `server/discover` it refuses `initialize`, which is
what a client sends next if it has given up waiting.
"""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from memfabric.memory import Memory
from memfabric.tools import definitions
from memfabric.topics.phrasing import prompt

_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_UNSUPPORTED_VERSION = -32022
_Json = dict[str, Any]


def answer_on_stdio(memory: Memory) -> None:
    """Answer a client's first messages before fastmcp is loaded.

    From the first message that has no fixed answer, standard input reads as it would have.
    """
    reply = partial(_reply, memory, _results())
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    reading, writing = os.pipe()
    os.dup2(reading, 0)
    os.close(reading)
    threading.Thread(target=_relay, args=(reply, requests, replies, os.fdopen(writing, "wb")), daemon=True).start()


def _relay(reply_to: Callable[[bytes], _Json | None], requests: BinaryIO, replies: BinaryIO, server: BinaryIO) -> None:
    with suppress(OSError), server, replies:
        while reply := reply_to(line := requests.readline()):
            replies.write(f"{json.dumps({'jsonrpc': '2.0', **reply})}\n".encode())
            replies.flush()
        for message in chain([line], requests):
            server.write(message)
            server.flush()


def _reply(memory: Memory, results: dict[str, _Json], line: bytes) -> _Json | None:
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"id": int() | str() as id, "method": str(method), "params": {"_meta": dict(meta), **others}} if (
                method in results and isinstance(version := meta.get(f"{_META}protocolVersion"), str)
            ) and not any(others.values()):
                if version == _VERSION:
                    _note(memory, meta.get(f"{_META}clientInfo"))
                    return {"id": id, "result": results[method]}
                if method == "server/discover":
                    data = {"supported": [_VERSION], "requested": version}
                    error = {"code": _UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data}
                    return {"id": id, "error": error}
    return None


def _note(memory: Memory, client_info: object) -> None:
    match client_info:
        case {"name": str(name)}:
            memory.as_client(name).view.note_seen("stdio")


def _results() -> dict[str, _Json]:
    prompts = [{"name": name, "description": text, "arguments": []} for name, text in definitions.prompts().items()]
    results: dict[str, _Json] = {
        "server/discover": {
            "supportedVersions": [_VERSION],
            "capabilities": {"tools": {}, "prompts": {}},
            "instructions": prompt("instructions.md"),
        },
        "tools/list": {"tools": definitions.tools()},
        "prompts/list": {"prompts": prompts},
    }
    meta = {f"{_META}serverInfo": definitions.server_info()}
    common = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "_meta": meta}
    return {method: result | common for method, result in results.items()}
