import pytest

from memfabric.settings.addresses import is_safe_redirect, redirect_matches


@pytest.mark.parametrize(
    "uri",
    [
        "data:text/html,x",
        "https://claude.ai@other.example/cb",
        "http://other.example\\@localhost/cb",
        "http://localhost.other.example/cb",
        "http://localhost:99999/cb",
        "https://clаude.ai/cb",
        "https://app.example/cb\r\nSet-Cookie: a=b",
        "https://[broken/cb",
        "https:///cb",
        "https://app.example/" + "x" * 2000,
    ],
)
def test_a_redirect_that_could_mislead_is_unsafe(uri):
    assert not is_safe_redirect(uri)


@pytest.mark.parametrize(
    ("asked", "registered", "matches"),
    [
        ("http://localhost:5000/cb", "http://localhost/cb", True),
        ("http://[::1]:5000/cb", "http://[::1]:4000/cb", True),
        ("http://localhost:5000/other", "http://localhost/cb", False),
        ("http://localhost:5000/cb?next=x", "http://localhost/cb", False),
        ("http://127.0.0.1:5000/cb", "http://localhost/cb", False),
        ("http://localhost:5000/cb", "https://app.example/cb", False),
        ("https://app.example/CB", "https://app.example/cb", False),
        ("https://App.example:443/cb", "https://app.example/cb", True),
        ("https://app.example:444/cb", "https://app.example/cb", False),
    ],
)
def test_only_a_loopback_redirects_port_may_differ(asked, registered, matches):
    assert redirect_matches(asked, registered) is matches
