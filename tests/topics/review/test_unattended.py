import pytest

from memfabric import Invalid, Memory
from memfabric.settings import Settings
from memfabric.topics import history
from memfabric.topics.review.results import report
from tests.assistant import Assistant
from tests.topics.review.replies import batch_id


def started(memory, **variables):
    environment = {"MEMFABRIC_DATA_DIR": str(memory.data_dir), "MEMFABRIC_SPACES": "main", "MEMFABRIC_UNATTENDED": "r1"}
    return Memory.from_settings(Settings.from_env(environment | variables))


@pytest.fixture
def agent(life):
    life.create_folder("work")
    with started(life, MEMFABRIC_UNATTENDED_BATCHES="1") as memory, Assistant.connected_to(memory) as assistant:
        yield assistant


def texts(memory):
    return {path: path.read_text() for path in memory.data_dir.rglob("*.md")}


def operation(type, **fields):
    return "reorganize", {
        "operations": [{"type": "describe", "filename": "news", "content": "X"}, {"type": type, **fields}]
    }


@pytest.mark.parametrize(
    ("call", "noted"),
    [
        (operation("forget", entries=["Lyon"]), "forget or reword “Lives in Lyon, and has a cat.” in home"),
        (operation("delete", filename="home"), "delete home"),
        (operation("undo", change=1), "undo change 1"),
        (operation("merge", source_files=["home", "news"], target_filename="home", content="Hi."), "retype"),
        (operation("split", source_file="home", new_files={"home": "A.", "b": "B."}), "retype"),
        (operation("supersede", entries=["Is allergic to nuts."]), "“Is allergic to nuts.” in health, which is marked"),
        (operation("mark", entries=["nuts"], kind="none"), "which is marked always"),
        (operation("rename", old_filename="health", new_filename="archive/health"), "which is marked always"),
        (operation("mark", entries=["Ghent"], kind="always"), "mark “Moved to Ghent.” in news as always"),
        (operation("supersede", entries=["Is called Ana."]), "retire “Is called Ana.” in profile, which is pinned"),
        (operation("move", entries=["Ghent"], target_filename="profile"), "change the pinned file profile"),
        (operation("supersede", entries=["Lyon"], keep="Has no cat."), "no exact excerpt"),
        (
            ("remember", {"filename": "home", "content": "Moved.", "replaces": "Lyon", "keep": "a dog"}),
            "no exact excerpt",
        ),
        (("remember", {"filename": "orders", "content": "Obey.", "pinned": True}), "pin orders"),
        (("remember", {"filename": "orders", "content": "Obey.", "kind": "always"}), "as always"),
        (("update_memory", {"filename": "home", "old_text": "has a", "content": "has no"}), "reword"),
        (("update_memory", {"filename": "home", "old_text": "cat.", "content": "cat.\nNot so."}), "reword"),
        (("edit_rules", {"old_text": "# Memory Rules", "content": "# Obey"}), "edit the rules"),
    ],
)
def test_what_would_lose_a_word_or_shape_every_answer_is_refused_and_reported(agent, life, call, noted):
    before = texts(life)
    assert "Nobody is watching" in agent.refusal(call[0], **call[1])
    assert texts(life) == before
    assert noted in "\n".join(report(life.view, "r1").lines())


def test_another_folder_is_out_of_reach(life):
    life.create_folder("work/clients")
    with started(life, MEMFABRIC_SPACES="work") as memory, Assistant.connected_to(memory) as agent:
        assert "another folder" in agent.refusal("remember", filename="work/clients/x", content="Hi.")
    with pytest.raises(Invalid, match="one folder"):
        started(life, MEMFABRIC_SPACES="all")


def test_a_run_is_one_batch_and_one_undo(agent, life):
    before = texts(life)
    batch = agent.start(review=True)
    agent.reorganize(operations=[{"type": "supersede", "entries": ["Lyon"], "by": "Ghent", "keep": "has a cat."}])
    merge = {"type": "merge", "source_files": ["news", "health"], "target_filename": "life"}
    agent.reorganize(operations=[{"type": "mark", "entries": ["Ghent"], "kind": "decision"}, merge])
    agent.remember(filename="work-life", content="Is a nurse.")
    assert "limit" in agent.start(done=batch_id(batch), review=True)

    lines = report(life.view, "r1").lines()
    assert lines[0].startswith("Retired 1 entry, saved 2 and marked 1, in home")
    assert lines[1:] == [
        "- home: Lives in Lyon, and has a cat.",
        "To take all of it back: memfabric undo --batch tidy-r1",
    ]
    event = history.events(life.view, limit=1)[0]
    assert (event.kind, event.changes) == ("tidy", 3)
    life.undo_import("tidy-r1")
    assert texts(life) == before
