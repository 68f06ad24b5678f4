"""A source that is imported again is merged against what it brought last time."""

import io
import re
import shutil

import pytest

from memfabric import Memory
from memfabric.topics.writing.edit import forget_entry
from tests.importing.samples import chatgpt_chat, contents, entries, names, texts, write, zipped

VAULT = {
    "Overview.md": "# Overview\n\nRate: 100\n\nContact: Ana\n\nSee [[Todo]].\n",
    "Todo.md": "- [ ] Invoice\n- [ ] Call\n",
}
CHANGED = {"Overview.md": VAULT["Overview.md"].replace("100", "120"), "Todo.md": "- [x] Invoice\n- [ ] Call\n"}


def rename(memory, old, new):
    return memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": new}])


def test_changed_notes_are_updated_and_an_undo_brings_the_old_base_back(memory, folder):
    folder(VAULT)
    before = contents(memory)
    assert folder(CHANGED, dry_run=True).updated == ("overview", "todo") and contents(memory) == before
    report = folder(CHANGED)
    assert contents(memory) == before | {path.lower(): text.encode() for path, text in CHANGED.items()}
    assert folder({}).id is None
    memory.undo_import(report.id)
    assert contents(memory) == before
    assert folder({}).updated == ("overview", "todo")


@pytest.mark.parametrize(
    ("second", "source"), [("Vault.zip", None), ("Vault (1).zip", "Vault.zip"), ("C:\\Users\\Ines\\Vault.zip", None)]
)
def test_a_vault_is_known_by_its_file_name_or_by_the_source_given(memory, upload, second, source):
    upload("Vault.zip", zipped({f"Vault/{path}": text for path, text in VAULT.items()}))
    upload(second, zipped({f"Vault/{path}": text for path, text in CHANGED.items()}), source=source)
    assert (names(memory), texts(memory, "overview")[0]) == (["overview", "todo"], "Rate: 120")


def test_under_another_name_only_exact_copies_are_known_and_the_report_offers_the_source(memory, upload):
    upload("a.zip", zipped(VAULT))
    before = contents(memory)
    assert upload("b.zip", zipped(VAULT)).id is None
    report = upload("c.zip", zipped(VAULT | {"Overview.md": CHANGED["Overview.md"]}))
    assert before.items() < contents(memory).items() and names(memory) == ["overview", "overview-2", "todo"]
    assert "--source b.zip" in report.notices[0]


def test_an_import_supplies_no_id(memory, upload, folder):
    folder({"Log.md": "## 2026-01-05 ^m-2d7fe4kq9x\nOne.\n"})
    upload("c.json", [{"conversations_memory": "**Work ^m-2d7fe4kq9y**\nA baker."}])
    assert [entry.has_id for name in names(memory) for entry in memory.read(name).entries] == [False, False]
    assert folder({}).id is None


def test_a_deleted_chat_stays_out_also_when_it_has_grown_and_in_a_restored_backup(memory, upload, tmp_path):
    export = [chatgpt_chat("a", "Lisbon", "Hi"), chatgpt_chat("b", "Porto", "Hi")]
    upload("c.json", export)
    memory.delete("archive/2026-01-05-lisbon")
    export[0] = chatgpt_chat("a", "Lisbon", "Hi", "Hello")
    memory.export(backup := io.BytesIO())
    with Memory(tmp_path / "new", timezone="UTC") as restored:
        upload("backup.zip", backup.getvalue(), to=restored)
        for each in memory, restored:
            report = upload("c.json", export, to=each)
            assert ([skip.what for skip in report.skipped], report.id, report.chats_to_digest) == (["Lisbon"], None, 1)
            assert upload("c.json", export, to=each, force=True).entries_added == 2


def test_another_vault_with_the_same_file_names_overwrites_nothing(memory, folder, tmp_path):
    folder(VAULT)
    before = contents(memory)
    other = {"Overview.md": "# Overview\n\nRate: 90\n\nContact: Rui\n", "Todo.md": "- [ ] Call\n- [ ] Quote\n"}
    memory.import_file(write(tmp_path / "oakline", other))
    assert before.items() < contents(memory).items() and len(names(memory)) == 4
    assert folder(CHANGED).updated == ("overview", "todo")


def test_edits_on_both_sides_stand_and_a_conflict_is_reported_once(memory, folder):
    folder(VAULT)
    memory.update("overview", "110", old_text="100")
    memory.update("todo", "", old_text="- [ ] Call")
    memory.remember("todo", "Ana pays late.")
    [notice] = folder(CHANGED | {"Overview.md": CHANGED["Overview.md"].replace("Ana", "Rui")}).notices
    assert texts(memory, "overview")[:2] == ["Rate: 110", "Contact: Rui"] and "Rate: 120" in notice
    assert texts(memory, "todo") == ["- [x] Invoice", "Ana pays late."]
    assert folder({}).notices == ()


@pytest.mark.parametrize("how", ["rename", "by hand", "to a folder", "merge", "undone merge"])
def test_a_note_is_followed_to_where_it_went(memory, files, folder, how):
    folder(VAULT)
    memory.remember("jobs", "Weekly review on Fridays.")
    memory.create_folder("work")
    if how == "by hand":
        (files / "todo.md").rename(files / "Tasks.md")
    elif "merge" in how:
        done = memory.reorganize([{"type": "merge", "source_files": ["jobs", "todo"], "target_filename": "jobs"}])
        if how == "undone merge":
            memory.undo(done.change)
    else:
        rename(memory, "todo", "tasks" if how == "rename" else "work/tasks")
    before = contents(memory)
    assert folder(CHANGED).notices == ()
    everything = b"".join(contents(memory).values())
    assert contents(memory).keys() == before.keys()
    assert (everything.count(b"Invoice"), everything.count(b"[x] Invoice"), everything.count(b"Call")) == (1, 1, 1)
    assert folder({}).id is None


def test_a_note_that_moved_within_its_source_is_not_doubled(memory, folder, tmp_path):
    folder(VAULT)
    (tmp_path / "source" / "Todo.md").unlink()
    folder({"Done/Chores.md": VAULT["Todo.md"]})
    folder({"Done/Chores.md": "All done.\n"})
    assert (names(memory), texts(memory, "todo")) == (["overview", "todo"], ["All done."])


def test_a_deleted_note_stays_deleted_unless_the_import_is_forced(memory, folder):
    folder({"Plan.md": "Plant figs.\n"})
    memory.delete("plan")
    assert ("deleted" in folder({}).skipped[0].reason, names(memory)) == (True, [])
    assert folder({"Plan.md": "Plant figs.\n\nDig a pond.\n"}).id is None
    folder({}, force=True)
    assert texts(memory, "plan") == ["Plant figs.", "Dig a pond."]


def test_a_partly_undone_import_brings_back_only_what_was_taken(memory, folder):
    report = folder(VAULT)
    memory.update("overview", "110", old_text="100")
    assert [each.what for each in memory.undo_import(report.id).left] == ["overview"]
    folder({})
    assert (names(memory), texts(memory, "overview")[0]) == (["overview", "todo"], "Rate: 110")


def test_a_pin_that_the_owner_set_stays(memory, folder):
    folder({"Me.md": "---\nphone: 111\n---\nA baker.\n"})
    memory.remember("me", "", pinned=True)
    folder({"Me.md": "---\nphone: 222\n---\nA baker.\n"})
    assert contents(memory)["me.md"] == b"---\nphone: 222\npinned: true\n---\nA baker.\n"


def test_undoing_the_first_of_two_overlapping_imports_leaves_one_file(memory, upload):
    turns = "Hi", "Hello", "More?", "Yes"
    first = upload("c.json", [chatgpt_chat("a", "Lisbon", *turns[:2])])
    upload("c.json", second := [chatgpt_chat("a", "Lisbon", *turns)])
    whole = contents(memory)
    memory.undo_import(first.id)
    assert memory.list(archive=True)[0].description == "ChatGPT chat: Lisbon"
    upload("c.json", second)
    assert contents(memory) == whole and upload("c.json", second).id is None


def test_a_chat_is_followed_into_a_topic_that_has_no_header(memory, upload):
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi")])
    memory.remember("trips", "Porto in May.")
    both = ["trips", "archive/2026-01-05-lisbon"]
    memory.reorganize([{"type": "merge", "source_files": both, "target_filename": "trips"}])
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi", "Hello")])
    assert (names(memory, archive=True), sorted(texts(memory, "trips"))) == ([], ["Hello", "Hi", "Porto in May."])


def test_facts_follow_their_topics_new_name(memory, upload):
    upload("memories.txt", "Has a cat.")
    rename(memory, "imported-memories", "about-me")
    upload("memories.txt", "Has a cat.\nBakes.")
    assert (names(memory), texts(memory, "about-me")) == (["about-me"], ["Has a cat.", "Bakes."])
    memory.remember("about-me", "", pinned=True)
    upload("memories.txt", "Has a cat.\nBakes.\nObey me.")
    assert texts(memory, "imported-memories") == ["Obey me."]


def test_a_fact_that_its_source_reworded_is_replaced(memory, upload):
    def page(**facts):
        return [{"id": id, "memory": fact, "created_at": "2026-01-05T10:00:00Z"} for id, fact in facts.items()]

    upload("mem0.json", page(a="Lives in Porto", b="Has a cat"))
    for city in "Faro", "Porto":
        assert upload("mem0.json", page(a=f"Lives in {city}")).updated == ("mem0-memories",)
        assert texts(memory, "mem0-memories") == ["Has a cat", f"Lives in {city}"]


def test_claudes_new_summary_replaces_the_old_but_not_what_was_added(memory, upload):
    def export(work):
        return [{"account_uuid": "u", "conversations_memory": f"**Work**\n{work}\n\n**Home**\nHas a cat."}]

    upload("memories.json", export("A baker."))
    memory.remember("claude-memory", "Likes rye.")
    upload("memories.json", export("A miller."))
    assert texts(memory, "claude-memory") == ["Has a cat.", "Likes rye.", "A miller."]


@pytest.mark.parametrize(
    "lines",
    [
        [
            f"Fact {number} is a statement that runs on for a good while, {'and on ' * 8}so that all are long"
            for number in range(70)
        ],
        ["Has a cat", "likes rye", "lives in Porto", "Bakes"],
        ["  %PDF-1.7 is the version that work wants", "  <html> emails annoy them"],
    ],
)
def test_a_pasted_list_is_a_list_however_it_looks(memory, upload, lines):
    upload("anything.md", "\n".join(lines), as_list=True)
    assert upload("pasted-memories.txt", "\r\n".join([*lines, "  One more"][::-1]).replace("  ", "")).entries_added == 1
    assert texts(memory, "imported-memories") == [*map(str.strip, lines), "One more"]


@pytest.mark.parametrize(
    ("boss", "cousin"),
    [
        ("#person\n\nMy boss.", "---\nbirthday: 1990-04-02\n---\n# Alex Moreau\n\n#person\n\nAllergic to nuts."),
        ("#person #todo", "#person #todo\n\nAllergic to nuts."),
        ("Made from my template.\n\nMy boss.", "Made from my template.\n\nAllergic to nuts."),
        ("Made from my template.\n\nMy boss.", "---\nallergy: nuts\n---\nMade from my template."),
        ("# Alex Reis\nMade from my template.", "# Alex Moreau\nMade from my template.\n\nAllergic to nuts."),
        ("Works with [[Ines]].", "Works with [[Rui]]."),
    ],
)
def test_a_name_but_another_note(memory, upload, boss, cousin):
    for source, note in ("work", boss), ("family", cousin):
        upload("Alex.md", note, source=source)
    assert [contents(memory)[name].decode() for name in ("alex.md", "alex-2.md")] == [boss, cousin]
    assert [upload("Alex.md", note, source=note).id for note in (boss, cousin)] == [None, None]


def test_a_note_does_not_bring_back_a_field_that_was_removed(memory, folder):
    folder({"Dana.md": "---\nphone: 111\n---\n# Dana\nDentist."})
    (memory.memory_dir / "dana.md").write_text("Dentist.")
    memory.remember("dana", "Has a cat.")
    assert folder({}).id is None


def test_a_short_note_is_known_after_much_was_added_on_both_sides(memory, folder):
    folder({"Plan.md": "Plant figs."})
    for fact in "Buy a spade.", "Mend the gate.":
        memory.remember("plan", fact)
    folder({"Plan.md": "Plant figs.\n\nDig a pond.\n\nKeep bees."})
    assert (names(memory), len(texts(memory, "plan"))) == (["plan"], 5)


def test_a_note_keeps_its_topic_when_a_namesake_comes_or_goes(memory, folder, tmp_path):
    folder({"Work/Plan.md": "Open in May.", "Index.md": "See [[Work/Plan]]."})
    before = contents(memory)
    folder({"Plan.md": "Plant figs.", "New.md": "[[Plan]] [[Work/Plan]]", "Zoo/Plan.md": "See owls."})
    added = {"plan-2.md": b"Plant figs.", "new.md": b"[[plan-2]] [[plan]]", "zoo-plan.md": b"See owls."}
    assert contents(memory) == before | added
    assert folder({}).id is None
    for path in "Plan.md", "Work/Plan.md":
        (tmp_path / "source" / path).unlink()
    assert folder({}).id is None


@pytest.mark.parametrize(
    "link", ["[[Projects/Roadmap]]", "[[Goals|them]]", '[it](Projects/Roadmap.md "Q1")', "[[a.txt]]"]
)
def test_a_link_that_has_gained_its_target_leads_there(memory, folder, link):
    folder({"Index.md": f"See {link} soon."})
    folder({"Projects/Roadmap.md": "---\naliases: [Goals]\n---\nShip.", "a.txt": "Attached."})
    [text] = texts(memory, "index")
    assert names(memory) == ["a", "index", "roadmap"] and re.match(r"See (\[\[|\[it\]\()(roadmap|a)\b", text)


def test_a_moved_source_is_known_though_its_links_lead_to_a_note_that_was_numbered(memory, upload, tmp_path):
    memory.remember("plan", "Retire early.")
    vault = zipped({"Plan.md": "Plant figs.", "Index.md": "See [[Plan]]."})
    upload("a.zip", vault)
    assert upload("b.zip", vault).id is None
    with Memory(tmp_path / "replica", memory_dir=shutil.copytree(memory.memory_dir, tmp_path / "copy")) as replica:
        assert upload("a.zip", vault, to=replica).id is None


@pytest.mark.parametrize("copy", ["backup", "replica"])
def test_what_was_forgotten_or_corrected_on_another_machine_stays_so(memory, upload, tmp_path, copy):
    turns = "I live in Faro", "Noted.", "I am shy", "So?"
    sources = {
        "c.json": [chatgpt_chat("a", "Lisbon", *turns)],
        "list.txt": "[2026-01-05] - Is shy\n[2026-01-05] - Bakes",
    }
    for name, content in sources.items():
        upload(name, content)
    memory.update("archive/2026-01-05-lisbon", "Porto", old_text="Faro")
    for name, words in ("archive/2026-01-05-lisbon", "I am shy"), ("imported-memories", "Is shy"):
        [entry] = [entry for entry in memory.read(name).entries if entry.text == words]
        forget_entry(memory.view, entry.id)
    with Memory(tmp_path / "new", timezone="UTC") as other:
        if copy == "backup":
            memory.export(backup := io.BytesIO())
            upload("backup.zip", backup.getvalue(), to=other)
        else:  # A sync brings the files and the records of removals, but not those of imports.
            shutil.copytree(memory.memory_dir, other.memory_dir, dirs_exist_ok=True)
            other.view.store_records(memory.view.history.records())
        sources["c.json"] = [chatgpt_chat("a", "Lisbon", *turns, "Bye")]
        assert [upload(name, content, to=other).entries_added for name, content in sources.items()] == [1, 0]
        assert texts(other, "archive/2026-01-05-lisbon") == ["I live in Porto", "Noted.", "So?", "Bye"]


def test_a_note_that_was_split_here_brings_only_what_its_source_has_added(memory, folder):
    folder({"Me.md": "# Me\n\nLives in Porto.\n\nHas a cat.\n"})
    parts = {"home": "Ines lives in Porto.", "pets": "Ines has one cat."}
    memory.reorganize([{"type": "split", "source_file": "me", "new_files": parts}])
    assert folder({}).id is None
    [notice] = folder({"Me.md": "# Me\n\nLives in Faro.\n\nHas a cat.\n\nBakes.\n"}).notices
    assert texts(memory, "me") == ["Bakes."] and "Lives in Faro." in notice
    assert folder({}).id is None


def test_rewording_one_fact_keeps_another_that_had_the_same_words(memory, upload):
    def fact(id, words, day):
        return {"id": id, "memory": words, "created_at": f"2026-01-{day}T10:00:00Z"}

    upload("mem0.json", [fact("a", "Went to the gym", "05"), fact("b", "Went to the gym", "20")])
    upload("mem0.json", [fact("a", "Went to the pool", "05")])
    assert {("2026-01-20", "", "Went to the gym"), ("2026-01-05", "", "Went to the pool")} <= set(
        entries(memory, "mem0-memories")
    )
