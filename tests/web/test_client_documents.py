import socket

import pytest

from tests.connector import CALLBACK, Connector

URL = "https://app.example/client.json"
DOCUMENT = {"client_id": URL, "client_name": "App", "redirect_uris": [CALLBACK]}


def test_the_page_shows_who_published_the_document(http, documents):
    documents[URL] = DOCUMENT
    assert "<dd>app.example</dd>" in Connector(http, client_id=URL).authorize().text


@pytest.mark.parametrize(
    "document",
    [
        ["not an object"],
        DOCUMENT | {"client_id": "https://other.example/client.json"},
        DOCUMENT | {"redirect_uris": []},
        DOCUMENT | {"redirect_uris": ["https://claude.ai/*"]},
        DOCUMENT | {"token_endpoint_auth_method": "client_secret_post"},
    ],
)
def test_a_document_that_does_not_vouch_for_the_request_is_refused(http, documents, document):
    documents[URL] = document
    assert Connector(http, client_id=URL).authorize().status_code == 400


def test_an_approved_client_outlasts_its_documents_outage(http, documents):
    connector = Connector(http, client_id=URL)
    documents[URL] = DOCUMENT
    tokens = connector.connect()
    documents.clear()
    assert connector.is_admitted(connector.refresh(tokens).json())
    assert connector.is_admitted(connector.connect())


def test_a_redirect_that_the_document_has_dropped_stops_working(http, documents):
    connector = Connector(http, client_id=URL)
    documents[URL] = DOCUMENT
    connector.connect()
    documents[URL] = DOCUMENT | {"redirect_uris": ["https://app.example/cb"]}
    assert connector.authorize().status_code == 400


@pytest.mark.parametrize("origin", ["https://127.0.0.1", "https://localhost", "http://127.0.0.1"])
def test_no_document_is_fetched_from_a_private_address(http, origin):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client_id = f"{origin}:{listener.getsockname()[1]}/client.json"
        assert Connector(http, client_id=client_id).authorize().status_code == 400
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_strangers_cannot_make_the_server_fetch_without_end_or_keep_out_an_approved_client(http, documents):
    documents[URL] = DOCUMENT
    approved, stranger = Connector(http, client_id=URL), Connector(http, client_id=f"{URL}5")
    approved.connect()
    assert 429 in (stranger.authorize().status_code for _ in range(500))
    assert approved.is_admitted(approved.connect())


@pytest.mark.parametrize(
    ("client_id", "callback"),
    [
        ("https://claude.ai/oauth/mcp-oauth-client-metadata", CALLBACK),
        ("https://claude.ai/oauth/mcp-oauth-client-metadata", "https://claude.com/api/mcp/auth_callback"),
        ("https://claude.ai/oauth/claude-code-client-metadata", "http://localhost:4711/callback"),
        ("https://chatgpt.com/oauth/client.json", "https://chatgpt.com/connector_platform_oauth_redirect"),
        ("https://chatgpt.com/oauth/codex/client.json", "http://127.0.0.1:4711/callback"),
    ],
)
def test_a_vendor_that_refuses_the_fetch_signs_in_all_the_same_but_only_to_its_own_redirects(
    http, documents, caplog, client_id, callback
):
    assert Connector(http, client_id=client_id, callback="https://app.example/cb").authorize().status_code == 400
    connector = Connector(http, client_id=client_id, callback=callback)
    assert connector.is_admitted(connector.connect())
    assert "HTTP 404" in caplog.text


def test_the_cause_of_a_failed_fetch_is_in_the_log_and_not_on_the_page(http, documents, caplog):
    assert "404" not in Connector(http, client_id=URL).authorize().text
    assert "app.example" in caplog.text and "HTTP 404" in caplog.text
