"""Gemini's chats in a Google Takeout: `My Activity/Gemini Apps/MyActivity.json`, or the same as HTML.

The export is a list of activities, the newest first. A prompt is one activity, with the reply as HTML. Newer exports
link each activity to its chat. In older ones nothing tells the chats apart, so each day becomes one file.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from memfabric.importing.formats import documents, records
from memfabric.importing.formats.bundle import Format, Member
from memfabric.importing.formats.records import Record, identity, items, mapping, moment, text
from memfabric.importing.sources import KEYS_MASKED, Item, Passage, Skip, Transcript
from memfabric.markdown.dates import find_date
from memfabric.markdown.passages import excerpt, fenced
from memfabric.masking import mask_keys

_PRODUCT = re.compile(r"\b(?:Gemini|Bard)\b")
# Takeout words the title in the account's language. With any other opening, the whole title is kept as the prompt.
_PROMPTED = re.compile(r"(?:Prompted|Branched|Eingegebener Prompt:|送信したメッセージ:)\s")
_CHAT_LINK = re.compile(r"gemini\.google\.com/(?:[\w/-]+/)?app/([0-9a-z]+)")
_CARD = re.compile(rb"""mdl-typography--title["']?>\s*[^<]{0,30}(?:Gemini|Bard)""")
_CARD_START = re.compile(r"""(?=<div class=["']outer-cell)""")
_TIMESTAMP = re.compile(r"(?=.*\b20\d\d).{0,45}\d\d?[:.]\d\d[:.]\d\d.{0,20}")
_ATTACHED = re.compile(r"\nAttached \d+ files?\.(?:\n-.*)*\Z")
_STYLES_BYTES = 1 << 19  # The first card comes after some 140 KB of styles.


class _Activity(NamedTuple):
    title: str
    when: date | None
    reply: str
    chat: str  # The id of its chat, if the export has one.
    canvas: str = ""  # The text of a document that it made.


def _fits(record: Record) -> bool:
    return "time" in record and "title" in record and bool(_PRODUCT.search(text(record.get("header"))))


def _is_page(member: Member) -> bool:
    return member.suffix in (".html", ".htm") and bool(_CARD.search(member.start(_STYLES_BYTES)))


def _read(members: Sequence[Member]) -> Iterator[Item]:
    skipped: list[Skip] = []
    for member in members:
        try:
            if _is_page(member):
                activities = list(_activities_in_page(member, skipped))
            else:
                activities = list(map(_activity, records.fitting_records(member, _fits, skipped)))
        except ImportError:
            raise documents.needs_extra("Gemini's Takeout") from None
        yield from _chats(activities[::-1])
    yield from skipped


def _chats(activities: list[_Activity]) -> Iterator[Item]:
    if all(isinstance(each.when, datetime) for each in activities):
        activities.sort(key=lambda each: each.when.timestamp() if isinstance(each.when, datetime) else 0)
    chats: dict[str, list[Passage]] = defaultdict(list)
    for each in activities:
        if turns := [turn for turn in _turns(each) if turn.text.strip()]:
            chats[each.chat or (each.when.isoformat()[:10] if each.when else "undated")] += turns
        else:
            yield Skip(f"“{excerpt(each.title)}”", "It is an activity that holds no message.")
    for chat, turns in chats.items():
        title = excerpt(mask_keys(turns[0].text), 60)  # A key that is cut short would no longer be recognized.
        yield Transcript(identity("gemini", chat), title, f"Gemini chat: {title}", turns)


def _turns(activity: _Activity) -> Iterator[Passage]:
    opening = _PROMPTED.match(activity.title)
    if activity.canvas and not opening:
        yield Passage(f"{activity.title}\n\n{fenced(activity.canvas)}", "Gemini wrote a canvas", activity.when)
    elif opening or activity.reply or activity.chat:
        yield Passage(activity.title[opening.end() if opening else 0 :], "User", activity.when)
    yield Passage(activity.reply, "Gemini", activity.when)


def _activity(record: Record) -> _Activity:
    title = text(record.get("title")).strip()
    reply = "\n".join(text(mapping(each).get("html")) for each in items(record.get("safeHtmlItem")))
    link = _CHAT_LINK.search(str([record.get("details"), record.get("titleUrl")]))
    # A canvas is kept in the field that otherwise lists attachments.
    canvas = "\n".join(text(mapping(each).get("name")) for each in items(record.get("subtitles")))
    is_canvas = "Canvas" in title and not reply
    when, chat = moment(record.get("time")), link[1] if link else ""
    return _Activity(title, when, _markdown(reply), chat, canvas if is_canvas else "")


def _markdown(html: str) -> str:
    return documents.from_html(f"<body>{html}").text.strip()


def _activities_in_page(member: Member, skipped: list[Skip]) -> Iterator[_Activity]:
    """Read the cards of the HTML page. Each has the title, a line with the time, and then the reply."""
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString

    for number, html in enumerate(_CARD_START.split(member.text())[1:], 1):
        card = BeautifulSoup(html, "html.parser")
        product, body = card.select_one(".header-cell"), card.select_one(".content-cell")
        nodes = list(body.children) if body and product and _PRODUCT.search(product.get_text()) else []
        texts = {place: " ".join(node.split()) for place, node in enumerate(nodes) if isinstance(node, NavigableString)}
        if not (times := [place for place, line in texts.items() if _TIMESTAMP.fullmatch(line)]):
            skipped.append(Skip(f"{member.path}, item {number}", "It is not shaped like the others."))
            continue
        title = "".join("\n" if node.name == "br" else node.get_text() for node in nodes[: times[-1]])  # type: ignore[attr-defined]
        reply = "".join(
            node.output_ready() if isinstance(node, NavigableString) else str(node) for node in nodes[times[-1] + 1 :]
        )
        day = written.day if (written := find_date(texts[times[-1]])) else None
        link = _CHAT_LINK.search("".join(map(str, card.select(".mdl-typography--caption"))))
        yield _Activity(_ATTACHED.sub("", title.strip()), day, _markdown(reply), link[1] if link else "")


TAKEOUT = Format(
    "Gemini Takeout",
    _read,
    recognizes=_is_page,
    fits=_fits,
    has_companions=True,
    omits=f"The files that were attached to Gemini's chats are not imported. {KEYS_MASKED}",
)
