import shutil

from memfabric import Memory
from memfabric.store.records import Record, states

TEA = "# Anna\n\n## 2026-01-05\nLikes tea.\n"


def remember(memory, name, text):
    change = memory.remember(name, text).change
    return change, memory.read(name).entries[-1].id


def records(memory):
    memory.view.refresh(force=True)
    return memory.view.history.records()


def test_forgetting_and_undoing_raise_the_counter(memory):
    _, pin = remember(memory, "bank", "PIN is 4471.")
    assert records(memory) == []

    change = memory.update("bank", "", old_text="PIN is 4471.").change
    assert records(memory) == [Record(pin, "", 1, "forgotten")]

    memory.undo(change)
    assert records(memory) == [Record(pin, "", 2, "live")]
    assert memory.view.history.records(after=change + 1) == []


def test_a_correction_a_move_and_a_rename_remove_nothing(memory, files):
    _, rent = remember(memory, "home", "Rent is 1200.")

    memory.update("home", "Pays a mortgage.", old_text="Rent is 1200.")
    memory.reorganize([{"type": "move", "source_file": "home", "target_filename": "money", "entries": ["mortgage"]}])
    (files / "money.md").rename(files / "costs.md")

    assert records(memory) == []
    assert memory.view.history.holders([rent]) == {rent: "costs.md"}


def test_deleting_by_hand_forgets_and_pasting_brings_back(memory, files):
    _, pin = remember(memory, "bank", "PIN is 4471.")
    text = (files / "bank.md").read_text()

    (files / "bank.md").unlink()
    assert records(memory) == [Record(pin, "", 1, "forgotten")]

    (files / "cards.md").write_text(text)
    assert records(memory) == [Record(pin, "", 2, "live")]


def test_the_first_file_holds_an_id_until_it_gives_it_up(memory, files):
    _, pin = remember(memory, "bank", "PIN is 4471.")

    shutil.copy(files / "bank.md", files / "a-copy.md")
    assert records(memory) == [] and memory.view.history.holders([pin]) == {pin: "bank.md"}
    assert [memory.read(name).entries[0].id == pin for name in ("bank", "a-copy")] == [True, False]

    (files / "bank.md").write_text("# Bank\n")
    assert records(memory) == [] and memory.view.history.holders([pin]) == {pin: "a-copy.md"}


def test_the_record_of_an_entry_without_an_id_spares_its_twin_in_another_file(memory, files):
    for name in ("anna.md", "tom.md"):
        (files / name).write_text(TEA)
    (handle,) = {memory.read(name).entries[0].id for name in ("anna", "tom")}

    memory.update("anna", "", old_text="Likes tea.")

    assert states(records(memory), {"anna.md": TEA}) == {handle: "forgotten"}
    assert states(records(memory), {"tom.md": TEA}) == {}
    assert states(records(memory), {"drinks.md": TEA.replace("-05", f"-05 ^{handle}")}) == {handle: "forgotten"}


def test_records_are_seen_and_stored_only_within_a_grant(memory):
    memory.create_folder("w")
    _, private = remember(memory, "diary", "Is job hunting.")
    remember(memory, "bank", "PIN is 4471.")
    memory.delete("bank")
    agent, appender = (memory.as_client("agent", spaces=space).view for space in ("w", "w:append"))

    agent.store_records([Record(private, "w", 9, "forgotten"), Record("m-other", "", 9, "forgotten")])
    appender.store_records([Record("m-removed", "w", 1, "forgotten")])
    assert agent.history.records() == []

    latest = memory.changes()
    agent.store_records([own := Record("m-own", "w", 1, "forgotten")])
    assert agent.history.records() == [own]
    assert memory.changes() == latest


def test_purged_is_final(memory):
    purged = Record("m-pin", "", 1, "purged")

    for record in (purged, Record("m-pin", "", 5, "live")):
        memory.view.store_records([record])

    assert records(memory) == [purged]


def test_nothing_is_forgotten_when_a_data_dir_is_used_with_another_memory_dir(memory, tmp_path):
    remember(memory, "bank", "PIN is 4471.")
    (vault := tmp_path / "vault").mkdir()
    (vault / "bank.md").write_text(TEA)

    with Memory(memory.data_dir, memory_dir=vault) as other:
        other.remember("bank", "Banks with Birch.")
        assert records(other) == []

    assert records(memory) == []
    assert [entry.text for entry in memory.read("bank").entries] == ["PIN is 4471."]
