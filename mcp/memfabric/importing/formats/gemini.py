"""Gemini's chats in a Google Takeout: `My Activity/Gemini Apps/MyActivity.json`, or the same as HTML.

The export is a list of activities, the newest first. A prompt is one activity, with the reply as HTML. Newer exports
link each activity to its chat. In older ones nothing tells the chats apart, so each day becomes one file.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from html.parser import HTMLParser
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
    reply: str  # As HTML.
    chat: str  # The id of its chat, if the export has one.
    canvas: str = ""  # The text of a document that it made.


def _fits(record: Record) -> bool:
    return "time" in record and "title" in record and bool(_PRODUCT.search(text(record.get("header"))))


def _is_page(member: Member) -> bool:
    return member.suffix in (".html", ".htm") and bool(_CARD.search(member.start(_STYLES_BYTES)))


def _read(members: Sequence[Member]) -> Iterator[Item]:
    skipped: list[Skip] = []
    for member in members:
        if _is_page(member):
            activities = list(_activities_in_page(member, skipped))
        else:
            activities = list(map(_activity, records.fitting_records(member, _fits, skipped)))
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
    elif opening or activity.reply.strip() or activity.chat:
        yield Passage(activity.title[opening.end() if opening else 0 :], "User", activity.when)
    yield Passage(_Markdown.of(activity.reply), "Gemini", activity.when)


def _activity(record: Record) -> _Activity:
    title = text(record.get("title")).strip()
    reply = "\n".join(text(mapping(each).get("html")) for each in items(record.get("safeHtmlItem")))
    link = _CHAT_LINK.search(str([record.get("details"), record.get("titleUrl")]))
    # A canvas is kept in the field that otherwise lists attachments.
    canvas = "\n".join(text(mapping(each).get("name")) for each in items(record.get("subtitles")))
    is_canvas = "Canvas" in title and not reply
    return _Activity(title, moment(record.get("time")), reply, link[1] if link else "", canvas if is_canvas else "")


def _activities_in_page(member: Member, skipped: list[Skip]) -> Iterator[_Activity]:
    """Read the cards of the HTML page. Each has the title, a line with the time, and then the reply."""
    try:
        from bs4 import BeautifulSoup
        from bs4.element import NavigableString
    except ImportError:
        raise documents.needs_extra("Gemini's HTML") from None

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
        written = find_date(texts[times[-1]])
        link = _CHAT_LINK.search("".join(map(str, card.select(".mdl-typography--caption"))))
        reply = reply if _Markdown.of(reply) else ""
        yield _Activity(
            _ATTACHED.sub("", title.strip()), written.day if written else None, reply, link[1] if link else ""
        )


class _Markdown(HTMLParser):
    """A reply's words with its paragraphs, lists, tables and code. The JSON export is read without the extra."""

    _BEFORE = {"br": "\n", "li": "\n- ", "tr": "\n| ", "pre": "\n\n```\n", "hr": "\n\n"}  # noqa: RUF012
    _AFTER = {"td": " | ", "th": " | ", "pre": "\n```\n\n"}  # noqa: RUF012
    _BLOCKS = ("p", "div", "ul", "ol", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._in_code = False
        self._address = ""

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        parser.close()
        return re.sub(r"\n\s*\n", "\n\n", "".join(parser._parts)).strip()

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        self._in_code |= tag == "pre"
        if tag == "a":
            self._address = dict(attributes).get("href") or ""
        elif tag in self._BEFORE:
            self._parts.append(self._BEFORE[tag])
        elif tag in self._BLOCKS and self._parts[-1:] != ["\n- "]:
            self._parts.append("\n\n")

    def handle_endtag(self, tag: str) -> None:
        self._in_code &= tag != "pre"
        if tag == "a" and self._address.startswith("http") and self._parts[-1:] != [self._address]:
            self._parts.append(f" ({self._address})")
        elif tag in self._AFTER or tag in self._BLOCKS:
            if tag == "pre" and self._parts:
                self._parts[-1] = self._parts[-1].rstrip("\n")
            self._parts.append(self._AFTER.get(tag, "\n\n"))

    def handle_data(self, data: str) -> None:
        if self._in_code:
            self._parts.append(data)
        elif data.strip() or (self._parts and not self._parts[-1].endswith(("\n", " ")) and "\n" not in data):
            self._parts.append(re.sub(r"\s+", " ", data))


TAKEOUT = Format(
    "Gemini Takeout",
    _read,
    recognizes=_is_page,
    fits=_fits,
    has_companions=True,
    omits=f"The files that were attached to Gemini's chats are not imported. {KEYS_MASKED}",
)
