"""Finding, connecting, importing and downloading."""

import json
import os
import subprocess

import httpx2
from playwright.sync_api import expect

from e2e.console.browsing import follow, press, sign_in
from e2e.test_hosted import SCREENS
from memfabric import Memory
from memfabric.topics import rules
from tests.released.data import unpack
from tests.serving import SECRET, serving
from tests.web.console.traces import traces_of


def test_searching_as_you_type_and_opening_a_hit_need_only_the_keyboard(page):
    page.wait_for_load_state()
    page.keyboard.type("/midw")
    expect(page.locator("mark")).to_have_text("midwife")
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator(":target")).to_contain_text("Sister Sarah is a midwife")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("midw")


def test_folders_are_browsed_and_searched_as_you_type(page, ai):
    ai.remember(f"{ai.create_folder('clients/birch')}/people", "Sarah signs the invoices.")
    page.goto("/topics")
    follow(page, "clients")
    follow(page, "birch")
    page.get_by_role("searchbox").fill("sarah")
    expect(page.locator(".hits")).to_have_count(1)
    expect(page.locator(".hits")).to_contain_text("invoices")


def test_a_folder_that_an_upgrade_held_back_is_let_in(new_page, tmp_path):
    with serving(unpack("7436492", tmp_path / "released")) as server:
        page = new_page(base_url=server.url)
        page.on("dialog", lambda question: question.accept())
        assert page.goto("/memory/private/diary").status == 404
        page.goto("/status")
        press(page, "Let in Private")
        expect(page.locator(".files")).to_contain_text("diary")


def test_a_replicas_status_tells_of_sync_and_leads_to_a_conflict(new_page, ai, server, tmp_path, screenshot):
    ai.remember("dose", "Takes 25 mcg.")
    with Memory(tmp_path / "laptop", client="Cursor") as laptop:
        laptop.sync.join(server.url, SECRET)
        ai.update("dose", "50", old_text="25")
        laptop.update("dose", "75", old_text="25")
    with serving(tmp_path / "laptop") as replica:
        page = new_page(base_url=replica.url)
        wait_for(page, "/memory/dose", "Conflict")
        page.goto("/status")
        expect(page.get_by_label("Sync")).to_contain_text(f"Syncs with {server.url}")
        screenshot(page, "sync-status")
        follow(page, "Choose what holds")
        screenshot(page, "sync-conflict")
        page.locator(".wording", has_text="75 mcg").get_by_role("button", name="Keep this one").click()
        expect(page.get_by_role("status")).to_contain_text("change")
        hub = new_page(base_url=server.url)
        sign_in(hub)
        wait_for(hub, "/memory/dose", "1 entry")
    assert [(entry.text, entry.conflict) for entry in ai.read("dose").entries] == [("Takes 75 mcg.", False)]


def wait_for(page, address, words):
    for _ in range(60):
        if words in page.goto(address).text():
            return
        page.wait_for_timeout(500)
    raise AssertionError(f"{address} never said {words!r}.")


def test_history_is_searched_by_words_and_client_and_goes_on_through_a_rename(page, ai):
    ai.as_client("Codex").remember("boat", "The hull is teak.")
    ai.remember("boat", "The mast is teak.")
    ai.reorganize([{"type": "rename", "old_filename": "boat", "new_filename": "yacht"}])
    page.goto("/memory/yacht")
    follow(page, "History")
    expect(page.locator(".events li")).to_have_count(3)
    page.get_by_label("Words").fill("teak")
    page.get_by_label("By", exact=True).select_option("Codex")
    press(page, "Filter")
    expect(page.locator(".events ins")).to_have_text(["The hull is teak."])


def test_the_first_pages_command_runs_as_pasted_and_the_page_says_who_connected(new_page, tmp_path):
    data_dir, home = tmp_path / "Ana's $data", tmp_path / "home"
    home.mkdir()
    with serving(data_dir) as server:
        page = new_page(base_url=server.url)
        page.goto("/")
        expect(page.get_by_role("status")).to_contain_text("No AI has connected")
        page.get_by_text("Cursor", exact=True).click()
        command = page.locator("[open] .copyable code").last.inner_text()
        subprocess.run(["sh", "-c", command], env={"HOME": str(home), "PATH": os.defpath}, check=True)
        entry = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["memfabric"]
        assert entry["env"]["MEMFABRIC_DATA_DIR"] == str(data_dir)

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "Cursor", "version": "1"}}
        messages = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([entry["command"], *entry["args"]], env=entry["env"], text=True, **pipes) as client:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=client.stdin, flush=True)
            expect(page.get_by_role("status")).to_contain_text("Cursor has connected", timeout=60_000)
        assert httpx2.get(f"{server.url}/connections").text.count("Last seen") == 1


def test_an_uploaded_secret_is_forgotten_and_purged_from_a_running_server(page, ai, server):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/import")
    note = {"name": "safe.md", "mimeType": "text/markdown", "buffer": b"It is blue.\n\nZanzibar opens it.\n"}
    page.locator("[type=file]").set_input_files(note)
    press(page, "Dry run")
    expect(page.get_by_role("heading", name="Dry run")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()

    page.goto("/?q=opens")
    page.get_by_text("Zanzibar").click()
    page.locator(":target").get_by_role("button", name="Forget").click()
    page.get_by_role("link", name="purge it").click()
    page.get_by_role("checkbox").check()
    assert traces_of("zanzibar", ai.data_dir)
    press(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("Erased")
    assert not traces_of("zanzibar", ai.data_dir)
    assert "zanzibar" not in " ".join([*addresses, server.log]).lower()
    assert "It is blue." in ai.read("safe").text


def test_a_pasted_list_is_imported_and_undone(page, ai):
    page.goto("/import")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("Choose a file")
    page.get_by_text("Or paste a list of memories").click()
    page.get_by_role("textbox").fill("Plays the bassoon.\nCollects stamps.")
    press(page, "Import")
    expect(page.locator("dt + dd").first).to_have_text("2")
    press(page, "Undo the whole import")
    expect(page.get_by_role("heading", name="Import undone")).to_be_visible()
    assert not ai.search("bassoon").total


def test_on_a_phone_behind_a_proxy_the_owner_signs_in_downloads_and_signs_out(hosted, new_page):
    page = new_page(base_url=hosted.url, viewport=SCREENS["phone"])
    sign_in(page)
    cookies = [(each["secure"], each["httpOnly"], each["sameSite"]) for each in page.context.cookies()]
    assert cookies == [(True, True, "Lax")] * 2  # The session, and the mark of a browser that knew the secret.
    press(page, "Menu")
    page.get_by_role("link", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the zip").click()
    assert download.value.path().read_bytes().startswith(b"PK")
    press(page, "Menu")
    press(page, "Sign out")
    expect(page.get_by_role("heading")).to_have_text("Sign in to your memory")


def test_a_pasted_list_and_a_chosen_file_are_both_imported(page, ai):
    page.goto("/import")
    page.get_by_text("Or paste a list of memories").click()
    page.get_by_label("A list of memories").fill("Keeps bees.")
    note = {"name": "kayak.md", "mimeType": "text/markdown", "buffer": b"# Kayak\n\nIt is yellow.\n"}
    page.locator("[type=file]").set_input_files(note)
    press(page, "Import")
    expect(page.get_by_role("heading", name="Imported")).to_have_count(2)
    assert ai.search("bees").total and ai.search("kayak").total


def test_a_confined_connection_is_given_the_owners_rules(page, ai):
    rules.add_rule(ai.view, "Answer in Dutch.")
    page.goto(f"/sees?client=agent&space={ai.create_folder('shop')}")
    expect(page.locator(".cuts")).to_contain_text("of your rules, which it is not given")
    press(page, "Give it these rules")
    expect(page.locator("pre")).to_contain_text("Answer in Dutch.")
