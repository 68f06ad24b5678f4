"""Each job that takes a form, with 300 ms of latency. `send` double-clicks, reloads, and goes back."""

import httpx2
import pytest
from playwright.sync_api import expect

from e2e.console.browsing import follow, press, send
from memfabric.markdown.merge import merge


@pytest.fixture
def page_of(slow):
    def page_of(address):
        slow.goto(address)
        return slow

    return page_of


def texts(ai, name):
    return [entry.text for entry in ai.read(name, exact=True).entries]


def confirms(page, words):
    expect(page.locator(".banner[role=status]")).to_contain_text(words)


def test_a_folder_a_topic_in_it_an_entry_and_a_rule_are_made(page_of, ai):
    page = page_of("/new-folder")
    page.get_by_label("Name").fill("Northwind")
    send(page, "Create folder")
    follow(page, "New topic")
    page.get_by_label("Name").fill("rates")
    page.get_by_label("First entry").fill("90 an hour.")
    send(page, "Create topic")
    page.get_by_label("A new entry").fill("Paid in 30 days.")
    send(page, "Add")
    confirms(page, "Saved")
    assert texts(ai, "northwind/rates") == ["90 an hour.", "Paid in 30 days."]
    page.goto("/rules?folder=northwind")
    page.get_by_label("A new rule").fill("Never save a password.")
    send(page, "Add")
    assert ai.as_client("agent", spaces="northwind").rules().added_lines == ["- Never save a password."]


def test_an_entry_is_redated_superseded_and_forgotten_and_that_is_undone(page_of, ai):
    ai.remember("visits", "Sarah stays.", expires="2030-01-01")
    page = page_of("/memory/visits")
    page.locator(".tools").get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Holds until")).to_have_value("2030-01-01")
    page.get_by_label("Told on").fill("2026-02-03")
    page.get_by_label("Holds until").fill("2031-05-06")
    page.get_by_label("Superseded").check()
    send(page, "Save")
    (entry,) = ai.read("visits").entries
    assert (str(entry.date), str(entry.expires), entry.superseded) == ("2026-02-03", "2031-05-06", True)
    send(page, "Forget")
    assert texts(ai, "visits") == []
    send(page, "Undo")
    confirms(page, "Undone")
    assert ai.read("visits").entries == (entry,)


def test_editing_beside_an_ai_merges_and_asks_only_about_the_same_lines(page_of, ai):
    for text in "The car is red.", "The bike is blue.":
        ai.remember("wheels", text)
    page = page_of("/edit/wheels")
    editor = page.get_by_role("textbox")
    editor.fill(editor.input_value().replace("red", "green").replace("blue", "black"))
    ai.remember("wheels", "The van is white.")
    ai.update("wheels", "pink", old_text="blue")
    press(page, "Save")
    expect(page.get_by_role("radio", name="Theirs")).to_have_count(1)
    page.get_by_role("radio", name="Theirs").check()
    page.on("dialog", lambda question: question.accept())
    send(page, "Save with these choices")
    confirms(page, "merged in")
    assert texts(ai, "wheels") == ["The car is green.", "The bike is pink.", "The van is white."]


def test_a_file_is_renamed_moved_to_a_folder_and_archived(page_of, ai):
    ai.create_folder("home")
    ai.remember("yard", "Roses by the gate.")
    page = page_of("/organize/yard")
    page.get_by_label("Name").fill("garden")
    page.get_by_label("Folder", exact=True).select_option("home")
    press(page, "Preview renaming")
    send(page, "Rename")
    follow(page, "Organize")
    press(page, "Preview archiving")
    send(page, "Archive")
    assert texts(ai, "home/archive/garden") == ["Roses by the gate."]


def test_entries_are_moved_and_files_merged(page_of, ai):
    for text in "Plays chess.", "Sings bass.":
        ai.remember("hobbies", text)
    page = page_of("/move/hobbies")
    page.get_by_label("Sings bass.").check()
    page.get_by_label("To the topic").fill("choir")
    press(page, "Preview moving")
    expect(page.locator("del")).to_contain_text(["Sings bass."])
    send(page, "Move")
    assert (texts(ai, "hobbies"), texts(ai, "choir")) == (["Plays chess."], ["Sings bass."])
    follow(page, "Organize")
    page.get_by_label("The topic that stays").fill("hobbies")
    press(page, "Preview merging")
    send(page, "Merge")
    assert texts(ai, "hobbies") == ["Plays chess.", "Sings bass."]


def test_a_tidy_step_is_carried_out(page_of, ai):
    ai.remember("vet", "Treats on Fridays.")
    (ai.memory_dir / "vet (conflicted copy).md").write_text("## 2026-03-01\nOpens at 8.\n")
    page = page_of("/status")
    follow(page, "Preview vet")
    send(page, "Do this step")
    assert sorted(texts(ai, "vet")) == ["Opens at 8.", "Treats on Fridays."]


def test_a_sync_conflict_is_settled(page_of, ai):
    ai.remember("dose", "25 mcg.")
    base = ai.read("dose").text
    merged = merge(base, base.replace("25 mcg", "75 mcg"), base.replace("25 mcg", "50 mcg"), keep="both", mark=True)
    (ai.memory_dir / "dose.md").write_text(merged.text)
    page = page_of("/memory/dose")
    send(page, "Keep this one", within=page.locator(".wording", has_text="75 mcg"))
    assert [(entry.text, entry.conflict) for entry in ai.read("dose").entries] == [("75 mcg.", False)]


def test_a_deleted_file_is_found_brought_back_and_purged(page_of, ai):
    ai.remember("locker", "The code is 4711.")
    page = page_of("/memory/locker")
    send(page, "Delete")
    follow(page, "Deleted files")
    send(page, "Bring back locker")
    assert texts(ai, "locker") == ["The code is 4711."]
    page.goto("/purge?name=locker")
    press(page, "Purge this file")
    page.get_by_label("cannot be undone").check()
    send(page, "Erase for good")
    confirms(page, "Erased")


def test_news_is_corrected_and_undone_on_the_front_page(page_of, ai):
    ai.remember("diet", "Is allergic to peas.")
    ai.remember("diet", "Eats dragons.")
    page = page_of("/")
    send(page, "Undo", within=page.locator("article", has_text="dragons"))
    page.locator("article", has_text="peas").get_by_role("link", name="Correct").click()
    page.get_by_label("The entry's text").fill("Is allergic to peanuts.")
    send(page, "Save")
    assert texts(ai, "diet") == ["Is allergic to peanuts."]
    send(page, "Mark as seen")
    expect(page.locator(".news")).to_have_count(0)


def test_a_token_is_made_for_a_folder_widened_and_revoked(page_of, ai, server):
    ai.remember(f"{ai.create_folder('oakline')}/plan", "Ship in May.")
    page = page_of("/connections")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Name").fill("research-agent")
    page.get_by_label("Only some folders").check()
    page.locator("[name='folder:oakline']").select_option("Read")
    send(page, "Make token")
    press(page, "Copy the token")
    expect(page.get_by_text("Copied")).to_be_visible()
    bearer = {"Authorization": f"Bearer {page.evaluate('navigator.clipboard.readText()')}"}

    def reads(name):
        return httpx2.get(f"{server.url}/api/v1/memories/{name}", headers=bearer).status_code

    assert (reads("oakline/plan"), reads("pets")) == (200, 404)
    follow(page, "Done")
    follow(page, "What it sees: research-agent")
    assert "Ship in May" in page.locator("pre").inner_text() and "pets" not in page.locator("pre").inner_text()
    page.go_back()
    follow(page, "Change research-agent")
    page.get_by_label("Read-only").check()
    send(page, "Save")
    assert reads("pets") == 200
    page.on("dialog", lambda question: question.accept())
    send(page, "Revoke research-agent")
    confirms(page, "Revoked")
    assert reads("pets") == 401


def test_signing_out_twice_signs_out(slow):
    send(slow, "Sign out")
    expect(slow.get_by_role("heading")).to_have_text("Sign in to your memory")


def test_the_second_click_presses_nothing_on_a_page_that_came_quickly(page, ai):
    for text in "One.", "Two.":
        ai.remember("counting", text)
    page.goto("/memory/counting")
    page.get_by_role("button", name="Forget").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    assert texts(ai, "counting") == ["One.", "Two."]
