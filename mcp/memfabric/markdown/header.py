"""The optional YAML header. It is read with a parser, but changed line by line so that the rest stays."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache

# Logseq's way to give a page a property.
PROPERTY = re.compile(r"(?:- )?[ \t]*(?P<key>[\w-]+):: (?P<value>.*)\n?")

_MARKER = r"(?:[<|>]{7} .*|={7}\r?)\n"  # What git leaves round a conflict, which may take in the whole header.
_BLOCK = re.compile(rf"\s*?(?:{_MARKER})*---[ \t]*\r?\n(?P<lines>(?:.*\n){{0,400}}?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_THEIR_SIDE = re.compile(r"^[=|]{7}.*?^>{7}", re.M | re.S)
_OWN_KEYS = frozenset({"description", "pinned", "aliases", "tags", "title"})
_MAX_CHARACTERS = 16_000
# A key's line and those that continue it: indented ones, list items, and blank lines between them.
_FIELD = re.compile(r"^(?P<key>[^\s#:-][^:\n]*?)[ \t]*:.*\n(?:(?:[ \t]*\r?\n)*(?:[ \t]+\S|- ).*\n)*", re.M)
_WITH_COMMENT = re.compile(r"""[^:]+:[ \t]*(?:"[^"\n]*"|'[^'\n]*'|[^"'\s][^\n]*?)([ \t]+#.*\n)""")
_PLAIN_ITEM = re.compile(r"\w[\w ./-]*")
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d_][\w,.'()/&-]*(?: [\w,.'()/&-]+)+")


@dataclass(frozen=True, slots=True)
class Header:
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    pinned: bool = False
    end: int = 0  # Where the body starts.
    present: bool = False
    title: str = ""


def read_header(text: str) -> Header:
    """Read the header of a file's text, with the page properties that open its body."""
    block = _BLOCK.match(text)
    parsed = _values(block["lines"]) if block and _could_be_header(block) else None
    end = block.end() if block and parsed is not None else 0
    values, properties = parsed or {}, _properties(text, end)
    return Header(
        description=_line(values.get("description") or properties.get("description")),
        aliases=_words(values.get("aliases")) + _words(values.get("alias")) + _pages(properties.get("alias", "")),
        tags=_words(values.get("tags")) + _pages(properties.get("tags", "")),
        pinned=_line(values.get("pinned") or properties.get("pinned")).lower() in ("true", "yes", "on"),
        end=end,
        present=parsed is not None,
        title=_line(values.get("title") or properties.get("title")),
    )


def fields(text: str) -> dict[str, str]:
    """Return each key of the header with its lines as written."""
    block = _BLOCK.match(text)
    if not block or not read_header(text).present:
        return {}
    return {field["key"]: field[0].replace("\r\n", "\n") for field in _FIELD.finditer(block["lines"])}


def properties(text: str) -> dict[str, list[str]]:
    """Return what the header and Logseq's page properties say: for each key, its value or the items of its list."""
    found = {}
    for key, lines in fields(text).items():
        items = items_of(lines, split=False)
        found[key] = [_line(lines.partition(":")[2])] if items is None else list(items)
    for key, value in _properties(text, read_header(text).end).items():
        found.setdefault(key, [value.strip()])
    return found


def value_of(field: str) -> object:
    """Return the value in one field's lines: a string, a list, a mapping, or None if it is no YAML."""
    return next(iter((_parse(field) or {}).values()), None)


def items_of(field: str, *, split: bool) -> dict[str, str] | None:
    """Return the items of a field's list, each with the way it is written, or None if one takes several lines.

    A single value is a list of one. With `split`, so is each part of it between commas.
    """
    import yaml

    try:
        root = yaml.compose(field, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    if not isinstance(root, yaml.MappingNode):
        return None if field.strip() else {}
    value = root.value[0][1]
    is_link = field.startswith("[[", value.start_mark.index) and field.rstrip().endswith("]]")  # YAML sees two lists.
    if isinstance(value, yaml.ScalarNode):
        words = _words(value.value) if split else filter(None, [value.value])
        return {word: word if _PLAIN_ITEM.fullmatch(word) else json.dumps(word, ensure_ascii=False) for word in words}
    nodes = value.value if isinstance(value, yaml.SequenceNode) and not is_link else [value]
    items = {}
    for node in nodes:
        written = field[node.start_mark.index : node.end_mark.index]
        if "\n" in written or isinstance(node, yaml.MappingNode):
            return None
        items[node.value if isinstance(node, yaml.ScalarNode) else written] = written
    return items


def field_line(key: str, value: str | bool | tuple[str, ...]) -> str:
    plain = isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value)
    return f"{key}: {value if plain else json.dumps(value, ensure_ascii=False)}\n"


def set_field(text: str, key: str, lines: str, newline: str) -> str:
    """Put `lines` in the place of the key's own, making a header if the file has none and is no Logseq page."""
    is_logseq_page = not read_header(text).present and PROPERTY.match(text)
    if is_logseq_page and (items := items_of(lines, split=False)) is not None:
        return _set_property(text, key, ", ".join(items), newline)
    lines = lines.replace("\n", newline)
    if (block := _BLOCK.match(text)) and read_header(text).present:
        start = end = block.end("lines")
        for field in _FIELD.finditer(text, *block.span("lines")):
            if field["key"] == key:
                start, end = field.span()
                if comment := _WITH_COMMENT.fullmatch(field[0]):
                    lines = lines.removesuffix(newline) + comment[1]
        return text[:start] + lines + text[end:]
    return f"---{newline}{lines}---{newline}{text}"


def _set_property(text: str, key: str, value: str, newline: str) -> str:
    """Set a property of a Logseq page. Logseq reads those only at the very start, so a YAML header would hide them."""
    position, indent = 0, "  " if text.startswith("- ") else ""
    while line := PROPERTY.match(text, position):
        if line["key"].lower() == key:
            start, old = line.start("value"), line["value"].rstrip("\r")
            return text[:start] + value + text[start + len(old) :]
        position = line.end()
    gap = "" if text.endswith("\n", 0, position) else newline
    return f"{text[:position]}{gap}{indent}{key}:: {value}{newline}{text[position:]}"


def _could_be_header(block: re.Match[str]) -> bool:
    # To YAML an entry's heading is a comment, so a `---` in an entry could close a header that was left open.
    return block.end() <= _MAX_CHARACTERS and not re.search(r"^## (?:\d{4}-|undated)", block["lines"], re.M)


@lru_cache(maxsize=256)
def _values(lines: str) -> dict[str, object] | None:
    """Return a header's values, or None if the lines are prose.

    What people type is often not quite YAML. Then each field is read alone, so that one slip costs no other.
    """
    if (values := _parse(lines)) is not None:
        return values
    values = {}
    # Of the two sides of a conflict, the first is what held here before the merge.
    for field in *_FIELD.finditer(lines), *_FIELD.finditer(_THEIR_SIDE.sub("# ", lines)):
        key, written = field["key"], field[0].partition(":")[2]
        values[key] = (_parse(field[0]) or {}).get(key, written)
    prose = re.sub(rf"^(?:#.*\n|{_MARKER})", "", _FIELD.sub("", lines), flags=re.M).strip()
    return values if values and (not prose or _OWN_KEYS & values.keys()) else None


def _parse(lines: str) -> dict[str, object] | None:
    # Slow to import, and most calls meet no header.
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        # The base loader leaves every value a string: `01234` stays, and `NO` is not false.
        values = YAMLHandler().load(lines, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, UnicodeError):
        return None
    if isinstance(values, dict):
        return values
    return None if lines.strip() else {}


def _properties(text: str, start: int) -> dict[str, str]:
    found = {}
    while line := PROPERTY.match(text, start):
        found[line["key"].lower()], start = line["value"], line.end()
    return found


def _pages(value: str) -> tuple[str, ...]:
    """Split a list of Logseq pages, such as `Nita, [[Rao, Anita]], #friend`."""
    return _words([linked or plain.strip(" #") for linked, plain in re.findall(r"[ #]*\[\[(.*?)]]|([^,]+)", value)])


def _line(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _words(value: object) -> tuple[str, ...]:
    """Return the items of a list, which may also be written as one string with commas."""
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list):
        return ()
    return tuple(item.strip() for item in items if isinstance(item, str) and item.strip())
