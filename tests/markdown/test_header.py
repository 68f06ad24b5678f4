import pytest

from memfabric.markdown import edits, header
from memfabric.markdown.document import Document

NOT_YAML = [
    "created: {{date}}",
    "title: Spring: plan",
    "created: <% tp.date.now('YYYY: MM') %>",
    "related: [[A]], [[B]]",
    "author: @sam",
    'quote: "left open',
    "list:\n\t- with a tab",
    "<<<<<<< HEAD\nzip: 1\n=======\nzip: 2\n>>>>>>> main",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("slip", NOT_YAML)
def test_a_slip_in_one_field_costs_no_other_and_makes_no_second_header(slip, newline):
    text = f"---\n{slip}\n---\nBody".replace("\n", newline)
    edited = edits.set_header(Document(text), pinned=True, description="The plan")
    assert edited == f"---\n{slip}\ndescription: The plan\npinned: true\n---\nBody".replace("\n", newline)
    document = Document(edited)
    assert (document.header.pinned, document.header.description, document.body) == (True, "The plan", "Body")


@pytest.mark.parametrize(
    "header",
    [
        "---\ndescription: Spring: plan\npinned: true\n---",
        "---\ndescription: Spring: plan\na stray line\npinned: true\n---",
        "---\ndescription: Spring: plan\npinned:true\n---",
        "---\ndescription: Spring: plan\npinned: true\n...",
        "<<<<<<< HEAD\n=======\n---\ndescription: Spring: plan\npinned: true\n---\n>>>>>>> main",
        "---\n<<<<<<< HEAD\ndescription: Spring: plan\npinned: true\n=======\npinned: false\n>>>>>>> main\n---",
    ],
)
def test_the_pin_holds_in_a_header_that_is_not_quite_yaml(header):
    read = Document(f"{header}\nBody").header
    assert (read.pinned, read.description) == (True, "Spring: plan")


@pytest.mark.parametrize("between", ["# Shopping", "Note: buy milk\nand then some eggs"])
def test_prose_between_two_rules_stays_in_the_body_when_the_file_is_pinned(between):
    text = f"---\n{between}\n---\nMilk"
    assert Document(edits.set_header(Document(text), pinned=True)).body == text


def test_the_last_of_two_equal_keys_is_the_one_read_and_set():
    text = "---\npinned: true\npinned: true\n---\n"
    assert not Document(edits.set_header(Document(text), pinned=False)).header.pinned


@pytest.mark.parametrize("opening", ["", "- ", "---\npinned: true\n---\n"])
def test_logseq_page_properties_are_read(opening):
    document = Document(f"{opening}title:: Anita Rao\r\nalias:: Nita, [[Rao, Anita]]\r\ntags:: #friend\r\n\r\n- Climbs")
    header = document.header
    assert (header.title, header.aliases, header.tags) == ("Anita Rao", ("Nita", "Rao, Anita"), ("friend",))
    assert document.first_line == "- Climbs"


def test_merge_markers_are_noticed_except_in_code():
    markers = "<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> main\n"
    assert Document(markers).has_merge_markers
    assert not Document(f"Title\n=======\n```\n{markers}```").has_merge_markers


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("title:: Soup\n\n- Leeks\n", "title:: Soup\ndescription:: What to cook\npinned:: true\n\n- Leeks\n"),
        ("- description:: Old\r\n- Leeks\r\n", "- description:: What to cook\r\n  pinned:: true\r\n- Leeks\r\n"),
    ],
)
def test_a_logseq_page_is_pinned_and_described_in_its_own_syntax(page, expected):
    text = edits.set_header(Document(page), description="What to cook", pinned=True)
    assert text == expected
    assert (Document(text).header.pinned, Document(text).header.description) == (True, "What to cook")
    assert not Document(edits.set_header(Document(text), pinned=False)).header.pinned


def test_properties_give_each_field_as_a_list():
    text = '---\nby: "[[Scott]]"\nsee: [[Alien]]\ntags: [a, b]\n---\nrating:: 7\n'
    assert header.properties(text) == {"by": ["[[Scott]]"], "see": ["[[Alien]]"], "tags": ["a", "b"], "rating": ["7"]}
