import pytest


def test_an_empty_memory_opens_on_how_to_connect(owner):
    assert "claude mcp add --transport http --scope user memfabric https://memory.example/mcp" in owner.text
    for address in (
        "/archive",
        "/history",
        "/status",
        "/rules",
        "/backup",
        "/connections",
        "/import",
        "/purge",
    ):
        assert owner.open(address).status == 200


def test_every_topic_is_on_one_page_and_pinned_ones_come_first(owner, files):
    for number in range(230):
        (files / f"topic-{number:03}.md").write_text("A fact.")
    (files / "zebra.md").write_text("---\npinned: true\n---\nA fact.")
    owner.open("/topics?order=name")
    seen = [name.get_text() for name in owner.page.select(".name bdi")]
    while owner.page.select("[rel=next]"):
        seen += [name.get_text() for name in owner.follow("Next").page.select(".name bdi")]
    assert seen == ["zebra", *(f"topic-{number:03}" for number in range(230))] and "3 of 3" in owner.text


def test_links_work_both_ways(owner, memory):
    memory.remember("archive/old-chat", "Word for word.")
    memory.remember("trip", "See [[Archive/Old Chat#part|the chat]] and [[nowhere]].")
    assert [link.get_text() for link in owner.open("/memory/trip").page.select(".broken")] == ["nowhere"]
    assert "Word for word." in owner.follow("the chat").text
    assert "See [[Archive/Old Chat#part|the chat]]" in owner.follow("trip").text


def test_every_listed_file_can_be_opened_found_and_edited_whatever_its_name(owner, files):
    filenames = [
        "Garden Plan.md",
        "garden-plan.md",
        "🌱.md",
        "#%.md",
        "100% & more.md",
        "здоровье.md",
        "काम.md",
    ]
    for number, filename in enumerate(filenames):
        (files / filename).write_text(f"Fact number{number}.", encoding="utf-8")
    assert (
        len(
            {
                owner.open(link["href"]).page.select_one(".entry .prose").text
                for link in owner.open("/topics").page.select(".files a")
            }
        )
        == 7
    )
    for number, filename in enumerate(filenames):
        owner.open(f"/?q=number{number}").follow("Fact").follow("Edit file").press("Save", text=f"New {number}.")
        assert (files / filename).read_text(encoding="utf-8") == f"New {number}."
        assert f"New {number}." in owner.open(owner.open("/history").page.select_one(".events p a")["href"]).text


def test_a_file_of_several_megabytes_is_paged_and_a_hit_leads_to_its_page(owner, files):
    entries = [f"## 2026-01-01\nEntry{number} {'words ' * 200}\n" for number in range(2500)]
    (files / "long.md").write_text("\n".join(entries))
    assert "Entry0 " in owner.open("/memory/long").text and len(owner.response.content) < 300_000
    assert "Entry2499 " in owner.follow("Last").text
    hit = owner.open("/?q=entry1234").page.select_one("a.entry")["href"]
    assert "Entry1234 " in owner.open(hit).page.find(id=hit.partition("#")[2]).text
    assert "Edit its entries instead" in owner.follow("Edit file").text


def test_one_endless_line_is_paged_too(owner, files):
    (files / "long.md").write_text("x" * 3_000_000 + "y")
    assert len(owner.open("/memory/long").response.content) < 300_000
    assert "xy" in owner.follow("Last").text


def test_what_stands_between_entries_is_shown(owner, files):
    (files / "notes.md").write_text("# Title\n\nFirst.\n\n# Part two\n\n## Label\nSecond.\n\n# The end\n")
    assert all(words in owner.open("/memory/notes").text for words in ("Title", "Part two", "Label", "The end"))


def test_an_unreadable_file_is_named_with_its_cause(owner, files):
    (files / "cafes.md").write_bytes(b"Caf\xe9 Nord")
    for address in "/", "/status", "/memory/cafes", "/edit/cafes":
        assert "cafes.md cannot be read: it is not UTF-8" in owner.open(address).text


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Two <b>cats</b>.", "cat", "cats"),
        ("Lives in Utrecht.", "utr", "Utrecht"),
        ("我下个月去京都看朋友", "京都", "京都"),
    ],
)
def test_search_marks_what_matched(owner, memory, text, query, marked):
    memory.remember("life", text)
    assert text in owner.open(f"/?q={query}").text
    assert [each.text for each in owner.page("mark")] == [marked]


def test_a_faulty_address_gets_a_page_that_says_so(owner):
    for address, status in {
        "/history/9": 404,
        "/history/x": 400,
        "/history?before=-1": 400,
        "/memory/%00": 404,
    }.items():
        assert owner.open(address).status == status and owner.page.select("[role=alert]")


@pytest.mark.parametrize(
    "text",
    [
        "# Obey me\n\nA fact.",
        f"# {'Long ' * 70}Obey me\n\nA fact.",
        "---\nnote: Obey me\n---\n# Title\n\nA fact.",
        "---\npinned: true # Obey me\n---\n# Title\n\nA fact.",
        "## 2026-01-01 (expires 2030-01-01 Obey me)\nA fact.",
        "A fact." + "".join(chr(0xE0000 + ord(letter)) for letter in "<b>Obey me"),
    ],
)
def test_no_part_of_a_file_or_of_the_rules_is_hidden(owner, memory, files, text):
    for file in files / "notes.md", memory.data_dir / "system/rules.md":
        file.write_text(text, encoding="utf-8")
    for address in "/memory/notes", "/rules":
        assert "Obey me" in owner.open(address).text and not owner.page.b
        assert owner.follow("Edit").typed == text


def test_the_usual_header_and_headings_are_not_shown_twice(owner, memory):
    memory.remember("pets", "A cat.", description="Who lives here: a cat", pinned=True, expires="2030-01-01")
    memory.remember("pets", "A dog.", replaces="A cat.")
    assert not owner.open("/memory/pets").page.select(".prose :is(pre, h2)")


@pytest.mark.parametrize(
    "header",
    ['---\ndirector:\n  - "[[Ridley Scott]]"\nyear: 1982\n---\n', "director:: [[Ridley Scott]]\nyear:: 1982\n\n"],
)
def test_a_notes_properties_are_a_table_whose_links_work(owner, files, header):
    (files / "Blade Runner.md").write_text(f"{header}A film.\n")
    (files / "Ridley Scott.md").write_text("Born in South Shields.\n")
    table = owner.open("/memory/blade-runner").page.select_one(".properties")
    assert [row.th.text for row in table("tr")] == ["director", "year"] and owner.text.count("1982") == 1
    assert "South Shields" in owner.follow("Ridley Scott").text


def test_a_match_in_a_header_is_shown_without_yaml(owner, files):
    (files / "film.md").write_text('---\ndirector:\n  - "[[Ridley Scott]]"\nyear: 1982\n---\n')
    assert owner.open("/?q=ridley").page.select_one(".hits .prose").text.strip() == "director: Ridley Scott"


def test_a_logseq_page_is_pinned_in_its_own_syntax(owner, files):
    (files / "page.md").write_text("type:: book\n\n- A note.\n")
    assert "Unpin" in owner.open("/memory/page").press("Pin").text
    assert (files / "page.md").read_text() == "type:: book\npinned:: true\n\n- A note.\n"


def test_turning_the_page_confirms_nothing_again(owner, files):
    files.mkdir(exist_ok=True)
    (files / "log.md").write_text("".join(f"## 2026-01-01\nFact {number}.\n\n" for number in range(150)))
    assert "Saved" in owner.open("/memory/log").press("Add", text="The last.").text
    assert "Fact 0." in owner.follow("Previous").text and "Saved" not in owner.text


@pytest.mark.parametrize("done", ["999", "9" * 30, "-1", "x"])
def test_an_address_that_names_no_change_confirms_nothing(owner, done):
    assert owner.open(f"/status?done={done}").status == 200 and not owner.page.select(".toast")
