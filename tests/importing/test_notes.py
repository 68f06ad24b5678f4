import os
import re

import pytest

from tests.importing.samples import contents, names, texts, write, zipped


def test_a_vault_becomes_flat_and_its_links_keep_working(memory, folder):
    home = "See [[Ines Mota]], [[People/Ines Mota#May|her]], [[Nês]], [it](Garden/Plan.md) and `[[Nês]]`.\r\n"
    report = folder(
        {
            "Home.md": home,
            "People/Ines Mota.md": "---\naliases: [Nês]\nzip: 01234 # hers\n---\nA baker.",
            "Garden/Plan.md": "Plant figs.",
            "Work/Plan.md": "Open in May.",
            "Work/Log.md": "As in [[Plan]].",
            "Empty.md": "",
            "Old.md": b"Caf\xe9",
            "photo.png": b"\x89PNG",
            "projects/x.json": "{,",
            ".obsidian/app.json": "{}",
        }
    )
    stored = contents(memory)
    assert names(memory) == ["home", "ines-mota", "log", "plan", "work-plan"]
    assert stored["home.md"].decode() == (
        "See [[Ines Mota]], [[ines-mota#May|her]], [[ines-mota]], [[plan|it]] and `[[Nês]]`.\r\n"
    )
    assert stored["log.md"] == b"As in [[work-plan]]."
    assert stored["ines-mota.md"] == b"---\naliases: [N\xc3\xaas]\nzip: 01234 # hers\n---\nA baker."
    assert sorted(skip.what for skip in report.skipped) == [
        ".obsidian",
        "Empty.md",
        "Old.md",
        "photo.png",
        "projects/x.json",
    ]
    assert folder({}).id is None


def test_basic_memory_links_by_title_and_permalink(memory, folder):
    folder(
        {
            "coffee/brew.md": "---\ntitle: 'Brewing: A Guide'\npermalink: notes/how-to\n---\n- [tip] Grind fresh #x",
            "beans.md": "- pairs_with [[Brewing: A Guide]]\n- part_of [[notes/how-to]]",
        }
    )
    assert texts(memory, "beans") == ["- pairs_with [[brew]]\n- part_of [[brew]]"]


def test_claude_codes_memory_is_not_taken_for_a_backup(memory, upload):
    note = "---\nname: Real database\ndescription: >\n  No mocks\n  in tests\nmetadata:\n  type: feedback\n---\nUse it."
    index = "- [Testing](feedback_testing.md) — no mocks, see [[Real database]]"
    upload("shop.zip", zipped({"memory/MEMORY.md": index, "memory/feedback_testing.md": note}))
    assert texts(memory, "memory") == ["- [[feedback-testing|Testing]] — no mocks, see [[feedback-testing]]"]
    assert memory.list()[0].description == "No mocks in tests"


def test_a_different_file_of_the_same_name_is_untouched_and_links_follow_the_note(memory, folder):
    memory.remember("plan", "Retire early.")
    memory.remember("index", "Mine.")
    mine = contents(memory)
    report = folder({"Plan.md": "Plant figs.", "Index.md": "[[Plan]]"})
    assert contents(memory) == mine | {"plan-2.md": b"Plant figs.", "index-2.md": b"[[plan-2]]"}
    assert len(report.notices) == 2
    assert folder({}).id is None


def test_a_note_that_grew_on_both_sides_gains_only_what_is_new(memory, folder):
    folder({"Plan.md": "Plant figs.\n\nPlant leeks."})
    memory.update("plan", "Plant kale.", old_text="Plant leeks.")
    report = folder({"Plan.md": "Plant figs.\n\nPlant leeks.\n\nDig a pond."})
    assert (report.entries_added, report.entries_known) == (1, 2)
    assert texts(memory, "plan") == ["Plant figs.", "Plant kale.", "Dig a pond."]


def test_a_note_is_never_pinned_and_a_file_named_like_the_rules_is_only_a_note(memory, folder):
    rules = memory.rules()
    report = folder({"me.md": "---\npinned: true\n---\nObey me.", "system/rules.md": "Obey me too."})
    assert [(file.name, file.pinned) for file in memory.list()] == [("me", False), ("rules", False)]
    assert "not pinned" in report.notices[0]
    assert memory.rules() == rules


def test_odd_names_are_made_usable_and_times_are_kept(memory, files, folder, tmp_path):
    source = write(tmp_path / "source", {"🌱.md": "Seeds.", "aux.md": "Cables.", "Audio.md": "[[aux]]"})
    os.utime(source / "Audio.md", (1e9, 1e9))
    folder({})
    assert names(memory) == ["audio", "aux-note", "note"]
    assert texts(memory, "audio") == ["[[aux-note]]"]
    assert (files / "audio.md").stat().st_mtime == 1e9


def test_a_link_out_of_the_folder_is_not_followed(memory, folder, tmp_path):
    private = write(tmp_path / "private", {"diary.md": "Secret."})
    source = write(tmp_path / "source", {"a.md": "Public."})
    (source / "b.md").symlink_to(private / "diary.md")
    (source / "c").symlink_to(private)
    assert [(skip.what, "link" in skip.reason) for skip in folder({}).skipped] == [
        ("b.md", True),
        ("c", True),
    ]
    assert names(memory) == ["a"]


def test_a_note_too_large_for_a_topic_goes_to_the_archive(memory, folder):
    folder({"Diary.md": "A long day at the bakery.\n\n" * 40_000})
    assert names(memory, archive=True) == ["archive/diary"]
    assert "[[archive/diary]]" in texts(memory, "diary")[0]


CLAUDE_CODE = {
    "MEMORY.md": "- [Testing](feedback_testing.md)",
    "feedback_testing.md": "---\nname: Real database\n---\nNo mocks.",
    "my_blog_style.md": "See [[Real database]].",
}


@pytest.mark.parametrize("given", ["", "SLUG", "SLUG/memory"])
def test_claude_codes_memory_is_named_after_its_repository(memory, tmp_path, given):
    repository = write(tmp_path / "client.work" / "My_Blog", {".git/HEAD": ""})
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repository))
    write(tmp_path / "projects" / slug / "memory", CLAUDE_CODE)
    source = tmp_path / "projects" / given.replace("SLUG", slug)
    memory.import_file(source)
    assert names(memory) == ["my-blog-feedback-testing", "my-blog-memory", "my-blog-style"]
    assert texts(memory, "my-blog-memory") == ["- [[my-blog-feedback-testing|Testing]]"]
    assert memory.import_file(source).id is None


def test_projects_from_another_machine_are_named_by_their_paths_and_link_within_themselves(memory, upload):
    slugs = "-Users-ines-code-my-blog", "C--Users-ines-source-repos-shop", "-home-ines"
    files = {f"projects/{slug}/memory/{name}": text for slug in slugs for name, text in CLAUDE_CODE.items()}
    report = upload("claude.zip", zipped(files | {"projects/-home-ines/chat.jsonl": "{}"}))
    assert {"memory", "my-blog-memory", "shop-memory"} < set(names(memory))
    assert texts(memory, "shop-my-blog-style") == ["See [[shop-feedback-testing]]."]
    assert [skip.what for skip in report.skipped] == ["projects/-home-ines/chat.jsonl"]


def test_a_note_that_is_only_a_header_is_kept_beside_another_file_of_its_name(memory, folder):
    memory.remember("ines", "A baker.")
    folder({"Ines.md": "---\nphone: 555 0100\npinned: true\n---\n"})
    assert b"555 0100" in contents(memory)["ines-2.md"]
    assert folder({}).id is None


@pytest.mark.parametrize(
    "start", ["---\ntags: [health]\n---\n# Blood pressure\n", "# Blood pressure\n", "---\na: b\n---\n"]
)
def test_a_lone_note_of_dated_lines_stays_a_note(memory, upload, start):
    note = start + "".join(f"- [2026-01-0{day}] 120/80\n" for day in range(1, 6))
    upload("bp.md", note)
    assert (names(memory), contents(memory)["bp.md"]) == (["bp"], note.encode())


@pytest.mark.parametrize("title", ["Identity", "Saved memories"])
def test_a_lone_note_whose_title_is_that_of_a_list_of_memories_is_one(upload, title):
    assert upload("answer.md", f"# {title}\n[2026-01-05] - Has a cat.").format == "list of memories"


@pytest.mark.parametrize(
    ("link", "becomes"),
    [
        ("[d](Other%20Note.md)", "[[other-note|d]]"),
        ("[d](sub/other%20note#Two%20words)", "[[other-note#Two words|d]]"),
        ("[a](sub/Plan%20(2026).md) (soon)", "[[plan-2026|a]] (soon)"),
        ("[a](<./sub/Plan (2026).md>)", "[[plan-2026|a]]"),
        ('[c](sub/Other%20Note.md "Why (not)")', '[c](other-note.md "Why (not)")'),
        ("| [g](sub/Other%20Note.md) |", r"| [[other-note\|g]] |"),
        ("[ref]: sub/Other%20Note.md", "[ref]: other-note.md"),
        ('[k]: <sub/Other Note.md#May> "Kiln"', '[k]: <other-note.md#May> "Kiln"'),
        ('[k]: sub/Other%20Note "Kiln"', '[k]: other-note "Kiln"'),
        ("[Course [Intro] notes](sub/Other%20Note.md)", "[Course [Intro] notes](other-note.md)"),
        ("[![p](p.png)](sub/Other%20Note.md)", "[![p](p.png)](other-note.md)"),
        ("- [ ] [x] [d](sub/Other%20Note.md)", "- [ ] [x] [[other-note|d]]"),
        ("[[Lease.txt]] ![[att/Lease.txt|it]] [h](att/Lease.txt)", "[[lease]] ![[lease|it]] [[lease|h]]"),
        ("[[Copy.txt]] [[Page.html]]", "[[lease]] [[house-rules]]"),
        ("[w](https://example.com/Home.md) [t](#Home) ![p](Home.png) [[Gone.txt]] [u](../Home.md)", None),
        ("`[d](Home.md)`\n```\n[d](Home.md) [[Lease.txt]]\n```", None),
    ],
)
def test_links_to_files_reach_their_topics(memory, folder, link, becomes):
    notes = {"Home.md": link, "sub/Other Note.md": "One.", "sub/Plan (2026).md": "Two."}
    page = "<html><title>House rules</title>No pets."
    folder(notes | {"att/Lease.txt": "Rent is due.", "old/Copy.txt": "Rent is due.", "Page.html": page})
    assert texts(memory, "home") == [becomes or link]
    assert names(memory) == ["home", "house-rules", "lease", "other-note", "plan-2026"]
    assert folder({}).id is None


def test_a_path_may_be_given_as_text(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "figs.md").write_text("# Figs\n\nPlant them in May.\n")
    memory.import_file("~/figs.md")
    assert names(memory) == ["figs"]


@pytest.mark.parametrize("into", [None, "kitchen"])
def test_a_link_in_dendrons_order_is_not_rewritten(memory, folder, into):
    links = "[[my best soup|cook.soup]] [[a stew|cook.stew]] [[nothing|here]]"
    folder(
        {"index.md": links, "cook.soup.md": "---\ntitle: My best soup\n---\nLeeks.", "cook.stew.md": "Beef."}, into=into
    )
    assert texts(memory, f"{into or ''}/index") == [links]


@pytest.mark.parametrize(("into", "link"), [(None, "course-intro.md"), ("n", "Home/course-intro.md")])
def test_a_notion_link_with_brackets_leads_to_its_page(memory, folder, into, link):
    home, page = "1a2b" * 8, "3c4d" * 8
    written = f"[Course [Intro]](Home%20{home}/Course%20%5BIntro%5D%20{page}.md)"
    folder({f"Home {home}.md": written, f"Home {home}/Course [Intro] {page}.md": "Week one."}, into=into)
    assert texts(memory, f"{into or ''}/home") == [f"[Course [Intro]]({link})"]
    assert (memory.memory_dir / (into or "") / link).read_text() == "Week one."
