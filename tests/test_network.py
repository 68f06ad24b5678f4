"""The client for one's own server, against servers and proxies on loopback."""

import json
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from memfabric import network
from memfabric.errors import Invalid
from memfabric.network import Connection, Unreachable

HOST = "memory.test"  # It is never looked up: the proxies below send every name to the test's own server.


@pytest.fixture(autouse=True)
def no_proxy_and_no_pauses(monkeypatch):
    for name in (*network.VARIABLES, "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(network, "RETRY_PAUSES", (0, 0))


@contextmanager
def running(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        status, body, headers = self.server.replies.pop(0) if self.server.replies else (200, b"fine", {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def scripted(*replies, pem=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
    server.replies, server.tokens = list(replies), []
    server.url = f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}"
    if pem:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    return running(server)


class Proxy(socketserver.BaseRequestHandler):
    """It speaks SOCKS 5 and HTTP's CONNECT."""

    def handle(self):
        client = self.request
        if client.recv(4096).startswith(b"\x05"):
            client.sendall(b"\x05\x00")
            client.recv(4096)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        else:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self.server.target) as target:
            while data := (ready := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if ready is client else client).sendall(data)


def proxy_to(server):
    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy)
    proxy.target, proxy.daemon_threads = server.server_address, True
    return running(proxy)


@pytest.fixture
def pem(tmp_path):
    """A certificate that signs itself, with its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False).sign(
        key, hashes.SHA256()
    )
    encoding = serialization.Encoding.PEM
    private = key.private_bytes(encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "server.pem").write_bytes(certificate.public_bytes(encoding) + private)
    return tmp_path / "server.pem"


def get(url, **options):
    with Connection(url, " the-token\n") as connection:
        return connection.request("GET", "/health", **options)


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("ALL_PROXY", "socks5://"), ("all_proxy", "socks://"), ("HTTPS_PROXY", "socks5h://"), ("https_proxy", "")],
)
def test_a_server_is_reached_through_a_proxy(monkeypatch, pem, variable, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with scripted(pem=pem) as server, proxy_to(server) as proxy:
        monkeypatch.setenv(variable, f"{scheme}127.0.0.1:{proxy.server_address[1]}")

        assert get(f"https://{HOST}").body == b"fine"

    assert server.tokens == ["Bearer the-token"]


def test_a_proxy_of_another_kind_than_named_is_a_message(monkeypatch):
    class NotSocks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(4096)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with running(socketserver.TCPServer(("127.0.0.1", 0), NotSocks)) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")

        with pytest.raises(Unreachable, match=r"the proxy at 127\.0\.0\.1"):
            get(f"https://{HOST}")


def test_this_machine_and_the_hosts_in_no_proxy_are_reached_directly(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", HOST)
    with scripted() as server:
        assert get(server.url).status == 200
    assert network.proxy_for(f"https://{HOST}") is None


@pytest.mark.parametrize("proxy", ["socks4://ann:hunter2@127.0.0.1:1", "http://ann:hunter2@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)

    with pytest.raises(Invalid, match="HTTPS_PROXY") as refusal:
        Connection(f"https://{HOST}")

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("variable", "name"), [("SSL_CERT_FILE", "gone.pem"), ("SSL_CERT_FILE", "empty.pem"), ("SSL_CERT_DIR", "gone")]
)
def test_certificates_that_are_not_there_are_a_message_and_plain_http_needs_none(monkeypatch, tmp_path, variable, name):
    (tmp_path / "empty.pem").touch()
    monkeypatch.setenv(variable, str(tmp_path / name))

    with pytest.raises(Invalid, match=f"{variable} names .*{name}"):
        Connection(f"https://{HOST}")
    with scripted() as server:
        assert get(server.url).status == 200


def test_a_server_that_the_system_does_not_trust_gets_no_token(pem):
    with scripted(pem=pem) as server, pytest.raises(Unreachable, match="SSL_CERT_FILE"):
        get(server.url)

    assert not server.tokens


@pytest.mark.parametrize("first", [(502, b"Bad Gateway", {}), (503, b"", {}), (429, b"", {"Retry-After": "0"})])
def test_a_host_that_is_waking_or_asks_for_a_pause_is_tried_again(first):
    with scripted(first, first) as server:
        assert get(server.url).body == b"fine"


@pytest.mark.parametrize(("retry", "requests"), [(True, 3), (False, 1)])
def test_a_host_that_does_not_wake_is_not_blamed_on_the_address(retry, requests):
    with scripted(*[(502, b"", {})] * 9) as server, pytest.raises(Unreachable, match="its host is up"):
        get(server.url, retry=retry)

    assert len(server.tokens) == requests


def test_the_servers_own_refusal_is_returned_at_once_and_fit_to_print():
    with scripted((503, json.dumps({"error": {"message": "Disk\x1bfull"}}).encode(), {})) as server:
        reply = get(server.url)

    assert (reply.status, reply.error) == (503, "Disk full")


def test_a_redirect_is_not_followed_and_a_long_reply_is_cut_off():
    with scripted((307, b"", {"Location": "/elsewhere"}), (200, bytes(2000), {})) as server:
        with pytest.raises(Unreachable, match="redirects"):
            get(server.url)
        with pytest.raises(Unreachable, match="too long"):
            get(server.url, limit=1000)

    assert len(server.tokens) == 2


@pytest.mark.parametrize(("url", "token"), [(f"http://{HOST}", "token"), (f"https://{HOST}", "to\nken")])
def test_a_token_is_refused_over_plain_http_or_with_a_line_break(url, token):
    with pytest.raises(Invalid):
        Connection(url, token)
