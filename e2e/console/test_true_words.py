"""Pages say what was typed and what happened, also when an AI has been at work meanwhile."""

from playwright.sync_api import expect

from e2e.console.browsing import follow, press


def heading(page):
    return expect(page.locator("main h1"))


def test_a_title_stays_as_typed_and_an_archived_file_is_no_longer_pinned(page, ai):
    page.goto("/new")
    page.get_by_label("Name").fill("Mum's health")
    page.get_by_label("First entry").fill("Takes iron.")
    press(page, "Create topic")
    heading(page).to_have_text("Mum's health")

    ai.remember("jottings", "Rides to gigs.", pinned=True)
    page.goto("/organize/jottings")
    page.get_by_label("Name").fill("Bike and jazz")
    press(page, "Preview renaming")
    press(page, "Rename")
    heading(page).to_contain_text("Bike and jazz")
    expect(page.locator("main")).to_contain_text("Pinned")
    follow(page, "Organize")
    press(page, "Preview archiving")
    expect(page.locator("main")).to_contain_text("This file is pinned")
    press(page, "Archive")
    expect(page.locator(".banner[role=status]")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Pinned")


def test_a_deleted_file_is_brought_back_though_its_name_is_taken(page, ai):
    ai.delete(ai.remember("van", "A red Fiat.").name)
    ai.remember("van", "Needs tyres.")
    page.goto("/deleted")
    expect(page.locator(".events")).to_contain_text("A newer file has this name")
    press(page, "Bring back van")
    expect(page.locator(".banner[role=status]")).to_be_visible()
    assert sorted(entry.text for entry in ai.read("van").entries) == ["A red Fiat.", "Needs tyres."]


def test_corrected_entries_keep_their_ids_while_others_of_their_date_come_and_go(page, ai):
    cat, dog, fish = (ai.remember("zoo", text).id for text in ("Cat Miso 🐈.", "Dog Rex.", "Fish Bo."))
    page.on("dialog", lambda question: question.accept())
    page.goto("/edit/zoo")
    editor = page.get_by_role("textbox")

    def select(first, last):
        script = """(box, [first, last]) => {
            box.focus();
            box.setSelectionRange(box.value.indexOf(first), box.value.indexOf(last) + last.length);
        }"""
        editor.evaluate(script, [first, last])

    day = ai.read("zoo").entries[0].date
    select("Cat", f"🐈.\n\n## {day}\n")  # The cat's text goes, with the dog's heading.
    page.keyboard.press("Backspace")
    select("Rex.", "Rex.")
    page.keyboard.type(f"Max.\n\n## {day}\nHen Ida.")
    select("Fish Bo.", "Fish Bo.")
    page.keyboard.type("Carp Flo.")
    ai.update("zoo", "Jo", old_text="Bo")
    press(page, "Save")
    page.get_by_role("radio", name="Mine").check()
    page.wait_for_load_state()
    press(page, "Save with these choices")
    expect(page.locator(".banner[role=status]")).to_be_visible()
    ids = {entry.text: entry.id for entry in ai.read("zoo").entries}
    assert ids.pop("Hen Ida.") not in (cat, dog, fish)
    assert ids == {"Dog Max.": dog, "Carp Flo.": fish}


def import_note(page, file_name, text, *, source="", force=False):
    page.goto("/import")
    page.locator("[type=file]").set_input_files({"name": file_name, "mimeType": "text/plain", "buffer": text.encode()})
    page.get_by_text("Importing it again?").click()
    page.get_by_role("textbox", name="Source").fill(source)
    page.get_by_role("checkbox", name="Force").set_checked(force)
    press(page, "Import")
    expect(page.locator("#report h2")).to_be_visible()


def test_an_import_is_repeated_by_its_source_and_forced_and_an_undo_says_what_it_did(page, ai):
    def texts():
        return [entry.text for entry in ai.read("canoe").entries]

    import_note(page, "canoe.md", "It is green.\n", source="boathouse")
    import_note(page, "canoe.md", "It is blue.\n", source="boathouse")
    assert texts() == ["It is blue."]
    ai.delete("canoe")
    import_note(page, "canoe.md", "It is blue.\n\nIt leaks.\n", source="boathouse")
    assert not ai.search("leaks").total
    import_note(page, "canoe.md", "It is blue.\n\nIt leaks.\n", source="boathouse", force=True)
    assert "It leaks." in texts()

    import_note(page, "raft.md", "It is orange.\n")
    ai.update("raft", "purple", old_text="orange")
    press(page, "Undo the whole import")
    heading(page).to_have_text("Nothing was undone")
    expect(page.locator(".banner.good")).to_have_count(0)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert "purple" in ai.read("raft").text
