import io
import json
import shutil
import socket
import zipfile
from types import SimpleNamespace
from urllib.parse import quote

import httpx2
import pytest
from bs4 import BeautifulSoup

from tests.serving import serving
from tests.web.console.owner import Owner
from tests.web.console.traces import traces_of


def zipped(**notes):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in notes.items():
            archive.writestr(f"{name}.md", text)
        archive.writestr("<b>photo.png", "Zanzibar")
    return data.getvalue()


def form_token(owner):
    return owner.open("/import").page.select_one("#upload")["data-form-token"]


def upload(owner, data, name="notes.zip", query=""):
    headers = {"X-Form-Token": form_token(owner), "X-File-Name": quote(name)}
    lines = owner.http.post(f"/import/file{query}", content=data, headers=headers).raise_for_status().text
    owner.page = BeautifulSoup(f"<main>{json.loads(lines.splitlines()[-1])['html']}</main>", "html.parser")
    return [each.text for each in owner.page.select("dt + dd")]


def test_a_dry_run_counts_what_the_import_then_adds_once(owner, memory):
    notes = zipped(garden="Tomatoes.\n\nBeans.", bees="Two hives.")
    assert upload(owner, notes, query="?dry_run=1") == ["3", "2", "0", "1"] and not memory.list()
    assert upload(owner, notes) == ["3", "2", "0", "1"] and "<b>photo.png" in owner.text
    assert [file.name for file in memory.list()] == ["bees", "garden"]
    assert upload(owner, notes)[0] == "0" and "Nothing new" in owner.text
    assert not traces_of("zanzibar", memory.data_dir)


def test_an_upload_goes_into_a_folder_and_a_paste_is_a_list(owner, memory):
    assert owner.open("/import").page.select_one("#upload [name=into]")
    upload(owner, zipped(**{"Clients/Oakline": "Pays early."}), query="?into=Work&list=&dry_run=")
    upload(owner, b"Has a cat\nlikes rye\nbakes", "paste.md", "?into=&list=1")
    assert [(file.name, file.entries) for file in memory.list()] == [
        ("imported-memories", 3),
        ("work/clients/oakline", 1),
    ]
    upload(owner, zipped(garden="Beans."), query="?into=../out")
    assert "leads outside" in owner.page.select_one("[role=alert]").text


def test_the_whole_import_is_undone_from_the_timeline(owner, memory):
    upload(owner, zipped(**{f"note-{number}": f"Fact {number}." for number in range(600)}))
    assert len(memory.changes(limit=None)) > 25
    assert len(owner.open("/history").page.select(".events li")) == 1 and "Older" not in owner.text
    assert "from 600 files" in owner.follow("Undo…").press("Undo the whole import").text
    assert not memory.list()


def test_a_file_keeps_its_name_in_any_script(owner, memory):
    upload(owner, "京都".encode(), name="旅行.md")
    assert "京都" in memory.read("旅行").text


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [(b"\0\1", "a.exe", "unknown format"), (b"PK\3\4 cut off", "a.zip", "damaged"), (b"", "a.txt", "empty")],
)
def test_a_useless_file_is_refused_by_cause(owner, data, name, cause):
    upload(owner, data, name)
    assert cause in owner.page.select_one("[role=alert]").text


def test_an_upload_may_pass_the_limit_of_other_requests(owner):
    with zipfile.ZipFile(data := io.BytesIO(zipped(garden="Beans.")), "a") as archive:
        archive.writestr("film.mov", bytes(6 << 20))
    assert upload(owner, data.getvalue()) == ["1", "1", "0", "2"]


def test_size_and_free_space_are_checked_before_anything_is_sent(owner, monkeypatch):
    headers = {"X-Form-Token": form_token(owner)}
    assert owner.http.get("/import/room?size=1000").status_code == 204
    assert "1 GB at most" in owner.http.get(f"/import/room?size={2**30 + 1}").text
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1 << 20))
    for response in (
        owner.http.get("/import/room?size=1000"),
        owner.http.post("/import/file", content=b"x", headers=headers),
    ):
        assert response.status_code == 503 and "1 MB is free" in response.text


def test_a_kill_during_an_upload_leaves_none_of_it(tmp_path):
    part = b"Zanzibar " * 4_000_000  # More than the sockets hold, so the server has written most of it.
    with (
        serving(tmp_path / "data", env={"TMPDIR": str(tmp_path)}) as server,
        httpx2.Client(base_url=server.url) as http,
    ):
        token, ((name, cookie),) = form_token(Owner(http)), http.cookies.items()
        head = f"POST /import/file HTTP/1.1\r\nHost: localhost\r\nCookie: {name}={cookie}\r\nX-Form-Token: {token}\r\n"
        with socket.create_connection(("127.0.0.1", server.port)) as sender:
            sender.sendall(f"{head}Content-Length: {2 * len(part)}\r\n\r\n".encode() + part)
            sender.setblocking(False)
            with pytest.raises(BlockingIOError):  # No refusal has come.
                sender.recv(1)
            server.kill()
    assert not traces_of("zanzibar", tmp_path)
