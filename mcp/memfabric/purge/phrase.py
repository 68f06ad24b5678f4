"""Finding a phrase, and cutting it out of a text without harm to dates, marks and headers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from memfabric.errors import Invalid
from memfabric.markdown import header, marks
from memfabric.markdown.dates import MONTHS, find_dates
from memfabric.markdown.document import Document
from memfabric.markdown.parts import Item

Span = tuple[int, int]

_SHORTEST_BYTES = 3  # That is three Latin letters, or one Chinese character.
_UNMISTAKABLE_CHARACTERS = 8  # A shorter phrase must be whole words, or "Ann" would be cut from "planning".
_LONG_NUMBER_DIGITS = 7
# These are the letters of scripts that put spaces between words. In the others, no word's edge can be seen.
_LETTER = "[0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1fff]"
# A header may hold these characters escaped.
_SPELLINGS = dict.fromkeys('"“”', r'\\?["“”]') | dict.fromkeys("'‘’", "(?:''|['‘’])") | {"\\": r"\\{1,2}"}
_DASHES = r"\-\u2010-\u2015\u2212"
# A gap may stand beside a digit. Only in a long number is a dot no decimal point.
_GAP = rf"(?:[^\S\r\n]|[{_DASHES}]){{1,3}}|[^\S\r\n]*\r?\n[^\S\r\n]*"
_WIDE_GAP = rf"(?:[^\S\r\n]|[{_DASHES}./()]){{1,3}}|[^\S\r\n]*\r?\n[^\S\r\n]*"

_HEADING_LINE = re.compile(r"\s*#+ ?([^\r\n]*)(?:\r\n?|\n)?")
_HEADER_KEY = re.compile(r"\A\s*(?:pinned\s*:.*|[^:]*:)|\s+\Z")
_MONTH_OF_YEAR = re.compile(rf"\b(?:(?:{'|'.join(MONTHS)})\.?,? \d{{4}}|(?:19|20)\d\d-(?:0[1-9]|1[0-2]))\b", re.I)
_BULLET = re.compile(r"\A\s*(?:\d+[.)]|[-*+] \[.\])")


class Phrase:
    """A phrase matches in any case, spacing, quotation marks and Unicode form, and a number in any grouping."""

    def __init__(self, text: str) -> None:
        self.text = text = text.strip()
        if len(text.encode(errors="replace")) < _SHORTEST_BYTES:
            raise Invalid("The phrase is too short to erase everywhere. Give more of it.")
        short = text if len(text) < _UNMISTAKABLE_CHARACTERS else ""
        before = f"(?<!{_LETTER})" if re.match(_LETTER, short[:1]) else r"(?<!\d)" if text[0].isdecimal() else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, short[-1:]) else r"(?!\d)" if text[-1].isdecimal() else ""
        gap = _WIDE_GAP if re.search(rf"(?:\d(?:{_WIDE_GAP})?){{{_LONG_NUMBER_DIGITS}}}", text) else _GAP
        pattern = _pattern(text, gap)
        self._anywhere = re.compile(pattern, re.I)
        self._whole = re.compile(f"{before}(?:{pattern}){after}", re.I)
        self._longest_word = re.compile(_pattern(max(text.split(), key=len), gap), re.I)

    def spans(self, text: str) -> list[Span]:
        return [found.span() for found in self._whole.finditer(text)] if self._anywhere.search(text) else []

    def is_inside_a_word(self, text: str) -> bool:
        return any(not self._whole.match(text, found.start()) for found in self._anywhere.finditer(text))

    def may_reach_into(self, lines: str) -> bool:
        """Say whether lines that are taken out of their context may hold the phrase, or a piece of it."""
        return bool(self._longest_word.search(lines))

    def cut_from(self, item: Item, spans: Sequence[Span]) -> str:
        """Return what is left of an item, or "" if that says nothing. `spans` are counted from the item's start."""
        if is_description(item):
            return self._cut_from_description(item)
        text = item.text
        while pieces := _outside_structure(item, text, _outside_dates(text, spans)):
            text = _without(text, pieces)
            spans = self.spans(text)  # A cut can join two halves into a new match.
        return text if text == item.text or _says_something(item, text) else ""

    def _cut_from_description(self, item: Item) -> str:
        """Write the field anew, since what a cut in place leaves might no longer be YAML."""
        description = header.read_header(f"---\n{item.text}---\n").description
        left = self.cut_from(Item("text", description), self.spans(description))
        if left == description:
            return item.text
        line = header.field_line("description", left.strip()) if left else ""
        return line.replace("\n", Document(item.text).newline)


def is_description(item: Item) -> bool:
    return item.kind == "field" and item.content.startswith("description:")


def _pattern(text: str, gap: str) -> str:
    forms = {unicodedata.normalize(form, text) for form in ("NFC", "NFD")} | {text}
    return "|".join(_form_pattern(form, gap) for form in sorted(forms))


def _form_pattern(text: str, gap: str) -> str:
    alphanumeric = r"[^\W_]"
    text = re.sub(rf"(?<=\d)(?:{gap})(?={alphanumeric})|(?<={alphanumeric})(?:{gap})(?=\d)", "", " ".join(text.split()))
    pattern = []
    for character, following in zip_longest(text, text[1:], fillvalue=""):
        pattern.append(r"\s+" if character == " " else _SPELLINGS.get(character) or re.escape(character))
        if character.isalnum() and following.isalnum() and (character.isdecimal() or following.isdecimal()):
            pattern.append(rf"(?:{gap})?" if (character + following).isdecimal() else rf"(?:{gap}|\s+)?")
    return "".join(pattern)


def _outside_dates(text: str, spans: Iterable[Span]) -> list[Span]:
    """Leave out the matches that are only a piece of a date."""

    def is_in_a_date(start: int, end: int) -> bool:
        offset = max(0, start - 30)
        near, start, end = text[offset : end + 30], start - offset, end - offset
        dates = [(date.start, date.end) for date in find_dates(near)]
        dates += [found.span() for found in _MONTH_OF_YEAR.finditer(near)]
        return any(low <= start and end <= high and end - start < high - low for low, high in dates)

    return [
        (start, end) for start, end in spans if not (re.search(r"\d", text[start:end]) and is_in_a_date(start, end))
    ]


def _structure(item: Item, text: str) -> list[Span]:
    """Find what is never cut: a header's dashes and keys, an entry's marks, and all of its heading but the label."""
    if item.kind == "frame":
        return [(0, len(text))]
    if item.kind == "field":
        return [found.span() for found in _HEADER_KEY.finditer(text)]
    line = _HEADING_LINE.match(text)
    if item.kind == "text" or not line:
        start = marks.start_of_last_lines(text.rstrip())
        return [(start, len(text))] if text[start:].strip() else []
    label = line[1] if item.kind == "title" else marks.read(line[1]).label
    found, position = [], 0
    for word in label.split():  # A mark may stand in the middle of a label.
        if (start := text.find(word, max(position, line.start(1)), line.end())) >= 0:
            if not position or text[position:start].strip():
                found.append((position, start))
            position = start + len(word)
    if item.kind != "title":
        found += [(date.start, date.end) for date in find_dates(line[0])]
    return sorted([*found, (position, line.end())])


def _outside_structure(item: Item, text: str, spans: Sequence[Span]) -> list[Span]:
    """Return what can be cut of the matches. One that starts or ends within a word of the structure is an accident."""
    pieces = []
    structure = _structure(item, text) if spans else []
    for start, end in spans:
        inner_edges = [edge for edge in (start, end) for low, high in structure if low < edge < high]
        if any(re.fullmatch(r"[\w-]{2}", text[edge - 1 : edge + 1]) for edge in inner_edges):
            continue
        for low, high in [*structure, (end, end)]:
            if text[start : min(low, end)].strip():
                pieces.append((start, min(low, end)))
            start = max(start, high)
    return pieces


def _without(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = max(position, end)
        if start < end and text[start - 1 : start] in ("", "\r", "\n") and text[end - 1] not in "\r\n":
            # A whole line goes with its line end, as a blank line would split a paragraph in two.
            position += 2 if text.startswith("\r\n", end) else text.startswith(("\r", "\n"), end)
    return "".join(kept) + text[position:]


def _says_something(item: Item, text: str) -> bool:
    if item.kind == "field" and not header.read_header(f"---\n{text}---\n").present:
        return False
    said = _BULLET.sub("", _without(text, _structure(item, text)))
    return item.kind == "title" or any(c.isalnum() or unicodedata.category(c) in ("So", "Sc") for c in said)  # ★, €.
