"""ChatGPT's saved memories: pasted as a list, or saved as JSON by a browser script."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from memfabric.importing.formats.records import Record, moment, stable_id, text
from memfabric.importing.sources import Facts, Item, Passage, Skip
from memfabric.markdown.dates import find_date
from memfabric.markdown.edits import plain_newlines

FORMAT = "ChatGPT memories"

_BULLET = re.compile(r"\s*(?:[-*+–—]\s+|[•◦▪·]\s*|\(?\d{1,4}[.)]\s+)")
_DATED = re.compile(r"\[(?P<date>unknown(?: date)?|[^\[\]]{0,20}\d{4}[^\[\]]{0,20})\](?!\()\s*[-–—:]?\s*", re.I)
_SECTIONS = "Instructions|Identity|Career|Projects|Preferences"
_HEADING = re.compile(rf"#{{1,6}}\s+(.+)|\*\*([^*]+)\*\*:?|({_SECTIONS}):?", re.I)
_DECORATION = re.compile(r"(?:```|~~~)\w*|[-*_=]{3,}")
_FENCE = re.compile(r"^[ \t]*`{3,}[^`\n]*$", re.M)
_SHORT_CHARACTERS = 6000


def recognizes(record: Record) -> bool:
    return "content" in record and "memories" in record.get("_wrapper", ())


def read(records: Iterable[Record]) -> Iterator[Item]:
    passages = []
    for record in records:
        when = moment(record.get("created_at"), record.get("created_timestamp"), record.get("updated_at"))
        if (content := text(record.get("content"))).strip():
            passages.append(Passage(content, when=when, id=stable_id(record)))
        else:
            yield Skip(f"the memory {text(record.get('id'))}", "It has no text.")
    yield _topic("", passages)


def is_title(heading: str) -> bool:
    """Whether a list of memories may open with this heading."""
    return bool(re.search(rf"memor(?:y|ies)|chatgpt|^\W*\d*\W*(?:{_SECTIONS})\W*$", heading, re.I))


def is_dated_list(content: str) -> bool:
    lines = _statements(content)
    return 2 * sum(bool(_DATED.match(_unbulleted(line))) for line in lines) > len(lines)


def is_list(content: str) -> bool:
    """Nearly all bullets, or short with a statement on each line, as against prose that is long or wrapped."""
    lines = _statements(content)
    if not lines:
        return False
    if 5 * sum(bool(_BULLET.match(line)) for line in lines) >= 4 * len(lines):
        return True
    continuing = sum(line[0].islower() for line in lines)
    is_wrapped = not lines[0][0].islower() and 4 * continuing > len(lines)
    return len(content) <= _SHORT_CHARACTERS and len(content) <= 200 * len(lines) and not is_wrapped


def read_list(content: str) -> Iterator[Item]:
    sections: dict[str, list[Passage]] = defaultdict(list)
    section, takes_more = "", False
    lines = textwrap.dedent(plain_newlines(content)).splitlines()
    has_block = is_outside = _is_in_a_block(content)
    facts_in_bold = _facts_in_bold(lines)
    for raw in lines:
        line = _unbulleted(raw).strip()
        is_outside ^= has_block and bool(_FENCE.fullmatch(raw))
        if not line or _DECORATION.fullmatch(line) or _FENCE.fullmatch(raw):
            takes_more = False
        elif raw not in facts_in_bold and (heading := _heading(raw)):
            section, takes_more = heading, False
        elif is_outside and line == raw.strip() and not _DATED.match(line):
            yield Skip(line, "It is a remark outside the code block that holds the list.")
        elif takes_more and raw[0].isspace() and line == raw.strip() and not _DATED.match(line):
            last = sections[section].pop()
            sections[section].append(Passage(f"{last.text}\n{line}", when=last.when))
        else:
            sections[section].append(_fact(line))
            takes_more = not raw[0].isspace()
    for section, passages in sections.items():
        yield _topic(section, passages)


def _is_in_a_block(content: str) -> bool:
    """Whether code blocks hold the list, as against a sample that one memory quotes."""
    parts = _FENCE.split(content)
    outside, inside = (_statements("\n".join(parts[start::2])) for start in (0, 1))
    return len(inside) >= len(outside) or any(_DATED.match(line) or _BULLET.match(line) for line in inside)


def _facts_in_bold(lines: Iterable[str]) -> set[str]:
    """Lines that look like headings, but have nothing under them."""
    written = [line for line in lines if line.strip() and not _DECORATION.fullmatch(line.strip())]
    return {
        line
        for line, following in pairwise([*written, "# The end"])
        if _heading(following) and _unbulleted(line).lstrip().startswith("**")
        if not re.fullmatch(_SECTIONS, _heading(line), re.I)
    }


def _fact(line: str) -> Passage:
    dated = _DATED.match(line)
    written = dated and find_date(dated["date"])
    # A date that reads two ways, or has no day, stays in the text.
    if dated and line[dated.end() :] and ((written and written.day) or dated["date"].lower().startswith("unknown")):
        return Passage(line[dated.end() :], when=written.day if written else None)
    return Passage(line)


def _topic(section: str, passages: list[Passage]) -> Facts:
    description = f"What ChatGPT remembered: {section}" if section else "What ChatGPT remembered"
    return Facts(f"chatgpt-{section or 'memories'}", description, passages)


def _statements(content: str) -> list[str]:
    lines = (line.strip() for line in content.splitlines())
    return [line for line in lines if line and not _DECORATION.fullmatch(line) and not _heading(line)]


def _heading(line: str) -> str:
    """A line in bold is a fact if it is long."""
    heading = _HEADING.fullmatch(_unbulleted(line).strip()) if len(line) <= 60 else None
    return _unbulleted(next(filter(None, heading.groups()))).strip("*: ") if heading else ""


def _unbulleted(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
