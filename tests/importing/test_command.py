import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memfabric.cli.app import run
from tests.importing.samples import chatgpt_chat, names, pdf, texts, write

HTML = {"Content-Type": "text/html; charset=utf-8"}
REPLIES = {
    "/moved": (302, {"Location": "/terms.php"}, b""),
    "/terms.php": (200, HTML, "<title>Terms</title><p>The café opens at six.</p>".encode()),
    "/latin": (200, {"Content-Type": "text/plain; charset=iso-8859-1"}, b"- Likes caf\xe9s."),
    "/papers/2601.01234": (200, {"Content-Type": "application/pdf"}, pdf("On rye.")),
    "/report": (200, {"Content-Type": "application/pdf;charset=ISO-8859-1"}, pdf("On oats.")),
    "/private": (403, HTML, b"<p>Sign in</p>"),
    "/huge.zip": (200, {"Content-Length": str(2 * 1024**3)}, b""),
    "/cut.txt": (200, {"Content-Length": "100"}, b"Has a"),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = REPLIES[self.path]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_command_ends_with_counts_skips_and_a_way_back(memory, tmp_path, capsys):
    vault = str(write(tmp_path / "vault", {"a.md": "One.\n\nTwo.", "b.md": "", "c.png": b"1"}))
    assert run(["import", vault, "--dry-run"]) == 0
    assert "Would add 2 entries in 1 new topic." in capsys.readouterr().out
    assert run(["import", vault]) == 0
    said = capsys.readouterr().out
    assert "Added 2 entries in 1 new topic.\nSkipped 2:\n  b.md: It is empty.\n  c.png: Files of" in said
    assert run(["import", vault, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["entries_known"] == 2
    assert run(said.split()[-3:]) == 0
    assert names(memory) == []


def test_an_undo_that_leaves_something_says_what_and_fails(memory, upload, capsys):
    report = upload("memories.txt", "Has a cat.")
    memory.update("imported-memories", "dog", old_text="cat")
    assert run(["undo", "--import", report.id]) == 1
    assert "Not taken back: imported-memories. It was edited since." in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments",
    [
        ["undo"],
        ["undo", "1", "--import", "i1"],
        ["import", "no-such-file"],
        ["import", ""],
        ["import", "~$draft.docx"],
    ],
)
def test_wrong_arguments_get_a_message(arguments, capsys):
    assert run(arguments) == 1
    assert capsys.readouterr().err.startswith("memfabric: ")


@pytest.mark.parametrize(
    ("path", "name", "text"),
    [
        ("/moved", "archive/terms", "The café opens at six."),
        ("/latin", "imported-memories", "Likes cafés."),
        ("/papers/2601.01234", "archive/2601-01234", "On rye."),
        ("/report", "archive/report", "On oats."),
    ],
)
def test_a_url_is_fetched_and_read_by_its_type(memory, site, path, name, text):
    assert run(["import", site + path]) == 0
    assert texts(memory, name) == [text]


@pytest.mark.parametrize(("path", "cause"), [("/private", "403"), ("/huge.zip", "1 GB"), ("/cut.txt", "fetched")])
def test_a_failed_download_imports_nothing(memory, site, capsys, path, cause):
    assert run(["import", site + path]) == 1
    assert cause in capsys.readouterr().err
    assert memory.changes() == []


def test_the_command_takes_a_folder_and_a_list_and_offers_what_comes_next(memory, tmp_path, capsys):
    write(tmp_path, {"vault/People/Ines.md": "A baker.", "list.md": "Has a cat\nbakes"})
    write(tmp_path, {"chats.json": [chatgpt_chat("a", "Lisbon", "Hi")]})
    for source, *options, said in [
        ("vault", "--dry-run", "--into FOLDER"),
        ("vault", "--into", "old", "1 new topic, under old."),
        ("list.md", "--list", "2 entries"),
        ("chats.json", "Not digested yet: 1 chat."),
    ]:
        assert run(["import", str(tmp_path / source), *options]) == 0
        assert said in capsys.readouterr().out
    assert names(memory) == ["imported-memories", "old/people/ines"]
