"""Small vaults, shaped as Obsidian and Logseq leave them."""

import os

import pytest

from benchmarks.vault import __main__ as vault
from benchmarks.vault.following import call, follow, notes_in, printed_plan
from memfabric.topics.files import link_targets

OBSIDIAN = {
    ".obsidian/app.json": "{}",
    "Home.md": "Start at [[Maya Okafor]], or [[Projects/Plan|the plan]]. One day: [[Sailing]].\n\n![[Books.base]]\n",
    "Notes.md": "Loose ends.\n\n" + "More. " * 700,
    "Bases/Books.base": "views: []",
    "Daily/2026-03-04.md": "Met [[maya okafor#Work]].\n\n| a |\n|---|\n| [[Plan\\|plan]] |\n",
    "Daily/2026-04-03.md": "Rain. `[[Maya Okafor]]`\n",
    "People/Maya Okafor.md": '---\naliases: [Mo]\nleads: "[[Plan]]"\n---\n'
    "## Work\nA vet. ^job\n\n![](pics/maya%201.png)\n",
    "People/pics/maya 1.png": "",
    "People/🌱.md": "Seeds.\n",
    "Private/Plan.md": "See [[Plan]] and [[🌱]].\n",
    "Projects/Plan.md": "With ![[Maya Okafor#^job]].\n",
}
LOGSEQ = {
    "logseq/config.edn": "{}",
    "journals/2026_03_04.md": "- Met [[Nita]] on [[Garden/Beds]] and [[What now?]]\n",
    "pages/Anita Rao.md": "alias:: Nita\n\n- Since [[Mar 4th, 2026]]; see [the list]([[Seed List]])\n",
    "pages/Garden___Beds.md": "alias:: Garden beds\n\n- Dug by [[anita rao]]\n- {{embed [[Seed List]]}}\n",
    "pages/What now%3F.md": "- Ask [[Nobody]]\n",
    "pages/seeds_2026.md": "title:: Seed List\n\n- For [[Garden/Beds]]\n",
}


def write(folder, notes):
    for path, text in notes.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def rename(memory, old, new):
    return memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": new}]).outcomes[0]


@pytest.mark.parametrize("examine", [vault.reading, vault.tidying, vault.renaming])
@pytest.mark.parametrize("notes", [OBSIDIAN, LOGSEQ], ids=["obsidian", "logseq"])
def test_a_vault_passes_its_owners_checks(tmp_path, notes, examine):
    write(tmp_path / "vault", {path: text for path, text in notes.items() if "🌱" not in path})
    with vault.served(tmp_path / "vault") as memory:
        assert {check.what: check.faults for check in examine(memory) if check.faults} == {}


def test_logseq_finds_a_journal_by_its_day_and_its_backups_are_no_notes(memory, files):
    write(files, LOGSEQ | {"logseq/bak/pages/Anita Rao/2026-01-01.md": "- Old\n"})
    assert link_targets(memory.view, "anita-rao")["Mar 4th, 2026"] == "journals/2026-03-04"
    assert len(memory.list()) == 5


@pytest.mark.parametrize(
    ("link", "after"),
    [
        ("[[Maya Okafor#Work|her]]", "[[maya#Work|her]]"),
        ("[[People/Maya Okafor]]", "[[Projects/maya]]"),
        ("[[Mo]]", "[[Mo]]"),
        ("[[../People/Maya Okafor]]", "[[../Projects/maya]]"),
        ('[her](../People/Maya%20Okafor.md#Work "Vet")', '[her](../Projects/maya.md#Work "Vet")'),
        ("[her](<../People/Maya Okafor.md>)", "[her](<../Projects/maya.md>)"),
        ("[her](Maya%20Okafor)", "[her](../Projects/maya)"),
        ("[her](/People/Maya%20Okafor.md)", "[her](/Projects/maya.md)"),
        ("[![a](a.png)](../People/Maya%20Okafor.md)", "[![a](a.png)](../Projects/maya.md)"),
        ("[m]: ../People/Maya%20Okafor.md", "[m]: ../Projects/maya.md"),
        ("[out](../../Maya%20Okafor.md)", "[out](../../Maya%20Okafor.md)"),
        ("``a ` [[Maya Okafor]]``", "``a ` [[Maya Okafor]]``"),
    ],
)
def test_a_rename_keeps_each_kind_of_link(memory, files, link, after):
    write(files, OBSIDIAN | {"Daily/Links.md": link})
    rename(memory, "people/maya-okafor", "projects/maya")
    assert (files / "Daily/Links.md").read_text() == after


def test_a_note_without_letters_in_its_name_keeps_its_links_too(memory, files):
    write(files, OBSIDIAN)
    rename(memory, "People/🌱.md", "people/seeds")
    assert "[[seeds]]" in memory.read("private/plan").text


def test_a_move_to_another_folder_keeps_the_files_spelling_and_so_the_links(memory, files):
    write(files, OBSIDIAN)
    assert rename(memory, "people/maya-okafor", "daily/maya-okafor").relinked == ()
    assert "![](../People/pics/maya%201.png)" in (files / "Daily/Maya Okafor.md").read_text()


@pytest.mark.parametrize(
    "operation",
    [
        {"type": "rename", "old_filename": "private/trip", "new_filename": "projects/trip"},
        {"type": "merge", "source_files": ["private/trip", "projects/visit"], "target_filename": "projects/trip"},
        {"type": "move", "source_file": "private/trip", "target_filename": "projects/trip", "entries": ["See"]},
    ],
    ids=lambda operation: operation["type"],
)
def test_text_that_changes_folder_links_to_the_same_places(memory, files, operation):
    trip = "## 2026-01-01\nSee [[Plan]], [it](Plan.md), ![](map.png), ![](./gone.png) and ![](elsewhere.png).\n"
    write(files, OBSIDIAN | {"Private/Trip.md": trip, "Private/map.png": "", "Projects/Visit.md": "On [[Plan]].\n"})
    memory.reorganize([operation])
    assert memory.read("projects/trip").entries[-1].text == (
        "See [[Private/Plan]], [it](../Private/Plan.md), ![](../Private/map.png), ![](../Private/gone.png) "
        "and ![](elsewhere.png)."
    )


def test_a_new_name_does_not_capture_links_to_another_note(memory, files):
    write(files, OBSIDIAN)
    rename(memory, "notes", "maya-okafor")
    assert memory.read("people/maya-okafor").backlinks == ("daily/2026-03-04", "home", "projects/plan")


def untidy(memory, folder):
    memory.remember(f"{folder}/stays", "Likes [[hostels]].")
    (memory.memory_dir / folder.title() / "stays (conflicted copy).md").write_text("## 2026-01-01\nIn Lisbon.\n")


def test_the_plan_leaves_alone_folders_that_no_ai_has_written_to(memory, files):
    write(files, OBSIDIAN | {"Daily/2026-03-04 (conflicted copy).md": "Sun."})
    untidy(memory.as_client("console"), "people")
    assert printed_plan(memory) == [] and "Tidying" not in call(memory, "list_memories")
    untidy(memory, "projects")
    assert len(follow(memory)) == 1 and memory.read("projects/stays").entries[1].text == "In Lisbon."


def test_no_step_pairs_two_folders_or_rewrites_the_owners_link(memory, files):
    write(files, OBSIDIAN | {"Daily/2026-05-05.md": "On [[flat]]."})
    for name in "people/pets", "projects/pet", "projects/flat":
        memory.remember(name, f"About {name}.")
    os.utime(files / "Projects/flat.md", (1e9, 1e9))
    assert printed_plan(memory) == []


@pytest.mark.parametrize(
    ("spaces", "folders"),
    [
        ("all:read", set()),
        ("all:append", set()),
        ("people, all:read", {"People"}),
        ("projects, people", {"People", "Projects"}),
    ],
)
def test_a_connection_is_asked_to_do_only_what_it_may(memory, files, spaces, folders):
    write(files, OBSIDIAN)
    for folder in "people", "projects":
        untidy(memory, folder)
    before, client = notes_in(files), memory.as_client("guest", spaces=spaces)
    assert ("Tidying is due" in call(client, "list_memories")) == bool(folders)
    follow(client)
    assert {path.partition("/")[0] for path, _ in notes_in(files).items() - before.items()} == folders
