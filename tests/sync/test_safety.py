"""What a round refuses to do, and what it does when it is cut short."""

import json
import os
import shutil
import stat
import threading
from contextlib import nullcontext

import pytest

from memfabric import Memory
from memfabric.errors import Conflict, Invalid, MemFabricError
from memfabric.sync import report as wording
from memfabric.sync.messages import sha_of
from memfabric.sync.protocol import NoAnswer, RequestTooLarge, SyncFailed
from memfabric.tools.calls import EditRules, Remember, Reorganize, UpdateMemory
from tests.sync.network import URL, offline, reasons

BAD_PATHS = [
    "../out.md",
    "/tmp/out.md",
    ".git/config.md",
    "a\\..\\b.md",
    "run.sh",
    "a//b.md",
    "x" * 300 + ".md",
    "a\nb.md",
]


def test_a_round_with_nothing_to_do_is_one_small_request(hub, laptop):
    for number in range(30):
        laptop.put(f"note{number}.md", "Text.")
    laptop.sync()
    laptop.requests.clear()
    laptop.sync()
    ((_, request, reply),) = laptop.requests
    assert len(request) + len(reply) < 600


def test_a_dry_run_says_what_would_move_and_changes_nothing(hub, laptop, replica_of):
    hub.delete("pets")
    laptop.remember("trip", "Lisbon.")
    before = hub.files(), laptop.files()
    dry = laptop.sync(dry_run=True)
    assert (dry.sent, dry.deleted_here) == (("trip.md",), ("pets.md",)) and (hub.files(), laptop.files()) == before
    assert laptop.sync().sent == dry.sent
    new = replica_of("new")
    assert new.sync(dry_run=True).received == ("trip.md",) and not new.files() and not new.service.status()


@pytest.mark.parametrize("emptied", ["hub", "laptop"])
def test_deleting_most_files_needs_to_be_allowed(hub, laptop, synced, emptied):
    for number in range(11):
        hub.put(f"note{number}.md", f"Note {number}.")
    synced()
    node, other = (hub, laptop) if emptied == "hub" else (laptop, hub)
    for place in node.memory_dir.glob("note*"):
        place.unlink()
    with pytest.raises(Conflict, match="11 of 12 files"):
        laptop.sync()
    assert len(other.files()) == 12 and "--allow-deletions" in laptop.service.status().failure
    synced(allow_deletions=True)
    assert len(other.files()) == 1


def test_a_restored_hub_is_known_though_it_has_used_the_numbers_again(hub, laptop, synced, tmp_path):
    hub.back_up(tmp_path / "backup")
    laptop.remember("trip", "Lisbon.")
    synced()
    hub.restore_from(tmp_path / "backup")
    hub.remember("pets", "Fish.")
    assert laptop.sync(dry_run=True).sent == ("trip.md",) and "trip.md" not in hub.files()
    assert synced().hub_replaced and set(hub.files()) == {"pets.md", "trip.md"}


def test_a_fact_whose_reply_was_lost_does_not_return_once_forgotten(hub, laptop, synced):
    def losing_replies(deliver, action, request):
        reply = deliver(action, request)
        return offline(deliver, action, request) if action == "write" else reply

    laptop.remember("pets", "Fish.")
    line, laptop.line = laptop.line, losing_replies
    with pytest.raises(SyncFailed):
        laptop.sync()
    hub.edit("pets", "Fish.")
    laptop.line = line
    synced()
    assert "Fish." not in hub.texts("pets")


def test_a_merge_that_changed_nothing_here_is_still_sent_after_a_cut(hub, laptop, synced):
    def cut_at_the_write(deliver, action, request):
        return offline(deliver, action, request) if action == "write" else deliver(action, request)

    hub.remember("zoo", "Lions.")
    synced()
    hub.merge("zoo", "pets")
    laptop.edit("zoo", "Lions.")
    line, laptop.line = laptop.line, cut_at_the_write
    with pytest.raises(SyncFailed):
        laptop.sync()
    laptop.line = line
    synced()
    assert "Lions." not in hub.texts("pets")


def test_a_first_round_goes_on_where_it_was_cut(hub, replica_of):
    def cut(done, total):
        raise KeyboardInterrupt

    for number in range(250):
        hub.put(f"note{number}.md", f"Note {number}.")
    new = replica_of("new")
    with pytest.raises(KeyboardInterrupt):
        new.sync(progress=cut)
    had = len(new.files())
    assert had and len(new.sync().received) == 250 - had


def test_a_file_that_cannot_be_read_or_seen_is_never_a_deletion(hub, laptop, synced):
    for name in "ignored", "garbled":
        hub.remember(name, "Text.")
    synced()
    for one, other in (hub, laptop), (laptop, hub):
        text = one.files()["garbled.md"]
        one.put(".memfabricignore", "ignored.md\n")
        (one.memory_dir / "garbled.md").write_bytes(b"\xff\xfe")
        other.remember("garbled", f"From {other.folder.name}.")
        assert reasons(laptop.sync()) == {"garbled.md": "unreadable", "ignored.md": "hidden"}
        assert "ignored.md" in other.files()
        one.put(".memfabricignore", "")
        one.put("garbled.md", text)
        synced()


def test_a_token_holds_and_sends_only_what_its_spaces_allow(hub, replica_of):
    for path in "private.md", "work/plan.md", "shared/menu.md", "inbox/log.md":
        hub.put(path, f"## undated\nIn {path}.\n")
    before = hub.files()
    agent = replica_of("agent", spaces=["work", "shared:read", "inbox:append"])
    joined = agent.sync()
    assert joined.spaces == ("work", "shared:read", "inbox:append")
    assert not joined.waiting and "private" not in str(agent.requests)
    for name in "private", "work/plan", "shared/menu", "inbox/log":
        agent.remember(name, "Added.")
    assert reasons(agent.sync()) == {"private.md": "hidden", "shared/menu.md": "read_only"}
    assert {path for path, text in hub.files().items() if text != before[path]} == {"work/plan.md", "inbox/log.md"}
    agent.edit("inbox/log", "In inbox")
    assert reasons(agent.sync())["inbox/log.md"] == "append_only" and len(hub.texts("inbox/log")) == 2
    agent.grant = {"spaces": ["shared"]}
    assert agent.sync().sent == ("shared/menu.md",) and len(agent.files()) == 4


def test_a_read_only_replica_keeps_its_change_and_still_receives(hub, laptop):
    laptop.grant = {"read_only": True}
    laptop.remember("pets", "Fish.")
    assert reasons(laptop.sync()) == {"pets.md": "read_only"}
    hub.remember("pets", "Newt.")
    assert reasons(laptop.sync()) == {"pets.md": "read_only"}
    assert {"Fish.", "Newt."} <= set(laptop.texts("pets")) and "Fish." not in hub.texts("pets")


def test_names_that_the_disk_cannot_tell_apart_are_reported_and_both_kept(hub, laptop, monkeypatch):
    exists, root = os.path.lexists, str(laptop.memory_dir)

    def ignoring_case(place):
        return exists(root + str(place)[len(root) :].lower() if str(place).startswith(root) else place)

    monkeypatch.setattr(os.path, "lexists", ignoring_case)
    hub.put("Pets.md", "Another file.")
    assert reasons(laptop.sync()) == {"Pets.md": "clash"}
    assert list(laptop.files()) == ["pets.md"] and len(hub.files()) == 2


@pytest.mark.parametrize("path", BAD_PATHS)
def test_neither_side_writes_where_the_other_says(hub, laptop, tmp_path, path):
    def renaming(deliver, action, request):
        reply = deliver(action, request.replace(json.dumps(path).encode(), b'"new.md"'))
        return reply.replace(b'"new.md"', json.dumps(path).encode())

    write = {
        "id": {"batch": "sync-1", "after": 0},
        "listed": 0,
        "client": "",
        "puts": [{"path": path, "expected": None, "text": "x"}],
    }
    reply = laptop.deliver("write", json.dumps({"position": None, "body": write}).encode())
    assert json.loads(reply)["body"]["refused"] == {path: "bad_name"}
    hub.put("new.md", "Text.")
    laptop.line = renaming
    result = laptop.sync()
    assert reasons(result) == {path: "bad_name"} and list(laptop.files()) == ["pets.md"]
    assert all(line.isprintable() and len(line) < 200 for line in wording.round_lines(result))


def test_no_write_goes_through_a_symbolic_link(hub, laptop, tmp_path):
    (tmp_path / "outside").mkdir()
    (laptop.memory_dir / "linked").symlink_to(tmp_path / "outside")
    hub.put("linked/note.md", "Text.")
    assert list(reasons(laptop.sync())) == ["linked/note.md"] and not list((tmp_path / "outside").iterdir())


def test_the_hub_keeps_to_its_limits_and_its_own_version(hub, laptop):
    laptop.put("huge.md", "word " * 250_000)
    assert reasons(laptop.sync()) == {"huge.md": "too_large"}
    put = {"path": "pets.md", "expected": sha_of("another text"), "text": ""}
    write = {
        "position": None,
        "body": {"id": {"batch": "sync-1", "after": 0}, "listed": 0, "client": "", "puts": [put]},
    }
    assert b"stale" in laptop.deliver("write", json.dumps(write).encode())
    for request in b"", b"[]", b'{"position": {"number": 1e99, "nonce": ""}, "body": []}':
        with pytest.raises(Invalid):
            laptop.deliver("read", request)


def test_damaged_records_make_a_first_round(hub, laptop, synced):
    (laptop.folder / "system/sync.sqlite").write_bytes(b"damage" * 1000)
    with pytest.raises(MemFabricError, match="damaged"):
        laptop.sync()
    assert synced().first


def test_only_its_owner_can_read_the_saved_token(laptop):
    assert stat.S_IMODE((laptop.folder / "system/sync.json").stat().st_mode) == 0o600


def test_status_says_when_what_and_why_and_stop_parts_them(hub, laptop):
    laptop.remember("trip", "Lisbon.")
    laptop.line = offline
    laptop.clock.set("2026-03-03T11:00Z")
    with pytest.raises(SyncFailed):
        laptop.sync()
    assert wording.status_lines(laptop.service.status()) == [
        "Syncs with https://hub.example. Last round: 2026-03-02 12:00.",
        "Sync fails: offline",
        "Waiting, 1 file (trip.md): changed here since the last round.",
    ]
    assert not laptop.service.cut_off_since()
    laptop.clock.set("2026-03-03T13:00Z")
    assert "2026-03-02" in wording.cut_off_line(laptop.service.cut_off_since())
    assert laptop.service.stop() and not laptop.service.status() and len(laptop.files()) == 2


def test_a_server_that_is_given_one_folder_syncs_all_and_is_told_only_of_its_own(hub, laptop):
    laptop.put("work/plan.md", "Plan.")
    laptop.remember("private", "Text.")
    laptop.memory = laptop.memory.as_client("agent", spaces=["work"])
    assert [each.path for each in laptop.service.status().waiting] == ["work/plan.md"]
    laptop.sync()
    assert set(hub.files()) == {"pets.md", "private.md", "work/plan.md"}


def test_a_second_hub_is_refused_before_anything_is_sent(laptop):
    laptop.requests.clear()
    with pytest.raises(Conflict, match=r"syncs with https://hub\.example, so nothing was sent to https://work"):
        laptop.service.join("https://work.example/mcp", "token")
    assert not laptop.requests and laptop.service.url == "https://hub.example"


def test_a_first_join_says_what_it_would_send_and_can_be_declined(hub, replica_of):
    new, asked = replica_of("new"), []
    new.remember("diary", "Private.")
    with pytest.raises(Invalid, match="Nothing was sent"):
        new.sync(confirm=asked.append)
    assert "1 " in asked[0] and "https://hub.example" in asked[0]
    assert not new.service.url and "diary" not in str(new.requests)
    replica_of("empty").sync(confirm=lambda statement: pytest.fail("There is nothing to ask."))


def test_another_memory_at_the_hubs_address_gets_nothing_until_it_is_joined(laptop, replica_of):
    laptop.hub = other = replica_of("other")
    other.remember("pets", "Another person's parrot.")
    with pytest.raises(Conflict, match="not the one that this one synced with"):
        laptop.sync()
    assert "Rex" not in str(other.files()) and "parrot" not in str(laptop.files())
    asked = []
    assert laptop.service.join(URL, "token", confirm=lambda statement: not asked.append(statement)).sent
    assert asked == [f"Joining sends 1 file of this memory to {URL}."]


@pytest.mark.parametrize("how", ["moved away", "not named"])
def test_a_folder_that_is_away_is_refused_and_nothing_is_deleted(hub, laptop, synced, tmp_path, how):
    laptop.close()
    if how == "moved away":
        laptop.memory_dir.rename(tmp_path / "away")
        laptop.restart()
    else:
        (tmp_path / "other").mkdir()
        laptop.memory = Memory(laptop.folder, memory_dir=tmp_path / "other")
    laptop.requests.clear()
    for options in {}, {"allow_deletions": True}:
        with pytest.raises(MemFabricError):
            laptop.sync(**options)
    assert not laptop.requests
    if how == "moved away":
        shutil.rmtree(laptop.memory_dir, ignore_errors=True)
        (tmp_path / "away").rename(laptop.memory_dir)
    laptop.restart()
    assert not synced().moved and len(hub.texts("pets")) == 2


def test_a_folder_that_is_moved_and_named_is_still_the_one(hub, laptop, synced, tmp_path):
    laptop.close()
    laptop.memory = Memory(laptop.folder, memory_dir=laptop.memory_dir.rename(tmp_path / "vault"))
    assert not synced().moved


@pytest.mark.parametrize("rejoins", [False, True])
@pytest.mark.parametrize("emptied", ["hub", "laptop"])
def test_a_side_that_has_lost_all_its_files_can_get_them_back(hub, laptop, synced, emptied, rejoins):
    hub.put("note.md", "A note.")
    synced()
    before = hub.files()
    for place in (hub if emptied == "hub" else laptop).memory_dir.glob("*.md"):
        place.unlink()
    if rejoins:
        laptop.service.stop()
    with pytest.raises(Conflict, match=r"2 of 2 files.*--restore-deleted"):
        laptop.sync()
    synced(restore_deleted=True)
    laptop.service.stop()
    synced()
    assert hub.files() == before


@pytest.mark.parametrize("refusal", [RequestTooLarge, NoAnswer])
def test_a_file_that_a_proxy_refuses_is_named_and_the_rest_goes_on(hub, laptop, synced, refusal):
    def proxy(deliver, action, request):
        if len(request) > 1 << 20:
            raise refusal
        return deliver(action, request)

    laptop.put("archive/long.md", "word " * 220_000)
    for name in "archive/a", "archive/z":
        laptop.put(f"{name}.md", "word " * 60_000)
    line, laptop.line = laptop.line, proxy
    result = laptop.sync()
    assert reasons(result) == {"archive/long.md": "too_large_to_send"} and len(result.sent) == 2
    assert "archive/long.md" in wording.round_lines(result)[1] and "proxy" in wording.round_lines(result)[1]
    laptop.line = line
    synced()


@pytest.mark.parametrize("side", ["hub", "laptop"])
def test_a_file_too_large_to_read_is_named_and_the_rest_goes_on(hub, laptop, side):
    node = hub if side == "hub" else laptop
    node.put("archive/huge.md", "word " * 3_500_000)
    node.remember("pets", "Fish.")
    result = laptop.sync()
    assert result.moved and reasons(result) == {"archive/huge.md": "too_large"}


def test_a_replica_says_what_its_token_cannot_send(hub, laptop, replica_of):
    hub.put("work/start.md", "Text.")
    agent = replica_of("agent", spaces=["work"])
    agent.sync()

    def reply(node, name):
        return Remember(filename=name, content="Text.").run(node.memory)

    warning = (
        "This stays on this machine: its token for the hub may not write to diary. To share it, move it into work/."
    )
    assert reply(agent, "diary").endswith(warning)
    assert "stays" not in reply(agent, "work/plan") + reply(laptop, "diary")
    assert reasons(agent.sync()) == {"diary.md": "hidden"} and "diary" not in str(agent.requests)


def test_a_process_that_fails_gives_up_the_watch_to_one_that_works(hub, laptop, monkeypatch):
    monkeypatch.setattr("memfabric.sync.watch._LOCK_POLL_SECONDS", 0.01)
    failing, working, stop = laptop.service, laptop.service, threading.Event()
    failing.connect = lambda link: nullcontext(lambda action, request: offline(None, action, request))
    failed, worked = threading.Event(), threading.Event()
    threads = [
        threading.Thread(target=failing.watch, args=(stop, lambda _: failed.set())),
        threading.Thread(target=working.watch, args=(stop, lambda _: worked.set())),
    ]
    laptop.remember("pets", "Fish.")
    try:
        for thread, done in zip(threads, (failed, worked), strict=True):
            thread.start()
            assert done.wait(60)
    finally:
        stop.set()
    for thread in threads:
        thread.join()
    assert "Fish." in hub.texts("pets")


def test_a_replica_says_when_a_move_takes_an_entry_out_of_its_token_s_folder(hub, replica_of):
    hub.remember(f"{hub.create_folder('w')}/pets", "Rex is 3.")
    agent = replica_of("agent", spaces=["w"])
    agent.sync()
    move = {"type": "move", "source_file": "w/pets", "entries": ["Rex is 3."], "target_filename": "dog"}

    assert "This stays on this machine" in Reorganize.parse({"operations": [move]}).run(agent.memory)
    move |= {"source_file": "dog", "target_filename": "w/pets"}
    assert "This stays" not in Reorganize.parse({"operations": [move]}).run(agent.memory)


@pytest.mark.parametrize(
    "call",
    [
        UpdateMemory(filename="pets", content="Rex is 4.", old_text="Rex is 3."),
        Remember(filename="pets", content="Rex is 4.", replaces="Rex is 3."),
        Reorganize.parse({"operations": [{"type": "forget", "entries": ["Rex is 3."]}]}),
        Reorganize.parse({"operations": [{"type": "rename", "old_filename": "pets", "new_filename": "dog"}]}),
        EditRules(content="- Be brief.\n" * 100),
    ],
    ids=["correct", "supersede", "forget", "rename", "edit the rules"],
)
def test_an_append_only_replica_says_at_once_that_any_other_change_waits(hub, laptop, replica_of, call):
    agent = replica_of("agent", spaces=["main:append"])
    agent.sync()
    assert "This stays" not in Remember(filename="pets", content="Fish.").run(agent.memory)
    assert not agent.sync().waiting

    assert "This stays on this machine: its token for the hub may only add to" in call.run(agent.memory)
    assert set(reasons(agent.sync()).values()) == {"append_only"}

    undo = Reorganize.parse({"operations": [{"type": "undo", "change": agent.changes(limit=1)[0].number}]})
    assert "This stays" not in undo.run(agent.memory) and not agent.sync().waiting
