"""Gemini's Takeout. The samples are invented, in the shapes that public parsers report."""

import html
import sys

import pytest

from memfabric import Invalid
from tests.importing.samples import entries, names, zipped

RYE = "archive/2026-01-05-how-long-does-rye-rise"
REPLY = (
    "<p>About <strong>four hours</strong> &amp; no more.</p>\n<ul>\n<li><p>Keep it warm</p></li>\n<li>See "
    '<a href="https://example.com/rye">this</a></li>\n</ul>\n<pre><code># hot\nif t &lt; 4:\n    wait()\n</code></pre>'
    "<table><tr><th>Flour</th><td>500 g</td></tr></table>"
)
SAID = [
    ("2026-01-05", "User", "How long does rye rise?"),
    (
        "2026-01-05",
        "Gemini",
        "About **four hours** & no more.\n\n* Keep it warm\n* See [this](https://example.com/rye)\n\n"
        "```\n# hot\nif t < 4:\n    wait()\n```\n\n|  |  |\n| --- | --- |\n| Flour | 500 g |",
    ),
    ("2026-01-06", "User", "And <spelt>?\nLog: Jan 1, 2020, 1:00:00 AM UTC"),
    ("2026-01-06", "Gemini", "Two."),
]
# The newest is first: the title, the day of January, the reply, and the chat.
ACTIVITIES = [
    ("Prompted And <spelt>?\nLog: Jan 1, 2020, 1:00:00 AM UTC", 6, "<p>Two.</p>", "a1"),
    ("Used Gemini Apps", 6, "", None),
    ("Prompted Name a fig", 5, "", "b2"),
    ("Prompted How long does rye rise?", 5, REPLY, "a1"),
]


def as_json(activities, header="Gemini Apps"):
    records = []
    for title, day, reply, chat in activities:
        record = {"header": header, "title": title, "time": f"2026-01-{day:02}T10:00:00.123Z", "products": [header]}
        if reply:
            record["safeHtmlItem"] = [{"html": reply}]
        if chat:
            record["details"] = [{"name": "From Google", "url": f"https://gemini.google.com/app/{chat}"}]
        records.append(record)
    return records


def as_html(activities):
    cards = []
    for title, day, reply, chat in activities:
        typed = html.escape(title).replace("Prompted ", "Prompted\xa0").replace("\n", "<br>")
        attached = '<br>Attached 1 file.<br>-  <a href="x-1.png">x.png</a>' if reply == REPLY else ""
        link = f'<a href="https://gemini.google.com/app/{chat}">link</a>' if chat else ""
        cards.append(
            '<div class="outer-cell mdl-cell"><div class="mdl-grid">'
            '<div class="header-cell"><p class="mdl-typography--title">Gemini Apps<br></p></div>'
            f'<div class="content-cell mdl-typography--body-1">{typed}{attached}<br>'
            f"Jan {day}, 2026, 11:00:00\u202fAM CET<br>{reply}</div>"
            f'<div class="content-cell mdl-typography--caption"><b>Details:</b><br>{link}</div></div></div>'
        )
    return f"<html><head><style>{'p {}' * 35_000}</style></head><body>{''.join(cards)}</body></html>"


EXPORTS = {"MyActivity.json": as_json(ACTIVITIES), "MyActivity.html": as_html(ACTIVITIES)}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_chat_becomes_a_file_and_the_other_form_of_the_export_adds_nothing(memory, upload, name):
    report = upload(name, EXPORTS[name])
    assert (report.format, report.chats_to_digest) == ("Gemini Takeout", 2)
    assert entries(memory, RYE) == SAID
    assert [skip.what for skip in report.skipped] == ["“Used Gemini Apps”"]
    assert [upload(*export).id for export in EXPORTS.items()] == [None, None]


@pytest.mark.parametrize("name", EXPORTS)
def test_the_rest_of_a_takeout_is_named(memory, upload, name):
    files = {
        f"Takeout/My Activity/Gemini Apps/{name}": EXPORTS[name],
        "Takeout/My Activity/Search/MyActivity.json": as_json([("Searched for rye", 5, "", None)], "Search"),
        "Takeout/archive_browser.html": "<html>An index",
    }
    assert len(upload("takeout-2026.zip", zipped(files)).skipped) == 3
    assert (names(memory), len(names(memory, archive=True))) == ([], 2)


def test_an_export_without_links_gives_a_file_for_each_day_in_any_language(memory, upload):
    activities = [("Zapytano: Po co?", 6, "<p>Bo tak.</p>", None), ("送信したメッセージ: 味噌", 5, "", None)]
    upload("activity.json", as_json(activities, "Gemini アプリ"))
    said = [[text for *_, text in entries(memory, name)] for name in names(memory, archive=True)]
    assert said == [["味噌"], ["Zapytano: Po co?", "Bo tak."]]


def test_a_canvas_is_kept(memory, upload):
    [record] = as_json([("Created Gemini Canvas titled Menu", 5, "", None)])
    upload("MyActivity.json", [record | {"subtitles": [{"name": "Rye, 4 euros"}]}])
    assert memory.search("euros").files


@pytest.mark.parametrize("name", EXPORTS)
def test_a_missing_extra_is_named(upload, monkeypatch, name):
    for module in "bs4", "markdownify":
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Invalid, match="`documents` extra"):
        upload(name, EXPORTS[name])
