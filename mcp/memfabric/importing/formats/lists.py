"""A list of memories in plain text, as people type one or paste it from an AI.

A bullet, a number or a heading is taken off only where it is plainly a part of the list's layout, so that every word
of a fact such as `(555) 123-4567 is the landline` is kept.
"""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from memfabric.importing.sources import Facts, Item, Passage, Skip
from memfabric.markdown.dates import find_date
from memfabric.markdown.document import Document
from memfabric.markdown.edits import plain_newlines
from memfabric.text import STOPS, WIDE_STOPS

NAME = "list of memories"

_FILE_NAME = re.compile(r"(?:chatgpt|saved|pasted|my|[\W\d_])*memories[\W\d_]*", re.I)
_MARKER = re.compile(r"\s*(?:[-*]\s+|[•◦▪·]\s*|(?P<sign>[+–—])\s+|\(?(?P<number>\d{1,4})[.)]\s+)")
_DATED = re.compile(r"\[(?P<date>unknown(?: date)?|[^\[\]]{0,20}\d{4}[^\[\]]{0,20})\](?!\()(?:\s*[-–—:]\s)?\s*", re.I)
_SECTIONS = "Instructions|Identity|Career|Projects|Preferences"  # What the usual "export my memory" prompt asks for.
_HEADING = re.compile(rf"#{{1,6}}\s+(.+)|\*\*([^*]+)\*\*:?|({_SECTIONS}):?", re.I)
# A line that gives a value, or is a sentence, is a fact however it looks.
_STATEMENT = re.compile(rf":\s*\S|[{STOPS}{WIDE_STOPS}]$")
_DECORATION = re.compile(r"(?:```|~~~)\w*|[-*_=]{3,}")
_FENCE = re.compile(r"^[ \t]*`{3,}[^`\n]*$", re.M)
_SHORT_CHARACTERS = 6000
_LONGEST_HEADING = 60


def looks_like_one(content: str, name: str, *, is_markdown: bool) -> bool:
    """Tell a list from a note or a document, by its file's name and by its looks."""
    if not is_markdown:
        return _is_dated(content) or bool(_FILE_NAME.fullmatch(name)) or _is_terse(content)
    document = Document(content)
    # A log of the user's own has dated lines too.
    if document.header.present or (document.title and not _is_title(document.title.text)):
        return False
    return _is_dated(content) or (bool(_FILE_NAME.fullmatch(name)) and not document.outline.headings)


def _is_title(heading: str) -> bool:
    """Tell whether a list of memories may open with this heading."""
    return bool(re.search(rf"memor(?:y|ies)|chatgpt|^\W*\d*\W*(?:{_SECTIONS})\W*$", heading, re.I))


def _is_dated(content: str) -> bool:
    lines = _statements(content)
    return 2 * sum(bool(_DATED.match(_unmarked(line))) for line in lines) > len(lines)


def _is_terse(content: str) -> bool:
    """Tell a list, which is nearly all bullets or is short with a statement on each line, from prose."""
    lines = _statements(content)
    if not lines:
        return False
    if 5 * sum(bool(_MARKER.match(line)) for line in lines) >= 4 * len(lines):
        return True
    continuing = sum(line[0].islower() for line in lines)
    is_wrapped = not lines[0][0].islower() and 4 * continuing > len(lines)
    return len(content) <= _SHORT_CHARACTERS and len(content) <= 200 * len(lines) and not is_wrapped


def read(content: str) -> Iterator[Item]:
    sections: dict[str, list[Passage]] = defaultdict(list)
    section, takes_more = "", False
    lines = textwrap.dedent(plain_newlines(content)).split("\n")
    has_block = is_outside = _is_in_a_block(content)
    heading_nothing = _heading_nothing(lines)
    for position, (raw, line) in enumerate(zip(lines, _without_markers(lines), strict=True)):
        is_outside ^= has_block and bool(_FENCE.fullmatch(raw))
        heading, is_plain = _heading(raw), line == raw.strip() and not _DATED.match(line)
        if not line or _DECORATION.fullmatch(line) or _FENCE.fullmatch(raw):
            takes_more = False
        elif heading and position not in heading_nothing:
            section, takes_more = heading, False
        elif heading and _is_title(heading):
            yield Skip(line, "It is a heading with no memory right under it.")
        elif is_outside and is_plain:
            yield Skip(line, "It is a remark outside the code block that holds the list.")
        elif takes_more and raw[0].isspace() and is_plain:
            last = sections[section].pop()
            sections[section].append(Passage(f"{last.text}\n{line}", when=last.when))
        else:
            sections[section].append(_fact(line))
            takes_more = not raw[0].isspace()
    for section, passages in sections.items():
        description = f"Imported from a list: {section}" if section else "Imported from a list"
        yield Facts(f"imported-{section or 'memories'}", description, passages)


def _without_markers(lines: Sequence[str]) -> Iterator[str]:
    """Yield each line without its bullet, or without its number if that counts on from 1 with the others."""
    markers = [_MARKER.match(line) for line in lines]
    signs = Counter(marker["sign"] for marker in markers if marker)
    numbers = {int(marker["number"]) for marker in markers if marker and marker["number"]}
    counted = set[int]()
    for line, marker in zip(lines, markers, strict=True):
        if marker and marker["number"]:
            number = int(marker["number"])
            is_layout = number - 1 in counted or (number == 1 and 2 in numbers)
            if is_layout:
                counted.add(number)
        else:
            is_layout = bool(marker and (not marker["sign"] or signs[marker["sign"]] > 1))
        yield (_unmarked(line) if is_layout else line).strip()


def _is_in_a_block(content: str) -> bool:
    """Tell whether code blocks hold the list, as against a sample that one memory quotes."""
    parts = _FENCE.split(content)
    outside, inside = (_statements("\n".join(parts[start::2])) for start in (0, 1))
    return len(inside) >= len(outside) or any(_DATED.match(line) or _MARKER.match(line) for line in inside)


def _heading_nothing(lines: Sequence[str]) -> set[int]:
    """Return the positions of the lines that no fact follows. A heading among them names no topic."""
    written = [position for position, line in enumerate(lines) if line.strip() and not _DECORATION.match(line.strip())]
    return {position for position, following in pairwise(written) if _heading(lines[following])} | set(written[-1:])


def _fact(line: str) -> Passage:
    dated = _DATED.match(line)
    if not dated or not (rest := line[dated.end() :]):
        return Passage(line)
    if dated["date"].lower().startswith("unknown"):
        return Passage(rest)
    # A date that reads two ways, has no day, or shares its brackets with other words stays in the text.
    written = find_date(dated["date"])
    is_only_a_day = written and written.day and written.end - written.start == len(dated["date"].strip())
    return Passage(rest if is_only_a_day else line, when=written.day if written else None)


def _statements(content: str) -> list[str]:
    lines = (line.strip() for line in content.splitlines())
    return [line for line in lines if line and not _DECORATION.fullmatch(line) and not _heading(line)]


def _heading(line: str) -> str:
    """Return the words of a line that looks like a heading, or "" for any other."""
    found = _HEADING.fullmatch(_unmarked(line).strip()) if len(line) <= _LONGEST_HEADING else None
    words = re.sub(r"^\d{1,2}[.)]\s+", "", next(filter(None, found.groups())).strip("*: ")) if found else ""
    return "" if _STATEMENT.search(words) or line.lstrip().startswith("# of ") else words


def _unmarked(line: str) -> str:
    return line[marker.end() :] if (marker := _MARKER.match(line)) else line
