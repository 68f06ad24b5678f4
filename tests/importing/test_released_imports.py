"""What the released importer brought in is recognized.

The release had a topic `plan`, imported `VAULT`, `GROWN` and `FILES`, and then renamed `todo` to `tasks` and a chat to
`archive/portugal`, and corrected Faro to Porto.
"""

import pytest

from memfabric import Memory
from memfabric.importing import digest
from tests.importing.earlier_sources import FILES, GROWN, NOTION_ID
from tests.importing.samples import contents, texts
from tests.released.data import unpack
from tests.web.console.traces import traces_of


@pytest.fixture
def memory(tmp_path):
    with Memory(unpack("7436492-imports", tmp_path / "data"), timezone="UTC") as memory:
        yield memory


def first_import(memory):
    """That release recorded no source, so the id of the import stands for it."""
    return next(change.batch for change in reversed(memory.changes(limit=100)) if change.batch)


def test_the_same_sources_add_nothing(memory, folder, upload):
    before = contents(memory)
    assert folder(GROWN, source=first_import(memory)).updated == ("garden",)  # It put a new paragraph under a heading.
    assert [upload(name, FILES[name]).id for name in FILES if name != "mem0.json"] == [None] * 4
    assert contents(memory) == before | {"garden.md": GROWN["Garden.md"].encode()}
    assert digest.count_due(memory.view) == 2


def test_changed_notes_are_updated_under_the_names_that_they_have(memory, folder):
    before = contents(memory)
    changes = {"100": "120", "[ ]": "[x]", "early": "on time", "home.": "back.", "May": "June", "figs": "kale"}
    vault = dict(GROWN)
    for old, new in changes.items():
        vault = {path: text.replace(old, new) for path, text in vault.items()}
    report = folder(vault, source=first_import(memory))
    assert set(report.updated) == {"overview", "tasks", "oakline-notes", f"home-{NOTION_ID}", "plan-2", "garden"}
    assert contents(memory).keys() == before.keys() and contents(memory)["plan.md"] == before["plan.md"]
    assert (texts(memory, "tasks"), texts(memory, "garden")) == (
        ["- [x] Send the invoice"],
        ["Plant kale.", "Dig a pond."],
    )


@pytest.mark.parametrize("whole", [False, True])
def test_what_is_purged_after_the_upgrade_stays_out(memory, folder, upload, whole):
    for name, words in ("archive/portugal", "zanzibar"), ("overview", "Rate: 100"):
        memory.purge(name) if whole else memory.purge_text(words)
    folder(GROWN)
    upload("chatgpt.json", FILES["chatgpt.json"])
    assert not traces_of("zanzibar", memory.data_dir) and not traces_of("rate: 100", memory.data_dir)


def test_a_released_data_dirs_subfolders_are_not_restored(tmp_path):
    with Memory(tmp_path / "new") as new:
        skipped = [skip.what for skip in new.import_file(unpack("7436492", tmp_path / "old")).skipped]
        assert "memory/Private/diary.md" in skipped and len(new.list()) == 4
