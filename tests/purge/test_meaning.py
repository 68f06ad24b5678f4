"""A purge erases what the owner means, and nothing else."""

import io
import itertools

import pytest

from memfabric import Conflict, NotFound, ReadOnly
from memfabric.purge import targets
from tests.importing.samples import as_bytes, chatgpt_chat
from tests.texts import no_ids


def texts(memory, name):
    return [entry.text for entry in memory.read(name).entries]


def forget(memory, name, text):
    return memory.update(name, "", old_text=text).change


@pytest.mark.parametrize(
    "spellings",
    [
        ["4000 1111 2222 3333", "4000111122223333", "4000-1111-2222-3333", "4000\u00a01111 – 2222\n3333"],
        ["GB29 NWBK 6016 1331", "gb29nwbk60161331"],
        ["555.867.5309", "555 867 5309", "5558675309"],
        ["X7-9K2", "x79k2"],
    ],
)
@pytest.mark.parametrize("typed", [0, 1])
def test_a_number_goes_however_it_was_grouped(memory, traces, spellings, typed):
    memory.remember("bank", f"It is {spellings[0]} for now.")
    for old, new in itertools.pairwise(spellings):
        memory.update("bank", new, old_text=old)
    assert memory.purge_text(spellings[typed]).spared == ()
    assert texts(memory, "bank") == ["It is  for now."]
    assert not traces(*(spelling.lower() for spelling in spellings), "1111 2222")


def test_a_pin_is_not_cut_from_dates_marks_or_other_numbers(memory, files, clock):
    clock.set("2025-01-05T12:00Z")
    kept = "Flew on 2025-03-04, on 5 March 2025 and in May 2025. Paid 20.25 and 120250."
    (files / "log.md").write_text(f"---\ncreated: 2025-01-01\n---\n## 4 Jan 2025\n{kept}\n")
    memory.remember("log", "Old plan.", expires="2025-06-01")
    memory.remember("log", "New plan.", replaces="Old plan")
    memory.remember("2025-01-05", "A daily note.")
    before, past = memory.read("log").text, memory.view.history.edits(1)
    memory.remember("log", "The PIN is 2025.")

    result = memory.purge_text("2025")

    assert no_ids(memory.read("log").text) == f"{no_ids(before)}\n## 2025-01-05\nThe PIN is .\n"
    assert memory.view.history.edits(1) == past
    inside_words, in_structure = result.spared
    assert "longer" in inside_words
    assert "date" in in_structure


@pytest.mark.parametrize("phrase", ["superseded", "description", "pinned: true", "2026-03-02", "## 2026", "---"])
@pytest.mark.parametrize("entries", [False, True])
def test_structure_is_never_cut(memory, phrase, entries):
    memory.remember("job", "At Acme.", description="Work", pinned=True)
    memory.remember("job", "At Birch.", replaces="At Acme")
    before = memory.read("job").text
    assert memory.purge_text(phrase, entries=entries).histories == 0
    assert memory.read("job").text == before


def test_a_date_that_is_the_secret_goes_from_the_text(memory):
    memory.remember("me", "Born on 2026-03-02 in Leeds.")
    memory.purge_text("2026-03-02")
    assert no_ids(memory.read("me").text) == "# Me\n\n## 2026-03-02\nBorn on  in Leeds.\n"


@pytest.mark.parametrize("how", ["change", "entries", "its text"])
def test_every_wording_of_an_entry_goes_through_moves_renames_and_undos(memory, traces, how):
    memory.remember("gym", "Goes on Mondays.")
    memory.remember("gym", "Locker code zorblax.")
    memory.update("gym", "Combination: quux!", old_text="Locker code zorblax.")
    memory.reorganize([{"type": "rename", "old_filename": "gym", "new_filename": "sport"}])
    memory.reorganize([{"type": "move", "source_file": "sport", "target_filename": "keys", "entries": ["quux"]}])
    memory.remember("keys", "The spare is next door.")
    memory.undo(forget(memory, "keys", "Combination: quux!"))
    memory.update("keys", "wombat", old_text="quux")
    change = forget(memory, "keys", "Combination: wombat!")
    before = [memory.read(name).text for name in ("sport", "keys")]

    shown = {entry.text for entry in memory.preview_purge_change(change).entries}
    assert shown == {"Locker code zorblax.", "Combination: quux!", "Combination: wombat!"} and traces("zorblax")
    if how == "change":
        result = memory.purge_change(change)
    else:
        result = memory.purge_text("wombat" if how == "entries" else "Combination: wombat!", entries=how == "entries")

    assert not traces("zorblax", "quux", "wombat", "combination") and result.spared == ()
    assert [memory.read(name).text for name in ("sport", "keys")] == before
    assert no_ids(memory.view.history.edits(1)[0].after) == "# Gym\n\n## 2026-03-02\nGoes on Mondays.\n"


def test_a_corrected_wording_leaves_history_and_nothing_else_changes(memory, traces):
    memory.remember("ben", "Must not take penicillin.")
    memory.remember("ben", "Ben is not allergic.")
    memory.remember("ben", "Is not tall.")
    change = memory.update("ben", "Ben is allergic.", old_text="Ben is not allergic.").change
    before = memory.read("ben").text

    assert targets.forgotten(memory.view, change) == ["Ben is not allergic."]
    assert memory.purge_change(change).spared == ()

    assert memory.read("ben").text == before and not traces("not allergic")
    with pytest.raises(Conflict, match="purged"):  # It would leave neither wording.
        memory.undo(change)
    memory.undo(3)
    assert texts(memory, "ben") == ["Must not take penicillin.", "Ben is allergic."]
    with pytest.raises(NotFound, match="no forgotten text"):
        memory.purge_change(change)


def test_another_text_with_the_entry_s_code_is_named(memory):
    memory.remember("archive/chat", "I set it to 44 71 last week")
    memory.remember("car", "Bought in 2019.")
    memory.remember("gym", "Since 2019 the locker code is 4471.")
    result = memory.purge_change(forget(memory, "gym", "Since 2019 the locker code is 4471."))
    assert result.spared == ("archive/chat or its history still has words of it: 4471",)


def test_a_copy_in_another_file_is_named_and_left(memory):
    for name in "home", "archive/chat":
        memory.remember(name, "The safe opens with zorblax.")
    result = memory.purge_change(forget(memory, "home", "The safe opens with zorblax."))
    assert result.spared == ("archive/chat has a copy of some of its text",)


def test_what_was_moved_marked_or_added_to_is_not_forgotten(memory):
    memory.remember("pets", "A cat")
    memory.remember("pets", "A dog.")
    changes = [
        memory.update("pets", "A cat called Mia.", old_text="A cat").change,
        memory.remember("pets", "Two dogs.", replaces="A dog").change,
        memory.reorganize(
            [{"type": "move", "source_file": "pets", "target_filename": "mia", "entries": ["Mia"]}]
        ).change,
    ]
    assert [targets.forgotten(memory.view, change) for change in changes] == [[], [], []]


def test_the_owner_sees_what_a_cut_would_leave_and_can_take_whole_entries(memory, traces):
    memory.remember("health", "Swims.")
    memory.remember("health", "Is seeing a therapist, Dr Okafor, for panic attacks.", description="Sees Dr Okafor")
    preview = memory.preview_purge_text("dr okafor")
    assert [entry.left for entry in preview.entries] == [
        'description: "Sees"',
        "Is seeing a therapist, , for panic attacks.",
    ]
    assert preview.files == ("health",) and traces("okafor")
    memory.purge_text("dr okafor", entries=True)
    assert no_ids(memory.read("health").text) == "# Health\n\n## 2026-03-02\nSwims.\n" and not traces("okafor", "panic")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Intro.\n\n- Tea\n- Okafor\n  - Fridays\n- Milk\n", "Intro.\n\n- Tea\n- Milk\n"),
        ("- Care\n\t- Okafor\n\t  id:: 1\n\t\t- Fridays\n\t- Ann\n- Milk\n", "- Care\n\t- Ann\n- Milk\n"),
        ("Intro.\n\n- Okafor helps\n- Milk\n", "Intro.\n\n- Milk\n"),
        ("## People\nAnn is kind.\n\nOkafor helps.\n\nBo is tall.\n", "## People\nAnn is kind.\n\nBo is tall.\n"),
        ("## Okafor\nHelps.\n\nOn Fridays.\n\n## Ann\nKind.\n", "\n## Ann\nKind.\n"),
        ("## 2026-01-02\n- Saw Okafor\n- Ran\n", "## 2026-01-02\n- Ran\n"),
        ("| Who | Role |\n|---|---|\n| Okafor | GP |\n| Ann | Vet |\n", "| Who | Role |\n|---|---|\n| Ann | Vet |\n"),
        ("---\ntags: [gp, okafor]\npinned: true\n---\nKind.\n", "---\ntags: [gp, ]\npinned: true\n---\nKind.\n"),
        ("Run:\n\n```\na\n\n## okafor\n```\n\nDone.\n", "Run:\n\nDone.\n"),
    ],
)
def test_in_a_hand_written_note_an_entry_is_one_item(memory, files, before, after, newline):
    (files / "note.md").write_bytes(before.replace("\n", newline).encode())
    memory.purge_text("okafor", entries=True)
    assert (files / "note.md").read_bytes().decode() == after.replace("\n", newline)


def test_git_is_named(memory, files):
    memory.remember("safe", "Zorblax opens it.")
    (files / ".git").mkdir()
    for result in memory.purge_text("zorblax"), memory.purge("safe"):
        assert any("git repository, which may still hold" in note for note in result.spared)


def test_the_rest_of_a_change_can_be_undone_unless_that_would_lose_text(memory):
    for name in "cats", "dogs", "fish", "birds":
        memory.remember(name, f"About {name}.")
        memory.remember(name, f"More on {name}.")
    deleted = memory.reorganize([{"type": "delete", "filename": name} for name in ("cats", "dogs")]).change
    move = {"type": "move", "source_file": "fish", "target_filename": "birds", "entries": ["More on fish"]}
    moved = memory.reorganize([move]).change
    memory.purge("cats")
    memory.purge("fish")

    assert memory.undo(deleted).files == ("dogs",)
    assert texts(memory, "dogs") == ["About dogs.", "More on dogs."]
    with pytest.raises(Conflict, match="purged"):
        memory.undo(moved)


def test_a_move_into_a_file_that_has_lost_its_past_is_not_undone_by_half(memory, files):
    (files / "birds.md").write_text("- a wren\n- code zorblax\n")
    for text in "About fish.", "More on fish.":
        memory.remember("fish", text)
    move = {"type": "move", "source_file": "fish", "target_filename": "birds", "entries": ["More on fish"]}
    moved = memory.reorganize([move]).change
    memory.purge_text("zorblax", entries=True)

    with pytest.raises(Conflict, match="purged"):
        memory.undo(moved)
    assert texts(memory, "fish") == ["About fish."]


def test_a_file_s_earlier_name_does_not_take_the_past_of_another_that_had_it(memory):
    for text, name in ("Harmless.", "kept"), ("Zorblax.", "secret"):
        memory.remember("draft", text)
        memory.reorganize([{"type": "rename", "old_filename": "draft", "new_filename": name}])
    memory.purge("secret")
    memory.undo(2)
    assert texts(memory, "draft") == ["Harmless."]


@pytest.mark.parametrize("entries", [False, True])
def test_what_was_purged_stays_out_when_its_source_is_imported_again(memory, traces, entries):
    turns = "Hello.", "My password is zorblax9, ok?", "Thanks."
    memory.import_file(io.BytesIO(as_bytes([chatgpt_chat("a", "Help", *turns)])))
    memory.purge_text("zorblax9", entries=entries)
    (name,) = (file.name for file in memory.list(archive=True))
    before = texts(memory, name)
    memory.import_file(io.BytesIO(as_bytes([chatgpt_chat("a", "Help", *turns, "Bye.")])))
    assert texts(memory, name) == before and not traces("zorblax9")


def test_folders_rules_and_the_past_of_ignored_files_are_reached(memory, files, traces):
    memory.create_folder("work")
    memory.create_folder("private")
    (files / "work/.memfabric-rules.md").write_text("Never mention Zorblax.\nBe brief.\n")
    memory.remember("private/diary", "Met Zorblax.")
    memory.remember("private/dreams", "Of a quux.")
    (files / ".memfabricignore").write_text("private/\n")

    result = memory.purge_text("zorblax")
    assert result.files == ("work/.memfabric-rules.md",) and traces("zorblax") == ["diary.md"]
    assert ["private/diary.md" in note for note in result.spared] == [True]
    assert "dreams.md" in memory.purge("private/dreams").spared[0] and traces("quux") == ["dreams.md"]


@pytest.mark.parametrize("spaces", ["work", "main", "all:append", "all,work:read"])
def test_only_the_owner_purges_or_previews(memory, spaces):
    memory.create_folder("work")
    memory.remember("pets", "A cat.")
    other = memory.as_client("agent", spaces=spaces)
    for call in other.purge, other.purge_text, other.preview_purge, other.preview_purge_text:
        with pytest.raises(ReadOnly):
            call("pets")
    for call in other.purge_change, other.preview_purge_change:
        with pytest.raises(ReadOnly):
            call(1)


def test_the_purge_of_a_file_names_where_its_name_remains(memory):
    memory.remember("job-interview", "On Friday.")
    memory.remember("plans", "See [[job-interview]].")
    memory.remember("advice", "A job-interview needs practice.")

    (note,) = memory.purge("job-interview").spared

    assert "its name is still in plans or" in note
