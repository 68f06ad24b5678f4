"""A project is a recorded repository, and an agent in it is shown nothing of other topics unasked."""

import io
import re
import shutil
from dataclasses import replace

import pytest

from memfabric import Memory
from memfabric.clients.places import Hosted, Local
from memfabric.settings import own_folder
from memfabric.view.project import Project
from tests.clients.hooks.conftest import git, tool_reply
from tests.serving import SECRET, serving

SECRET_PLAN = "Interviewing at Stripe on 2026-03-05 for the checkout team in cart.py; has not told his manager."


def project(session):
    return re.search(r"This project is ([\w-]+)\.", session.start())[1]


def recalled(session):
    return sorted(re.findall(r"^(\S+), 2", session.edit("cart.py"), re.M))


def everything_said(session):
    return "\n".join([session.start(), session.prompt("fix the Stripe checkout"), session.edit("cart.py")])


@pytest.fixture
def at(new_session):
    def start(folder, capturing=False):
        session = new_session(folder=folder)
        session.capturing = capturing
        return session

    return start


@pytest.fixture
def two_apis(clone):
    return clone("one/api", "git@example.com:alder/api.git"), clone("two/api", "https://me:pw@example.com/birch/api")


def test_two_repositories_of_one_name_are_two_projects(at, two_apis, memory):
    alder, birch = map(at, two_apis)
    assert project(alder) == "api"
    memory.remember("api-handoff", "Drop the legacy users table next, in cart.py.")

    said = everything_said(birch)
    memory.remember("birch-api-handoff", "Round in cart.py.")

    assert "legacy" not in said and "remember in birch-api-handoff" in said and "api is another repository's" in said
    assert (recalled(alder), recalled(birch)) == (["api-handoff"], ["birch-api-handoff"])
    assert "legacy" in alder.start() and "Round" not in alder.start()
    assert "pw" not in memory.read("archive/repositories").text


def test_a_third_and_a_fourth_get_names_of_their_own(at, clone):
    origins = "a.example/ada/api", "b.example/ada/api", "c.example/ada/api", None
    sessions = [at(clone(f"{number}/ada/api", origin)) for number, origin in enumerate(origins)]

    given = [project(session) for session in sessions]

    assert len(set(given)) == 4 and given == [project(session) for session in sessions]


def test_a_name_is_recorded_once(at, two_apis, memory):
    for _ in range(3):
        at(two_apis[0]).start()

    assert len(memory.changes()) == 1


def test_the_names_hold_for_a_hosted_memory_and_its_replica(at, two_apis, clone, tmp_path):
    with Memory(tmp_path / "hub") as hub, serving(hub.data_dir, token=SECRET) as server:
        hub.remember("api-handoff", "Drop the legacy users table next.")
        alder, birch = map(at, two_apis)
        alder.place = birch.place = Hosted(server.url, SECRET)
        assert "legacy" in alder.start()
        with Memory(tmp_path / "replica") as replica:
            replica.sync.join(server.url, SECRET)
        assert "legacy" not in birch.start()

    alder = at(clone("laptop/backend", "https://example.com/Alder/api/"))
    alder.place = birch.place = Local(tmp_path / "replica")
    assert project(birch) == "birch-api" and "legacy" in alder.start()


@pytest.mark.parametrize("spaces", ["main:read", "main:append"])
def test_a_limited_connection_keeps_them_apart_too(at, two_apis, memory, spaces):
    alder, birch = map(at, two_apis)
    alder.start()
    birch.spaces = (spaces,)

    assert project(birch) == "birch-api"
    assert ("birch" in memory.read("archive/repositories").text) == spaces.endswith("append")


def test_a_renamed_checkout_keeps_its_topics_and_its_sessions(at, two_apis, memory):
    at(two_apis[0]).start()
    memory.remember("api-notes", "See cart.py.")
    renamed = two_apis[0].rename(two_apis[0].with_name("backend"))
    at(renamed, capturing=True).prompt("Mend the cart")

    again = at(renamed.rename(renamed.with_name("server")))

    assert project(again) == "api" and recalled(again) == ["api-notes"] and "Asked: Mend the cart" in again.start()


def test_a_repository_that_gains_an_origin_stays_the_same_project(at, clone):
    first = clone("code/api")
    at(first).start()
    git(first, "remote", "add", "origin", "example.com:alder/api")

    assert project(at(first)) == project(at(clone("elsewhere/copy", "example.com:alder/api"))) == "api"


def test_another_repository_at_the_same_path_is_another_project(at, clone):
    at(first := clone("code/api")).start()
    git(first, "remote", "add", "origin", "example.com:alder/api")
    at(first).start()
    shutil.rmtree(first, onerror=lambda *_: None)

    assert project(at(clone("code/api", "example.com:birch/api"))) == "birch-api"


def test_the_owner_can_give_a_name_to_a_repository_that_has_moved(at, two_apis, memory):
    alder, birch = map(at, two_apis)
    alder.start(), birch.start()

    memory.update("archive/repositories", "birch/api`,", old_text="alder/api`,")

    assert project(birch) == "api"


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("origin", ["`git@Example.com:birch/api.git`", "https://example.com/birch/api/"])
def test_the_record_is_read_as_people_type_it(at, two_apis, files, origin, newline):
    (files / "archive").mkdir(exist_ok=True)
    (files / "archive/repositories.md").write_bytes(f"# Repositories{newline}* API: origin {origin}{newline}".encode())

    assert [project(at(folder)) for folder in two_apis] == ["alder-api", "api"]


def test_topics_from_before_the_record_stay_with_the_repository_whose_sessions_used_them(at, two_apis, memory):
    alder, birch = at(two_apis[0], capturing=True), at(two_apis[1])
    alder.prompt("Plan the migration")
    memory.remember("api-handoff", "Drop the legacy users table next.")

    assert "legacy" not in birch.start() and "legacy" in alder.start()


def test_the_names_that_hooks_ran_under_before_the_record_keep_their_topics(at, clone, memory):
    own_folder().mkdir(parents=True)
    (own_folder() / "repositories.txt").write_text("shop\nshop-admin\nstore\n")
    for name in ("shop-notes", "shop-admin-notes", "store-notes"):
        memory.remember(name, "See cart.py.")
    shop, second_clone = at(clone("a/shop", "example.com:ada/shop")), at(clone("a/store", "example.com:ada/shop"))
    shop.start()
    assert recalled(shop) == ["shop-notes"]

    second_clone.start()

    assert recalled(shop) == recalled(second_clone) == ["shop-notes", "store-notes"]


def test_the_longer_name_wins(session, at, memory, repository):
    admin = at(repository("code/shop-admin"))
    admin.start(), session.start()
    for name in ("shop", "shop-notes", "shop-admin-notes", "shopping", "forum-architecture"):
        memory.remember(name, "See cart.py.")

    assert (recalled(session), recalled(admin)) == (["shop", "shop-notes"], ["shop-admin-notes"])


def test_a_topic_of_the_same_name_in_another_folder_is_not_the_project_s(session, memory):
    memory.remember(f"{memory.create_folder('contoso')}/shop-notes", SECRET_PLAN)

    assert "manager" not in everything_said(session)


def test_a_submodule_belongs_to_its_project_and_keeps_its_own_topics(at, clone, memory):
    shop, library = clone("code/shop", "example.com:ada/shop"), clone("code/money")
    git(library, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library), "vendor/money")
    memory.remember("shop-notes", "See vendor/money/cart.py.")
    memory.remember("money-notes", "See cart.py.")
    at(shop, capturing=True).prompt("Mend the cart")

    inside = at(shop / "vendor/money")

    assert project(inside) == "shop" and "Asked: Mend the cart" in inside.start()
    assert recalled(inside) == ["money-notes", "shop-notes"]
    assert project(at(clone("code/shop/unrelated"))) == "unrelated"


def test_hooks_show_only_the_name_of_a_private_topic(session, memory):
    memory.remember("job-search", SECRET_PLAN)
    memory.remember("career", "Nothing yet.", description="Wants to leave; his manager must not know")
    memory.remember("shop-payments", "The Stripe checkout is hosted.")

    said = everything_said(session)

    assert "manager" not in said and "job-search" in said and said.count("is hosted") == 2


def test_outside_any_project_no_topic_is_recalled(session, memory, tmp_path):
    memory.remember("job-search", SECRET_PLAN)
    session.folder = tmp_path / "home"

    assert session.prompt("fix the Stripe checkout") == session.edit("cart.py") == ""


def test_a_server_in_a_repository_lists_only_the_names_of_other_topics_and_searches_them_if_asked(session, tmp_path):
    with Memory(client="claude-code") as memory:
        memory.remember(
            "job-search", f"Interviewing at Stripe on {memory.view.now().date()}; has not told his manager."
        )
        memory.remember("health", "Allergic to penicillin.", pinned=True)
        memory.remember("shop-payments", "The checkout is hosted.")

    listing = tool_reply(session.folder, "list_memories")

    assert "manager" not in listing and all(words in listing for words in ("job-search", "penicillin", "is hosted"))
    assert "manager" in tool_reply(session.folder, "list_memories", query="Stripe")
    assert "manager" in tool_reply(tmp_path, "list_memories")


def test_the_reply_to_remember_shows_no_other_topic_and_the_write_records_the_project(at, two_apis, memory):
    memory.remember("job-search", SECRET_PLAN)
    memory.remember("api-payments", "The Stripe checkout is hosted.")

    reply = tool_reply(two_apis[0], "remember", filename="api-stripe", content="The Stripe checkout team uses cart.py.")

    assert "is hosted" in reply and "manager" not in reply
    assert project(at(two_apis[1])) == "birch-api"


def test_a_hosted_agent_that_writes_to_a_project_is_shown_that_project_s_entries(session, memory):
    session.start()
    memory.remember("job-search", SECRET_PLAN)
    memory.remember("shop-payments", "The Stripe checkout is hosted.")
    agent = memory.as_client("agent")
    agent.view = replace(agent.view, project=Project())

    shown = agent.remember("shop-stripe", "The Stripe checkout team uses cart.py.").may_outdate

    assert [each.name for each in shown] == ["shop-payments"]


def by_hand(memory, name, text):
    (memory.memory_dir / f"{name}.md").write_text(f"{text}\n")


def imported(memory, name, text):
    memory.import_file(io.BytesIO(f"# Notes\n\n{text}\n".encode()), name=f"{name}.md")


def told_to(client):
    return lambda memory, name, text: memory.as_client(client).remember(name, text)


@pytest.mark.parametrize("topic", ["job", "job-search"])
@pytest.mark.parametrize("write", [told_to("claude-ai"), told_to("cli"), by_hand, imported])
def test_a_new_repository_does_not_get_the_personal_topics_that_share_its_name(at, clone, memory, topic, write):
    write(memory, topic, SECRET_PLAN)
    job = clone("code/job")
    assert "manager" not in at(job).prompt("fix the Stripe checkout")

    at(job).start()
    memory.remember("job-queue", "See cart.py.")

    assert "manager" not in everything_said(at(job)) and recalled(at(job)) == ["job-queue"]
    assert f"{topic} did not come from this project" in at(job).start()


@pytest.mark.parametrize("write", [told_to("ChatGPT"), told_to("claude-ai via hub"), imported])
def test_a_project_does_not_get_what_a_chat_or_an_import_later_names_like_it(session, memory, write):
    session.start()

    write(memory, "shop-plans", SECRET_PLAN)

    assert "manager" not in session.prompt("fix the Stripe checkout") + everything_said(session)


def test_a_new_repository_does_not_get_what_a_coding_agent_saved_elsewhere(at, session, clone, memory, clock):
    session.start()
    clock.set("2099-12-01T12:00Z")
    memory.as_client("claude-code").remember("job-search", SECRET_PLAN)

    assert "manager" not in everything_said(at(clone("code/job")))


def test_a_write_from_within_the_repository_makes_a_topic_its_own(at, clone, memory):
    memory.as_client("claude-ai").remember("job-queue", "See cart.py.")
    job = clone("code/job")
    at(job).start()

    for topic in "job-queue", "job-retries":
        tool_reply(job, "remember", filename=topic, content="Three tries.")
    memory.remember("job-retries", "See cart.py too.")

    assert recalled(at(job)) == ["job-queue", "job-retries"]


def test_a_backup_keeps_which_topics_are_the_project_s(at, clone, memory, tmp_path):
    by_hand(memory, "job-search", SECRET_PLAN)
    job = at(clone("code/job"))
    job.start()
    memory.remember("job-queue", "See cart.py.")
    memory.export(tmp_path / "backup.zip")
    with Memory(tmp_path / "restored") as restored:
        restored.import_file(tmp_path / "backup.zip")

    job.place = Local(tmp_path / "restored")

    assert recalled(job) == ["job-queue"]


def test_claude_code_s_imported_notes_are_their_repository_s(session, memory, tmp_path):
    (notes := tmp_path / "projects/-home-ines-shop/memory").mkdir(parents=True)
    (notes / "MEMORY.md").write_text("See cart.py.")
    memory.as_client("cli").import_file(tmp_path / "projects")

    assert "See cart.py." in session.start()


@pytest.mark.parametrize("origin", [None, "example.com:alder/api"])
def test_a_clone_that_is_moved_and_given_another_origin_keeps_its_topics_and_a_copy_does_not(at, clone, memory, origin):
    at(first := clone("code/api", origin)).start()
    memory.remember("api-notes", "See cart.py.")
    moved = first.rename(first.with_name("backend"))
    copy = shutil.copytree(moved, moved.with_name("other"))
    if origin:
        git(moved, "remote", "set-url", "origin", "example.org:cedar/backend")
        git(copy, "remote", "set-url", "origin", "example.org:birch/other")

    assert (project(at(moved)), recalled(at(moved))) == ("api", ["api-notes"])
    assert (project(at(copy)), recalled(at(copy))) == ("other", [])
    assert not origin or project(at(clone("laptop/backend", "example.org:cedar/backend"))) == "api"
