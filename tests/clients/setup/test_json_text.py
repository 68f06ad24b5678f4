import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.clients.setup import json_text

texts = st.text('a"\\/*,{}[]: \né', max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(texts, values, max_size=3)


@settings(max_examples=60)
@given(objects, objects, texts, values, st.sampled_from([None, 0, 2, "\t"]))
def test_one_member_changes_and_no_other(outer, inner, key, value, indent):
    text = json.dumps({**outer, "servers": inner}, indent=indent)

    added = json_text.put(text, ("servers", key), value)
    removed = json_text.remove(added, ("servers", key))

    assert json.loads(added) == {**outer, "servers": {**inner, key: value}}
    assert json.loads(removed) == {**outer, "servers": {k: v for k, v in inner.items() if k != key}}


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "servers": {}\n}\n',
        '{\r\n\t"servers": {\r\n\t\t"a": 1.50\r\n\t}\r\n}',
        '{\n  // Mine\n  "servers": {\n    /* "b": 1, */\n    "a": "https://x.test/*", // Why\n  },\n}\n',
    ],
)
def test_adding_and_removing_gives_back_every_byte(text):
    added = json_text.put(text, ("servers", "new"), {"args": ["x"]})

    assert json_text.parse(added)["servers"]["new"] == {"args": ["x"]}
    assert json_text.remove(added, ("servers", "new")) == text


def test_a_comment_stays_when_the_member_after_it_goes():
    text = '{\n  "a": 1, // Why, then\n  "b": 2\n}'

    assert json_text.remove(text, ("b",)) == '{\n  "a": 1 // Why, then\n}'


@settings(max_examples=200)
@given(values, values, st.sampled_from([" // Note {}\n", " /* Note {} */ "]))
def test_no_change_loses_a_comment(old, new, comment):
    lines = json.dumps({"a": old, "b": 1}, indent=0).split("\n")
    text = "".join(line + comment.format(number) for number, line in enumerate(lines))

    changed, removed = json_text.put(text, ("a",), new), json_text.remove(text, ("a",))

    assert (json_text.parse(changed), json_text.parse(removed)) == ({"a": new, "b": 1}, {"b": 1})
    for edited in changed, removed:
        assert sorted(map(int, re.findall(r"Note (\d+)", edited))) == list(range(len(lines)))


def test_json5_keeps_its_bare_keys_single_quotes_and_comments():
    text = "// Mine\n{\n  port: 0x1F, half: .5,\n"
    text += "  servers: {\n    a: {url: 'http://x/*\"', $b: ['it\\'s',]}, // Why\n  },\n}\n"

    added = json_text.put(text, ("servers", "new"), {"args": ["x"]})

    assert json_text.parse(added, is_json5=True)["servers"] == {
        "a": {"url": 'http://x/*"', "$b": ["it's"]},
        "new": {"args": ["x"]},
    }
    assert json_text.remove(added, ("servers", "new")) == text
