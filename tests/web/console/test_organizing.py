import pytest


@pytest.fixture(autouse=True)
def pets(memory):
    for text in "The cat is Miso.", "The dog is Rex.":
        memory.remember("pets", text)
    memory.remember("home", "Lives with [[pets]].")


def contents(memory, name):
    return [entry.text for entry in memory.read(name, exact=True).entries]


def test_a_topic_is_started_from_its_form_or_from_its_missing_page(owner, memory):
    owner.open("/topics").follow("New topic").press("Create", title="My Garden", description="Beds", text="Roses.")
    owner.open("/memory/trip").press("Create", text="Lisbon in May.")
    assert memory.read("my-garden").header.description == "Beds" and contents(memory, "trip") == ["Lisbon in May."]


@pytest.mark.parametrize(("title", "cause"), [("Pets", "already a topic named pets"), ("?!", "letter")])
def test_a_name_that_cannot_be_used_keeps_what_was_typed(owner, title, cause):
    assert cause in owner.open("/new").press("Create", title=title, text="A fish.").text and owner.typed == "A fish."


def test_a_folder_is_made_browsed_searched_and_given_rules(owner, memory):
    owner.open("/topics").follow("New folder").press("Create", title="Clients")
    owner.follow("New folder").press("Create", title="Northwind")
    owner.follow("New topic").press("Create", title="pets", text="Their cat is Tom.")
    assert contents(memory, "clients/northwind/pets") == ["Their cat is Tom."]
    assert "Their cat" in owner.open("/topics").follow("clients").follow("northwind").text
    assert "Tom" in owner.open("/topics?folder=clients&q=cat").text and "Miso" not in owner.text
    owner.open("/topics?folder=clients").follow("rules").press("Add", text="No rates.")
    assert "- No rates." in memory.as_client("a", spaces=["clients"]).rules().added_lines
    assert not memory.rules().added_lines
    assert "No rates." in owner.open("/history").follow("the rules of clients").text
    assert owner.open("/topics?folder=nowhere").status == 404


def test_a_description_is_set_and_removed(owner, memory):
    for description in "Who lives here: a cat", "":
        assert "Saved" in owner.open("/organize/pets").press("Save description", description=description).text
        assert memory.read("pets").header.description == description


def test_a_rename_is_previewed_with_the_links_that_follow(owner, memory):
    owner.open("/memory/pets").follow("Organize").press("Preview renaming", to="animals")
    assert "Lives with [[animals]]." in owner.text and len(memory.changes()) == 3
    assert "Miso" in owner.press("Rename").text and contents(memory, "home") == ["Lives with [[animals]]."]
    assert "console renamed pets to animals" in owner.open("/history").text


def test_a_file_moves_to_a_folder_into_its_archive_and_out_again(owner, memory):
    memory.create_folder("family")
    owner.open("/organize/pets").press("Preview renaming", folder="family").press("Move")
    owner.follow("Organize").press("Preview archiving").press("Archive")
    assert [file.name for file in memory.list(archive=True)] == ["family/archive/pets"]
    assert "Miso" in owner.open("/archive").follow("family").text
    owner.follow("pets").follow("Organize").press("Preview taking it out").press("Take it out")
    assert len(contents(memory, "family/pets")) == 2


def test_a_merge_is_done_only_as_it_was_previewed(owner, memory):
    owner.open("/organize/pets").press("Preview merging", into="home")
    memory.remember("pets", "The fish is Bob.")
    assert "changed since the preview" in owner.press("Merge").text and "Bob" in owner.text
    assert "Merged" in owner.press("Merge").text and len(contents(memory, "home")) == 4


def test_ticked_entries_move_though_they_have_twins(owner, memory, files):
    (files / "log.md").write_text("## 2026-01-01\nRan.\n\n## 2026-01-02\nRan.\n\n## 2026-01-03\nSwam.\n")
    _, *ticks = [box["value"] for box in owner.open("/move/log").page.select("[name=entry]")]
    assert "Tick the entries" in owner.press("Preview moving", to="sport").text
    assert "Move 2 entries to sport?" in owner.press("Preview moving", entry=ticks).text
    owner.press("Move")
    assert contents(memory, "log") == ["Ran."] and contents(memory, "sport") == ["Ran.", "Swam."]


@pytest.mark.parametrize(
    ("button", "typed", "cause"),
    [
        ("Preview renaming", {"to": "home"}, "home"),
        ("Preview renaming", {}, "already"),
        ("Preview merging", {"into": "pets"}, "That is this file"),
        ("Preview merging", {"into": "nowhere"}, "nowhere"),
    ],
)
def test_what_cannot_be_done_is_said_on_the_form(owner, button, typed, cause):
    assert cause in owner.open("/organize/pets").press(button, **typed).page.select_one("[role=alert]").text
    assert owner.page.h1.text == "Organize"


def test_the_tidy_plan_is_carried_out_step_by_step(owner, memory):
    memory.remember("vet", "Treats [[pet]] on Fridays.")
    (memory.memory_dir / "vet (conflicted copy).md").write_text("## 2026-03-01\nOpens at 8.\n")
    step = owner.open("/status").follow("Preview").response.url
    assert "(change " in owner.press("Do this step").text
    assert "no longer in the plan" in owner.open(step).text
    assert "It may mean pets" in owner.open("/status").text
    assert "Opens at 8." in owner.follow("Decide").text


def test_what_is_sent_to_a_files_old_name_goes_to_its_new_one(owner, memory):
    pages = [owner.open(address).page for address in ("/memory/pets", "/edit/pets")]
    memory.reorganize([{"type": "rename", "old_filename": "pets", "new_filename": "animals"}])
    owner.page = pages[0]
    owner.press("Add", text="A fish.")
    owner.page = pages[1]
    owner.press("Save", text=owner.typed.replace("Miso", "Mochi"))
    assert contents(memory, "animals") == ["The cat is Mochi.", "The dog is Rex.", "A fish."]
    assert [file.name for file in memory.list()] == ["animals", "home"]
    assert "pets has become this file" in owner.open("/memory/pets").text


def test_ticks_for_a_move_outlast_turning_the_page_and_cancelling_the_preview(owner, memory, files):
    (files / "log.md").write_text("".join(f"## 2026-01-01\nNote {number}.\n\n" for number in range(120)))
    owner.open("/move/log").tick("Note 3.").press("Next", to="picked").tick("Note 110.").press("Preview moving")
    owner.follow("Cancel").press("Preview moving").press("Move")
    assert [entry.text for entry in memory.read("picked").entries] == ["Note 3.", "Note 110."]


def test_archiving_a_pinned_file_warns_and_it_is_no_longer_shown_as_pinned(owner, memory):
    memory.remember("allergies", "Peanuts.", pinned=True)
    assert "This file is pinned" in owner.open("/preview/allergies?do=archive").text
    assert "Pinned" not in owner.press("Archive").text and "Pinned" not in owner.open("/archive").text


def test_titles_stay_as_they_are_typed(owner, memory):
    owner.open("/new").press("Create topic", title="Mum's health", text="Takes iron.")
    assert owner.page.h1.text == "Mum's health"
    memory.remember("notes", "Rides to gigs.")
    owner.open("/organize/notes").press("Preview renaming", to="Bike and jazz").press("Rename")
    assert memory.read("bike-and-jazz").text.startswith("# Bike and jazz\n")
    owner.open("/organize/bike-and-jazz").press("Preview renaming", to="Bike and Jazz!").press("Rename")
    assert owner.page.h1.text == "Bike and Jazz!"


def test_in_a_vault_the_file_is_named_as_typed_and_a_title_of_its_own_stays(owner, memory, files):
    (files / ".obsidian").mkdir()
    (files / "Kevin Kelly.md").write_text("# A founder\n\nWrites.\n")
    (files / "Books.md").write_text("By [[Kevin Kelly]].\n")
    owner.open("/organize/kevin-kelly").press("Preview renaming", to="Kevin Kelly (Wired)").press("Rename")
    assert (files / "Kevin Kelly (Wired).md").read_text() == "# A founder\n\nWrites.\n"
    assert "[[Kevin Kelly (Wired)" in (files / "Books.md").read_text()
    owner.open("/new").press("Create topic", title="Q3: What now?", text="A plan.")
    assert (files / "Q3 What now.md").read_text().startswith("# Q3: What now?\n")


def test_a_deleted_file_is_listed_and_brought_back_though_its_name_is_taken(owner, memory):
    memory.remember("car", "A red Fiat.")
    memory.delete("car")
    memory.remember("car", "Needs tyres.")
    assert "A newer file has this name" in owner.open("/deleted").text
    owner.press("Bring back")
    assert sorted(entry.text for entry in memory.read("car").entries) == ["A red Fiat.", "Needs tyres."]


def test_a_problem_links_to_its_file(owner, files):
    (files / "plans.md").write_text("## 2999-01-01\nLater.\n")
    assert owner.open("/status").page.select_one(".problems a")["href"] == "/memory/plans"
