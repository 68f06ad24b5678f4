"""Servers as processes, and clients thin enough to add next to nothing to a call's time."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

MEMFABRIC = str(Path(sys.executable).with_name("memfabric"))
NOOP = (sys.executable, str(Path(__file__).with_name("noop.py")))
_PROTOCOL = "2025-06-18"
_TIMEOUT_SECONDS = 300


class Client:
    def call(self, tool: str, arguments: Mapping[str, object]) -> str:
        answer = self._request("tools/call", {"name": tool, "arguments": arguments})
        if "error" in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{tool} failed: {answer}")
        return str(answer["result"]["content"][0]["text"])

    def _request(self, method: str, params: object) -> Any:
        return json.loads(self._exchange(_message(id=1, method=method, params=params)))

    def _exchange(self, message: bytes) -> bytes:
        raise NotImplementedError


class HttpClient(Client):
    def __init__(self, port: int, token: str | None) -> None:
        self._credentials = {"Authorization": f"Bearer {token}"} if token else {}
        self._connection = HTTPConnection("127.0.0.1", port, timeout=_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, message: bytes) -> bytes:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": _PROTOCOL,
        }
        self._connection.request("POST", "/mcp", message, headers | self._credentials)
        return self._connection.getresponse().read()


class StdioClient(Client):
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        introduction = {"name": "benchmark", "version": "1"}
        self._request("initialize", {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": introduction})
        self._input.write(_message(method="notifications/initialized"))

    def _exchange(self, message: bytes) -> bytes:
        self._input.write(message)
        self._input.flush()
        while b'"id"' not in (line := self._output.readline()):  # A notification is no answer.
            if not line:
                raise RuntimeError("The server has stopped.")
        return line


@dataclass(frozen=True)
class HttpServer:
    port: int
    pid: int
    started: float

    def client(self, token: str | None = None) -> "closing[HttpClient]":
        return closing(HttpClient(self.port, token))

    def megabytes(self) -> float:
        """Resident memory."""
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


def variables(data_dir: Path) -> dict[str, str]:
    return {"MEMFABRIC_DATA_DIR": str(data_dir), "MEMFABRIC_RATE_LIMIT": "0"}


@contextmanager
def over_http(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[HttpServer]:
    """Run a command whose last argument is to be a port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    with running([*command, str(port)], env) as process:
        while not listens(port):
            if process.poll() is not None:
                raise RuntimeError(f"{' '.join(command)} did not start.")
            time.sleep(0.01)
        yield HttpServer(port, process.pid, started)


@contextmanager
def over_stdio(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[StdioClient]:
    with running(command, env) as process:
        yield StdioClient(process)


@contextmanager
def running(command: Sequence[str], env: Mapping[str, str] | None) -> "Iterator[subprocess.Popen[bytes]]":
    # No setting of the user's may lead a server to their real memory.
    ours = ("MEMFABRIC_", "RAILWAY_", "FASTMCP_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, env={**inherited, **(env or {})}, stdin=pipe, stdout=pipe, stderr=nowhere
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _message(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"
