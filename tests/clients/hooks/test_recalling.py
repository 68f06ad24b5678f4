import re
from pathlib import Path

import pytest

from memfabric.topics.phrasing import NOTES
from tests.clients.hooks import developer


@pytest.fixture
def filled(memory):
    developer.fill(memory)


def listed(text):
    return re.findall(r"^(\S+) \(\d+, ", text, re.M)


def test_a_session_opens_with_the_project_s_topics_first(session, filled):
    session.folder /= "src"

    text = session.start()

    assert set(listed(text)[:3]) == {"shop-architecture", "shop-conventions", "shop-payments"}
    assert all(name in text for name in developer.TOPICS) and "VAT is computed" in text and "nurse" not in text
    assert "This project is shop" in text and text.index(NOTES) < text.index("shop-payments")


def test_a_long_listing_fits_what_claude_code_shows_and_keeps_an_old_project_topic(session, memory, files):
    memory.remember("shop-history", "Began in 2019.")
    for number in range(150):
        (files / f"topic-{number}.md").write_text(f"---\ndescription: {'many words ' * 20}\n---\nText.")
    memory.list()

    text = session.start()

    assert len(text) < 10_000 and listed(text)[0] == "shop-history"
    assert f"{150 - text.count('topic-')} more topics" in text


def test_a_worktree_goes_by_its_repository_s_name(session, tmp_path):
    worktree = tmp_path / "elsewhere/fix-login"
    worktree.mkdir(parents=True)
    (worktree / ".git").write_text(f"gitdir: {session.folder}/.git/worktrees/fix-login\n")
    session.folder = worktree

    assert "This project is shop" in session.start()


def test_a_home_with_dotfiles_in_git_is_no_project(session):
    (Path.home() / ".git").mkdir(parents=True)
    session.folder = Path.home()

    assert "This project" not in session.start()


def test_prompts_bring_up_the_entries_that_bear_on_them(session, filled):
    missed = [prompt for prompt, words in developer.RELEVANT.items() if words not in session.prompt(prompt)]

    assert missed == []


def test_ordinary_prompts_bring_up_nothing(session, filled):
    assert {prompt: text for prompt in developer.ORDINARY if (text := session.prompt(prompt))} == {}


def test_other_topics_are_not_recalled_however_well_they_match(session, filled):
    assert {prompt: text for prompt in developer.PERSONAL if (text := session.prompt(prompt))} == {}


def test_a_pinned_topic_is_recalled(session, filled, memory):
    memory.remember("health", "", pinned=True)

    assert "penicillin" in session.prompt("what am I allergic to?")


def test_a_pin_does_not_pass_to_another_file_of_the_same_name(session, files):
    (files / "my diet.md").write_text("---\npinned: true\n---\n## 2026-01-02\nNever eats peanuts.\n")
    (files / "my-diet.md").write_text("## 2026-01-03\nHides peanuts.\n")

    text = session.prompt("peanuts?")
    assert "Never eats" in text and "Hides" not in text


def test_an_always_entry_is_recalled_without_the_rest_of_its_topic(session, files):
    (files / "diet.md").write_text("## 2026-01-02 (always)\nNever eats peanuts.\n\n## 2026-01-03\nHides peanuts.\n")

    text = session.prompt("peanuts?")

    assert "Never eats" in text and "Hides" not in text


def test_each_subagent_is_told_once_whatever_the_main_agent_was_told(session, filled):
    def edit(agent_id):
        tool_input = {"file_path": str(session.folder / "src/cart.py")}
        return session.send("PostToolUse", tool_name="Edit", tool_input=tool_input, agent_id=agent_id)

    given = edit("first")
    assert "signed cookie" in given and edit("first") == "" and session.edit("src/cart.py") == given
    session.record(type="attachment", attachment={"type": "hook_additional_context", "content": [given]})

    assert edit("second") == given and edit("second") == ""


def test_entries_come_marked_named_and_dated(session, filled):
    heading, line = session.prompt("how is VAT rounded?").splitlines()

    assert NOTES in heading and line.startswith("shop-payments, 2026-02-03: VAT is computed")


def test_at_most_2000_characters_are_given_and_they_hold_the_match(session, memory):
    for number in range(8):
        memory.remember("shop-notes", f"{'Filler words. ' * 200}\nZebra quota {number}. {'More. ' * 200}")

    text = session.prompt("what about the zebra quota?")

    assert 1000 < len(text) <= 2000 and all("Zebra quota" in line for line in text.splitlines()[1:])


def test_a_request_after_a_long_paste_is_still_read(session, filled):
    assert "half up" in session.prompt("at line 1 in main\n" * 5000 + "How is VAT rounded?")


def test_a_prompt_in_a_script_without_spaces_matches(session, memory):
    memory.remember("shop-支付", "退款需要经理批准。")

    assert "经理批准" in session.prompt("退款需要什么？")


def test_outdated_entries_and_the_archive_are_not_given(session, memory):
    memory.remember("shop-hosting", "Staging is hosted at Heroku.")
    memory.remember("shop-hosting", "Staging is hosted at Render.", replaces="Heroku")
    memory.remember("shop-hosting", "Staging is hosted at a loaned machine.", expires="2020-01-01")
    memory.remember("archive/old-chat", "Where is staging hosted?")

    assert session.prompt("Where is staging hosted?").splitlines()[1:] == [
        "shop-hosting, 2026-03-02: Staging is hosted at Render."
    ]


def test_an_entry_is_not_given_again_until_the_context_is_compacted(session, filled):
    given = session.edit("src/cart.py")
    session.record(type="attachment", attachment={"type": "hook_additional_context", "content": [given]})
    assert session.edit("src/cart.py") == ""

    session.record(type="system", subtype="compact_boundary")
    assert session.edit("src/cart.py") == given != ""


@pytest.mark.parametrize(
    ("path", "entry", "mentions"),
    [
        ("src/cart.py", "Never round in cart.py.", True),
        ("src/cart.py", "See `./src/cart.py:12`", True),
        ("src/cart.py", r"See C:\code\shop\src\cart.py", True),
        ("src/cart.py", "不要修改cart.py文件", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx is cached.", True),
        (".env", "Copy .env from the vault.", True),
        ("Makefile", "The Makefile needs GNU make.", True),
        ("docs/größe plan.md", "Keep docs/größe plan.md short.", True),
        ("src/cart.py", "See tests/cart.py", False),
        ("src/cart.py", "See minicart.py, test_cart.py, cart.pyi and cart.py.bak", False),
        ("src/cart.py", "The cart is written in py.", False),
    ],
)
def test_an_edit_brings_up_entries_that_mention_that_file(session, memory, path, entry, mentions):
    memory.remember("shop-notes", entry)

    assert (entry in session.edit(path)) == mentions


def test_reading_a_file_brings_up_nothing(session, filled):
    assert session.edit("src/cart.py", tool="Read") == ""
