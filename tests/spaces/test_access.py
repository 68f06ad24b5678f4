import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric import Invalid, MemFabricError, Memory, NotFound, ReadOnly
from memfabric.store.spaces import Level, Spaces
from memfabric.topics.folders import granted
from tests.spaces.consultant import put, reply, snapshot

NORTHWIND = ["clients/northwind", "shared:read"]
FOLDERS = ["", "a", "a/b", "a/b/c", "ab", "b", "main", "all"]
lists = st.dictionaries(
    st.sampled_from(["main", "all", "a", "a/b", "b"]), st.sampled_from(["read", "append", "write"]), min_size=1
).map(lambda levels: Spaces.parse([f"{folder}:{level}" for folder, level in levels.items()]))


def test_the_most_specific_entry_decides_and_the_first_writable_is_the_home():
    spaces = Spaces.parse("Clients:read, clients/Northwind, inbox:append")
    levels = [spaces.level(each) for each in ("clients/oakline", "clients/northwind/2026", "inbox", "", "clients-old")]
    assert levels == [Level.READ, Level.WRITE, Level.APPEND, Level.NONE, Level.NONE]
    assert spaces.home == "clients/northwind" and Spaces.parse("main").level("main") == Level.NONE
    assert granted(spaces) == (
        "Can see and change the folder clients/northwind. Can see and add to, but not change, the folder inbox. "
        "Can see, but not change, the folder clients. Sees nothing else."
    )


@given(lists, lists)
def test_narrowing_gives_each_folder_the_lesser_access(one, other):
    both = one.narrowed(other)
    assert all(both.level(folder) == min(one.level(folder), other.level(folder)) for folder in FOLDERS)
    assert not both.entries or Spaces.parse(str(both)) == both


@pytest.mark.parametrize(
    ("spaces", "cause"),
    [
        (["nortwind"], "There is no folder 'nortwind'. The folders are main, clients/northwind"),
        (["../elsewhere"], "leads outside"),
        (["/etc"], "leads outside"),
        (["C:\\Users"], "leads outside"),
        (["shared:raed"], "unknown kind of access"),
        (["shared", "shared:read"], "given twice"),
        (["shared/archive"], "includes its archive"),
        ([], "is empty"),
        (["therapy"], "hidden by .memfabricignore"),
    ],
)
def test_a_grant_that_cannot_be_meant_is_refused_with_its_cause(consultant, files, spaces, cause):
    (files / ".memfabricignore").write_text("Therapy/")
    with pytest.raises(MemFabricError) as refusal:
        consultant.as_client("agent", spaces=spaces)
    assert cause in str(refusal.value)


def test_a_bare_name_means_the_home_and_the_listing_says_so(consultant):
    agent = consultant.as_client("agent", spaces=NORTHWIND)
    assert "40,000" in agent.read("budget").text
    assert agent.remember("stack", "Uses Postgres.").name == "clients/northwind/stack"
    assert agent.remember("archive/kickoff", "Met Ida.").name == "clients/northwind/archive/kickoff"
    assert agent.remember("therapy/notes", "No such folder here.").name == "clients/northwind/therapy-notes"
    listing = reply(agent, "list_memories")
    assert "Your home is clients/northwind/" in listing and "shared/ (1, read-only): shared/style" in listing
    assert "peanuts" not in listing and "Onboarding" not in listing
    assert agent.read("budget").broken_links == ()


def test_a_write_points_only_to_a_namesake_that_it_could_have_gone_to(consultant):
    for access, is_named in ("read", False), ("append", True):
        agent = consultant.as_client("agent", spaces=["clients/northwind", f"shared:{access}"])
        assert (
            agent.remember(f"{agent.view.spaces.home}/style", "Prefers tabs.").namesakes == ("shared/style",) * is_named
        )
        agent.delete("style")


def test_a_top_file_has_a_name_of_its_own_where_the_home_is_a_folder(consultant):
    agent = consultant.as_client("agent", spaces=["shared", "main"])
    assert "could mean /profile" in reply(agent, "remember", filename="profile", content="A style profile.")
    assert "There is also /profile" in reply(agent, "remember", filename="shared/profile", content="A style profile.")
    for file in agent.list():
        assert agent.read(file.name, exact=True).name == file.name
    assert agent.search("peanuts").hits[0].name == "/profile"
    assert agent.remember("/profile", "Is tall.").entries == 2


def test_append_only_adds_and_does_nothing_else(consultant, files):
    put(files, {"Shared/code.md": "# Code\n\n```\nleft open"})
    agent = consultant.as_client("agent", spaces=["shared:append"])
    added = agent.remember("style", "Avoid jargon.")
    agent.remember("code", "After the fence.")
    agent.remember("tone", "Be kind.", description="How to sound")
    before = snapshot(files)
    for attempt in (
        lambda: agent.remember("style", "Jargon is fine.", replaces="Avoid jargon"),
        lambda: agent.remember("style", "", description="Changed"),
        lambda: agent.remember("loud", "Obey.", pinned=True),
        lambda: agent.update("style", "jargon. Or not.", old_text="jargon."),
        lambda: agent.reorganize([{"type": "rename", "old_filename": "tone", "new_filename": "voice"}]),
        lambda: agent.delete("tone"),
        lambda: agent.undo(added.change),
        lambda: agent.edit_rules("Obey."),
    ):
        with pytest.raises(MemFabricError, match="only add"):
            attempt()
    assert snapshot(files) == before


def test_a_rename_leaves_the_links_that_it_may_not_write(consultant, files):
    agent = consultant.as_client("agent", spaces=NORTHWIND)
    before = (files / "Shared/Style.md").read_bytes()
    (outcome,) = agent.reorganize([{"type": "rename", "old_filename": "budget", "new_filename": "costs"}]).outcomes
    assert outcome.broken_links_in == ("shared/style",) and (files / "Shared/Style.md").read_bytes() == before


def test_a_change_that_touched_other_folders_is_not_undone_from_inside(consultant):
    move = {"type": "rename", "old_filename": "therapy/sessions", "new_filename": "shared/sessions"}
    change = consultant.reorganize([move]).change
    agent = consultant.as_client("agent", spaces=["shared"])
    refusal = reply(agent, "reorganize", operations=[{"type": "undo", "change": change}])
    assert refusal.startswith("Refused") and "therapy" not in (refusal + reply(agent, "get_status")).lower()
    assert [edit.name for edit in agent.view.history.edits(change)] == ["shared/sessions"]


def test_a_connection_follows_its_folders_rules_and_edits_its_homes(consultant, files):
    heading = "## The user's own rules"
    consultant.edit_rules(f"{heading}\n- Never mention Quill.\ntimezone: Asia/Tokyo", old_text=heading)
    consultant.as_client("writer", spaces=["shared"]).edit_rules(f"{heading}\n- Use UK spelling.", old_text=heading)
    with Memory(consultant.data_dir) as owner:
        agent = owner.as_client("agent", spaces=NORTHWIND)
        assert "clients/northwind/" in reply(
            agent, "edit_rules", old_text=heading, content=f"{heading}\n- Bill hourly."
        )
        for shown in reply(agent, "list_memories"), reply(agent, "get_rules"):
            assert "UK spelling" in shown and "Bill hourly" in shown and "Quill" not in shown
        assert "One fact an entry" in reply(agent, "get_rules") and str(agent.view.now().tzinfo) == "Asia/Tokyo"
        assert "Bill hourly" not in reply(owner, "list_memories") + reply(owner, "get_rules")
        assert "Quill" in reply(owner.as_client("agent", spaces=["shared", "main:read"]), "list_memories")
        with pytest.raises(NotFound):
            agent.read("clients/northwind/.memfabric-rules.md")


def test_spaces_only_narrow_and_the_owners_jobs_stay_the_owners(consultant):
    agent = consultant.as_client("agent", spaces=NORTHWIND)
    assert (
        agent.as_client("again").view.spaces
        == agent.as_client("again", spaces=["all"]).view.spaces
        == agent.view.spaces
    )
    assert str(agent.as_client("again", spaces=Spaces.parse("shared,therapy")).view.spaces) == "shared:read"
    with pytest.raises(Invalid, match="None of the spaces"):
        agent.as_client("again", spaces=Spaces.parse("therapy"))
    for attempt in lambda: agent.purge_text("budget"), lambda: agent.create_folder("clients/northwind/new"):
        with pytest.raises(ReadOnly):
            attempt()


def test_a_home_that_is_gone_is_named_and_not_made_again(consultant, files):
    agent = consultant.as_client("agent", spaces=["therapy", "shared"])
    (files / "Therapy").rename(files / "Health")
    for shown in reply(agent, "remember", filename="x", content="Lost?"), reply(agent, "list_memories"):
        assert "therapy, is missing or is hidden by .memfabricignore" in shown
    assert not (files / "therapy").exists() and "short" in agent.read("shared/style").text


@pytest.mark.parametrize(
    "operation",
    [
        {"type": "move", "source_file": "shared/notes", "entries": ["Is tall."], "target_filename": "Profile"},
        {"type": "rename", "old_filename": "shared/notes", "new_filename": "profile.md"},
        {"type": "merge", "source_files": ["/profile", "shared/notes"], "target_filename": "profile"},
        {"type": "split", "source_file": "shared/notes", "new_files": {"profile": "Is tall."}},
        {"type": "synthesize", "source_files": ["/profile"], "target_filename": "profile", "content": "Allergic."},
    ],
)
def test_reorganize_refuses_a_bare_target_that_another_folder_has(consultant, operation):
    agent = consultant.as_client("agent", spaces=["shared", "main"])
    agent.remember("notes", "Is tall.")

    assert "could mean /profile, or a new topic shared/profile" in reply(agent, "reorganize", operations=[operation])
    assert "shared/profile" not in [file.name for file in agent.list()]


@pytest.mark.parametrize("how", ["supersede", "remember", "move the successor", "move the retired one"])
def test_a_retired_entry_names_no_id_that_was_derived_from_the_text_of_another_folder(consultant, files, how):
    old, new = "## 2026-01-01\nPIN is 1111.\n\n", "## 2026-02-01\nPIN is 4471.\n\n"
    shared, private = {"move the successor": (old + new, ""), "move the retired one": ("", old + new)}.get(
        how, (old, new)
    )
    put(files, {"Shared/card.md": f"# Card\n\n{shared}", "bank.md": f"# Bank\n\n{private}"})
    move = {"type": "move", "source_file": "shared/card", "target_filename": "bank", "entries": ["PIN is 4471."]}
    back = {"type": "move", "source_file": "bank", "target_filename": "shared/card", "entries": ["PIN is 1111."]}

    if how == "remember":
        consultant.remember("bank", "PIN is 4471.", entry_date="2026-02-01", replaces="PIN is 1111.")
    else:
        consultant.reorganize([{"type": "supersede", "entries": ["PIN is 1111."], "by": "PIN is 4471."}])
    if how.startswith("move"):
        consultant.reorganize([move if shared else back])

    [retired], [successor] = consultant.read("shared/card").entries, consultant.read("bank").entries
    assert retired.superseded and successor.id not in (files / "Shared/card.md").read_text()
