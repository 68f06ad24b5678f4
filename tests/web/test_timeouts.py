import socket
import threading
import time
from contextlib import ExitStack

import pytest
import uvicorn

from memfabric.settings import Settings
from memfabric.web.app import build_app
from memfabric.web.server import ReadTimeoutProtocol

UPLOAD = (
    b"POST /api/v1/memories/pets HTTP/1.1\r\nHost: localhost\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setattr("memfabric.web.server.STALL_SECONDS", 0.5)
    app = build_app(Settings.from_env())
    server = uvicorn.Server(uvicorn.Config(app, http=ReadTimeoutProtocol, ws="none", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as connections:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield lambda: connections.enter_context(socket.create_connection(listener.getsockname(), timeout=30))
        server.should_exit = True
        thread.join()


def test_a_request_that_stalls_anywhere_is_timed_out_and_is_no_fault_of_the_server(connect, caplog):
    connections = {sent: connect() for sent in (b"", b"POST /mcp HTTP/1.1\r\nHo", UPLOAD % 5000 + b'{"content": "')}
    for sent, connection in connections.items():
        connection.sendall(sent)
    for connection in connections.values():
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")
    time.sleep(0.1)
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_slow_upload_and_a_pause_between_requests_are_not(connect):
    connection, body = connect(), b'{"content": "%s"}' % (b"Mia is a cat. " * 800)
    connection.sendall(UPLOAD % len(body))
    for start in range(0, len(body), 1100):
        connection.sendall(body[start : start + 1100])
        time.sleep(0.07)
    time.sleep(0.7)
    connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
    replies = connection.makefile("rb").read()
    assert replies.startswith(b"HTTP/1.1 201") and b"HTTP/1.1 200" in replies
