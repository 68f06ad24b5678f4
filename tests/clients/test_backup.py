import io
import os
import threading
import tracemalloc
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memfabric import Invalid, Memory
from memfabric.clients.download import fetch_backup, save_backup
from tests.serving import SECRET, run, serving


@pytest.fixture
def data_dir(tmp_path):
    (tmp_path / "data/memory").mkdir(parents=True)
    (tmp_path / "data/memory/pets.md").write_bytes(b"The cat is Miso.\r\n")
    return tmp_path / "data"


def pets_in(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("memory/pets.md")


def test_a_local_export_goes_to_a_dated_file(data_dir, tmp_path):
    assert "Saved 1 memory file " in run(data_dir, "export", cwd=tmp_path).stdout
    [saved] = tmp_path.glob("memfabric-20??-??-??.zip")
    assert pets_in(saved) == b"The cat is Miso.\r\n"


def test_a_download_needs_a_token_and_shows_in_the_servers_status(data_dir, tmp_path):
    target, elsewhere = tmp_path / "backup.zip", tmp_path / "elsewhere"
    with serving(data_dir, token=SECRET) as server:
        refused = run(elsewhere, "export", target, "--url", server.url)
        assert refused.returncode == 1 and "MEMFABRIC_TOKEN" in refused.stderr and not target.exists()
        assert last_download(data_dir) is None
        assert run(elsewhere, "export", target, "--url", f"{server.url}/mcp", token=SECRET).returncode == 0
    assert pets_in(target) == b"The cat is Miso.\r\n"
    assert last_download(data_dir) and not elsewhere.exists()


def test_an_incomplete_backup_fails_and_is_kept_beside_the_last_whole_one(data_dir, tmp_path):
    (data_dir / "memory/gone.md").symlink_to(tmp_path / "nowhere")
    (target := tmp_path / "backup.zip").write_bytes(b"yesterday")
    result = run(data_dir, "export", target)
    assert result.returncode == 1 and "could not be read" in result.stderr
    assert pets_in(tmp_path / "backup.incomplete.zip") and target.read_bytes() == b"yesterday"
    assert last_download(data_dir) is None


def last_download(data_dir):
    with Memory(data_dir) as memory:
        return memory.status().last_download


def a_zip(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, "Some rules.")
    return buffer.getvalue()


WHOLE = a_zip("system/rules.md")
BAD_REPLIES = {
    "an error": (500, b"", 0),
    "a sign-in page": (200, b"<html>", 6),
    "cut off": (200, WHOLE[:50], len(WHOLE)),
    "altered": (200, WHOLE.replace(b"Some", b"Same"), len(WHOLE)),
    "another zip": (200, a_zip("system/other.md"), len(WHOLE)),
}


@pytest.mark.parametrize("reply", BAD_REPLIES)
def test_a_bad_download_fails_and_leaves_the_last_backup(tmp_path, reply):
    status, body, length = BAD_REPLIES[reply]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    (target := tmp_path / "backup.zip").write_bytes(b"yesterday")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        result = run(tmp_path / "data", "export", target, "--url", f"http://127.0.0.1:{server.server_port}")
    assert result.returncode == 1 and result.stderr.startswith("memfabric: ")
    assert list(tmp_path.iterdir()) == [target] and target.read_bytes() == b"yesterday"


def test_the_token_does_not_leave_the_machine_over_plain_http(monkeypatch):
    monkeypatch.setattr("httpx2.Client.send", lambda *_, **__: pytest.fail("The request was sent."))
    with pytest.raises(Invalid, match="https://"):
        fetch_backup("http://memory.example.com", SECRET, io.BytesIO())


def test_a_folder_that_is_not_there_yet_is_made_so_that_backups_pile_up(data_dir, tmp_path):
    assert run(data_dir, "export", tmp_path / "backups" / "memory").returncode == 0
    [saved] = tmp_path.glob("backups/memory/memfabric-20??-??-??.zip")
    assert pets_in(saved)


def test_a_file_that_is_no_zip_is_not_replaced(data_dir):
    pets = data_dir / "memory" / "pets.md"
    result = run(data_dir, "export", pets)
    assert result.returncode == 1 and "is not a zip" in result.stderr
    assert pets.read_bytes() == b"The cat is Miso.\r\n"


def test_a_backup_is_never_held_in_memory(data_dir, tmp_path):
    (data_dir / "memory/film.mov").write_bytes(os.urandom(size := 8 * 1024**2))
    with Memory(data_dir) as memory:
        memory.export(io.BytesIO())  # This loads the modules.
        tracemalloc.start()
        try:
            assert save_backup(memory.export, tmp_path / "backup.zip") == 2
            assert tracemalloc.get_traced_memory()[1] < size
        finally:
            tracemalloc.stop()
