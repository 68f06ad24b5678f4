"""Importing into a folder, and as a connection that has only some."""

import io

import pytest

from memfabric import Conflict, Invalid, MemFabricError, Memory
from memfabric.importing import turns
from memfabric.importing.sources import Passage
from memfabric.markdown import links
from tests.importing.samples import chatgpt_chat, contents, names, texts, write, zipped

CLIENTS = {
    "Home.md": "[[Birchworks/notes]], [Oakline](Clients/Oakline/notes.md) and [[Plan]].",
    "Plan.md": "Grow.",
    "Clients/Birchworks/notes.md": "Pays late.",
    "Clients/Oakline/notes.md": "Pays early. Back [[Home]].",
}
ID, OTHER_ID = "1a2b" * 8, "3c4d" * 8


def leads_to(memory, name):
    file = memory.view.files.open(name)
    found = (memory.view.links().resolve(file.path, link.file) for link in links.find(file.document))
    return [each and each.path for each in found]


def test_a_source_keeps_its_folders_and_its_text_under_the_folder(memory, folder):
    before = contents(memory)
    assert folder(CLIENTS, into="Work/2026", dry_run=True).topics_created == 4
    assert [each.name for each in memory.view.folders.all() if each.name] == []
    report = folder(CLIENTS, into="Work/2026")
    assert contents(memory) == before | {f"work/2026/{path}": text.encode() for path, text in CLIENTS.items()}
    assert (report.folder, report.flattened, report.notices) == ("work/2026", False, ())
    assert leads_to(memory, "work/2026/home") == [f"work/2026/{path}" for path in [*list(CLIENTS)[2:], "Plan.md"]]
    assert folder({}, into="work/2026").id is folder({}).id is None
    assert folder({"Plan.md": "Shrink.", "Clients/New.md": "New."}).updated == ("work/2026/plan",)
    assert texts(memory, "work/2026/clients/new") == ["New."] and folder({}, into="work/2026").id is None


def test_a_link_is_rewritten_only_if_it_would_lead_to_another_file(memory, folder):
    memory.remember("plan", "Retire.")
    folder(CLIENTS, into="work")
    assert texts(memory, "work/home") == [CLIENTS["Home.md"].replace("[[Plan]]", "[[work/plan]]")]


def test_a_flattened_source_is_reported_and_so_is_a_second_copy(memory, folder):
    assert folder(CLIENTS).flattened
    assert names(memory) == ["home", "notes", "oakline-notes", "plan"]
    assert "came in before" in folder({}, into="work").notices[0]


def test_names_that_a_disk_or_a_link_cannot_hold_are_made_usable(memory, upload):
    notes = {"a: b/What?.md": "One.", "AUX/con.md": "Two.", "People/x.md": "[[What?]]", "people/X.md": "Four."}
    upload("notes.zip", zipped(notes), into="in")
    assert contents(memory).keys() - {"rules"} == {
        "in/a-b/what.md",
        "in/aux-note/con-note.md",
        "in/People/x.md",
        "in/People/x-2.md",
    }
    assert leads_to(memory, "in/people/x") == ["in/a-b/what.md"]


def test_chats_facts_and_documents_go_to_the_folder(memory, upload):
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi")], into="old")
    upload("memories.txt", "Has a cat.", into="old")
    upload("lease.txt", "The deposit is 900. " * 400, into="old")
    assert names(memory, archive=True) == ["old/archive/2026-01-05-lisbon", "old/archive/lease"]
    assert leads_to(memory, "old/lease") == ["old/archive/lease.md"]
    assert upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi")]).id is None
    upload("memories.txt", "Is in therapy.")
    assert (texts(memory, "old/imported-memories"), texts(memory, "imported-memories")) == (
        ["Has a cat."],
        ["Is in therapy."],
    )


@pytest.mark.parametrize("into", ["../out", "archive", "a/archive/b", "main", "🌱", "secret"])
def test_an_unusable_folder_is_refused(memory, files, upload, into):
    write(files, {".memfabricignore": "secret/"})
    with pytest.raises(Invalid):
        upload("a.md", "Text.", into=into)
    assert [each.name for each in files.iterdir()] == [".memfabricignore"]


@pytest.mark.parametrize("into", [None, "graph"])
def test_a_logseq_graph_keeps_its_links_and_drops_its_backups(memory, folder, into):
    graph = {
        "pages/Anita Rao.md": "alias:: Nita, [[A R]]\n\n- A baker",
        "pages/Work___Why%3F.md": "- Because",
        "journals/2026_03_04.md": "- Met her",
        "pages/Log.md": "- [[Nita]] on [[Mar 4th, 2026]], see [[Work/Why?]] and [[A R]]",
        "logseq/bak/pages/Log/2026-03-01T10_00_00.000Z.Desktop.md": "- Old",
        "logseq/version-files/local/pages/Log.md": "- Older",
    }
    assert len(folder(graph, into=into).skipped) == 2
    said = [texts(memory, path)[-1] for path in leads_to(memory, "graph/pages/log" if into else "log")]
    assert (said, len(names(memory))) == (["- A baker", "- Met her", "- Because", "- A baker"], 4)


@pytest.mark.parametrize(("into", "found"), [(None, ["home", "trip"]), ("n", ["n/home", "n/home/trip"])])
def test_a_notion_export_loses_its_ids_and_keeps_its_links(memory, upload, into, found):
    def export(run, price):
        pages = {
            f"Home {ID}.md": f"# Home\n\n[Trip](Home%20{ID}/Trip%20{OTHER_ID}.md)",
            f"Home {ID}/Trip {OTHER_ID}.md": f"# Trip\n\nCosts {price}. [Up](../Home%20{ID}.md)",
        }
        top = f"Export-{run * 8}-0000-0000-0000-{'0' * 12}"
        return zipped({f"{top}-Part-1.zip": zipped({f"{top}/{path}": text for path, text in pages.items()})})

    upload("a.zip", export("a", 100), into=into)
    upload("b.zip", export("b", 120), into=into)
    assert names(memory) == found
    assert [texts(memory, name) for name in found] == [[f"[[{found[1]}|Trip]]"], [f"Costs 120. [[{found[0]}|Up]]"]]


@pytest.mark.parametrize("access", ["work", "work:append"])
def test_a_confined_connection_imports_into_its_home_and_learns_nothing_of_the_rest(memory, upload, access):
    sources = {"c.json": [chatgpt_chat("a", "Lisbon", "Hi")], "v.zip": zipped(CLIENTS), "memories.txt": "Has a cat."}
    for name, content in sources.items():
        upload(name, content)
    memory.purge("plan")
    memory.create_folder("work")
    before, agent = contents(memory), memory.as_client("agent", spaces=[access])
    reports = [upload(name, content, to=agent) for name, content in sources.items()]
    assert [(each.entries_known, each.skipped, each.notices) for each in reports] == [(0, (), ())] * 3
    turns.archive_turns(agent.view, "archive/session", [Passage("Hi", "User")])
    assert texts(memory, "work/archive/session") == ["Hi"]
    added = contents(memory).keys() - before.keys()
    assert before.items() < contents(memory).items() and len(added) == 7
    assert {path.rpartition("/")[0] for path in added} == {"work", "work/archive"}


def test_a_connection_that_may_only_append_updates_no_note_and_makes_no_folder(memory, upload):
    memory.create_folder("work")
    agent = memory.as_client("agent", spaces=["work:append"])
    upload("v.zip", zipped(CLIENTS), to=agent)
    before = contents(memory)
    [skip] = upload("v.zip", zipped(CLIENTS | {"Plan.md": "Shrink."}), to=agent).skipped
    with pytest.raises(MemFabricError, match="no folder"):
        upload("a.md", "Text.", to=agent, into="new")
    assert "may only add" in skip.reason and contents(memory) == before


def test_a_connection_takes_back_no_import_beyond_what_it_may_change(memory, upload):
    report = upload("v.zip", zipped(CLIENTS), into="work")
    before = contents(memory)
    with pytest.raises(Conflict):
        memory.as_client("agent", spaces=["work/clients/oakline"]).undo_import(report.id)
    assert len(memory.as_client("agent", spaces=["work:append"]).undo_import(report.id).left) == 4
    assert contents(memory) == before


@pytest.fixture
def old(tmp_path):
    with Memory(tmp_path / "old") as old:
        files = {"me.md": "Me.", "Work/Plan.md": "Grow.", "Work/archive/Chat.md": "Hi.", "system/rules.md": "A note."}
        write(old.memory_dir, files | {"Work/.memfabric-rules.md": "- Be brief.\n"})
        yield old


@pytest.mark.parametrize("as_zip", [True, False])
def test_a_backup_comes_back_with_its_folders_and_their_rules_but_not_what_it_ignored(memory, old, upload, as_zip):
    whole = contents(old)
    write(old.memory_dir, {".memfabricignore": "Private/", "Private/Diary.md": "Secret."})
    old.export(backup := io.BytesIO())
    upload("b.zip", backup.getvalue()) if as_zip else memory.import_file(old.data_dir)
    assert contents(memory) == whole


def test_a_backup_keeps_its_folders_but_not_their_rules_in_a_memory_in_use(memory, old, upload):
    memory.remember("pets", "A cat.")
    old.export(backup := io.BytesIO())
    [skip] = upload("b.zip", backup.getvalue()).skipped
    assert skip.what == "memory/Work/.memfabric-rules.md"
    assert contents(memory).keys() == contents(old).keys() - {"Work/.memfabric-rules.md"} | {"pets.md"}


def test_an_older_backup_of_this_memory_undoes_no_correction(memory, upload):
    memory.remember("pets", "A cat.")
    memory.export(backup := io.BytesIO())
    memory.update("pets", "dog", old_text="cat")
    assert upload("b.zip", backup.getvalue()).id is None
