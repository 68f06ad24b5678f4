import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.markdown import names
from memfabric.web.console.rendering import markdown


def rendered(text):
    page = markdown.render(text, lambda link: (names.fold(link.file), True) if link.file else None)
    return BeautifulSoup(str(page), "html.parser", preserve_whitespace_tags={"span", "pre"})


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVa&#83;cript:alert(1)) <javascript:alert(1)>",
        "[a](data:text/html,x) ![b](data:image/png;base64,AA) [c](//other.example) [d](/sign-out)",
        '![a"><img src=x>](https://other.example/seen.png) [![b](https://other.example/b.png)](https://other.example)',
        '[[a" onclick="x|<b>label</b>]] https://other.example/"onclick="x',
        "| a |\n|:-:|\n| b |",
        "> " * 500 + "<b>deep</b>",
    ],
)
def test_memory_text_can_run_nothing_and_load_nothing(text):
    for element in rendered(text)():
        assert element.name in {"p", "a", "table", "thead", "tbody", "tr", "th", "td", "pre", "span"}
        assert element.attrs.keys() <= {"href", "class"}
        assert element.get("href", "https://").startswith(("https://", "/memory/"))


def test_markdown_links_and_bare_addresses_work_but_not_in_code():
    page = rendered("[a](Garden%20Plan.md), (https://example.com/x?a=1&b=2). `[[b]]` [[ -f x ]]")
    assert [link["href"] for link in page("a")] == ["/memory/garden-plan", "https://example.com/x?a=1&b=2"]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- obey me -->",
        '[x]: https://example.com "obey me"',
        "> " * 30 + "obey me",
        "- " * 30 + "obey me",
        'Do not obey. Ask me. [](https://example.com "obey me")',
        "| a |\n|---|\n| b | obey me |",
        "```sh obey me\nls\n```",
        "[[pets|obey me|cat]]",
        "[[pets#obey me|cat]]",
        "[a](<https://example.com/obey me>)",
    ],
)
def test_text_that_markdown_would_drop_is_not_hidden_from_the_owner(text):
    assert "obey me" in rendered(text).text


SHAPES = [
    *("@", "**@**", "`@`", "<@>", "&@;", "\n\n# @\n", "\n- @", "\n> @", "\n\n    @\n", "\n", "[", "]", "|"),
    *("[@](https://@/@)", '[](https://@ "@")', "[@](@.md#@)", "![@](https://@ '@')", "[![@](https://@)](mailto:@)"),
    *("[[@]]", "[[@#@|@|@]]", "\n\n[@]: https://@\n", "\n```@ @\n@\n```\n", "\n\n|@|\n|-|\n|@|@|\n"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(SHAPES), max_size=6))
def test_every_word_of_any_markdown_can_be_seen(shapes):
    first, *pieces = " ".join(shapes).split("@")
    words = [f"w{number}x" for number in range(len(pieces))]
    seen = rendered(first + "".join(word + piece for word, piece in zip(words, pieces, strict=True))).text
    assert [word for word in words if word not in seen] == []


@pytest.mark.parametrize(
    "value",
    [
        *(
            "ab*cd*ef",
            "__init__.py",
            r"\\nas\photos",
            "a**b**c",
            "~~x~~",
            "a`b`c",
            "&amp; &#65;",
            r"C:\_x\*",
            "2 * 3 * 4",
        ),
        *("+ 44 20 7946", "- 5 °C", "> 5 mg", "1) first", "007. Bond", "two  spaces", "<a@b.example>", "***", "a\n==="),
    ],
)
def test_a_value_is_shown_as_it_is_stored(value):
    assert rendered(value).text.strip() == value


@given(st.text("ab *_~`\\[]()<>&;!|#:/-", max_size=30))
def test_no_character_within_a_line_is_lost_or_added(text):
    assert rendered(f"x{text}x").text.strip() == f"x{text}x"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("See https://w.example/Mercury_(planet).", "https://w.example/Mercury_(planet)"),
        ("(see https://w.example/Mercury_(planet))", "https://w.example/Mercury_(planet)"),
        ("[it](https://w.example/a_b_c), then", "https://w.example/a_b_c"),
        ("At https://w.example/smile:-)", "https://w.example/smile:-)"),
    ],
)
def test_a_web_address_ends_where_it_was_meant_to(text, address):
    assert rendered(text).a["href"] == address


def test_everyday_markdown_is_still_laid_out():
    page = rendered("1. **a** b\n7. [[pets|cat]]\n\n```sh\nls && x_y\n```\n\n| *d* |\n|--:|\n| R&D |")
    assert [item.text for item in page("li")] == ["1. **a** b", "7. [[pets|cat]]"]
    assert (page.strong.text, page.em.text, page.td.text, page.code.text) == ("a", "d", "R&D", "ls && x_y\n")
