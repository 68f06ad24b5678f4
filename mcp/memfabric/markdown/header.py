"""The optional YAML header. It is read with a parser, but changed line by line so that the rest stays."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache

BOM = "\ufeff"

_BLOCK = re.compile(r"\ufeff?\s*?---[ \t]*\r?\n(?P<lines>(?:.*\n){0,400}?)---[ \t]*(?:\r?\n|\Z)")
_MAX_CHARACTERS = 16_000
# A key's line and those that continue it: indented ones, list items, and blank lines between them.
_FIELD = re.compile(r"^(?P<key>[^\s#:-][^:\n]*?)[ \t]*:.*\n(?:(?:[ \t]*\r?\n)*(?:[ \t]+\S|- ).*\n)*", re.M)
_WITH_COMMENT = re.compile(r"""[^:]+:[ \t]*(?:"[^"\n]*"|'[^'\n]*'|[^"'\s][^\n]*?)([ \t]+#.*\n)""")
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d_][\w,.'()/&-]*(?: [\w,.'()/&-]+)+")


@dataclass(frozen=True, slots=True)
class Header:
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    pinned: bool = False
    end: int = 0  # Where the body starts.
    present: bool = False


def read_header(text: str) -> Header:
    """The header of a file's text. One that does not parse is no header, but plain text."""
    block = _BLOCK.match(text)
    values = _parse(block["lines"]) if block and _could_be_header(block) else None
    if not block or values is None:
        return Header(end=int(text.startswith(BOM)))
    description, pinned = values.get("description"), values.get("pinned")
    return Header(
        description=" ".join(description.split()) if isinstance(description, str) else "",
        aliases=_words(values.get("aliases")),
        tags=_words(values.get("tags")),
        pinned=isinstance(pinned, str) and pinned.lower() in ("true", "yes", "on"),
        end=block.end(),
        present=True,
    )


def fields(text: str) -> dict[str, str]:
    """Each key of the header with its lines as written."""
    block = _BLOCK.match(text)
    if not block or not read_header(text).present:
        return {}
    return {field["key"]: field[0].replace("\r\n", "\n") for field in _FIELD.finditer(block["lines"])}


def field_line(key: str, value: str | bool | tuple[str, ...]) -> str:
    plain = isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value)
    return f"{key}: {value if plain else json.dumps(value, ensure_ascii=False)}\n"


def set_field(text: str, key: str, lines: str, newline: str) -> str:
    """Put `lines` in the place of the key's own, making a header if the file has none that can take them."""
    lines = lines.replace("\n", newline)
    if block := _BLOCK.match(text):
        start = end = block.end("lines")
        for field in _FIELD.finditer(text, *block.span("lines")):
            if field["key"] == key:
                start, end = field.span()
                if comment := _WITH_COMMENT.fullmatch(field[0]):
                    lines = lines.removesuffix(newline) + comment[1]
        edited = text[:start] + lines + text[end:]
        if read_header(edited).present:
            return edited
    bom = BOM if text.startswith(BOM) else ""
    return f"{bom}---{newline}{lines}---{newline}{text.removeprefix(BOM)}"


def _could_be_header(block: re.Match[str]) -> bool:
    # To YAML an entry's heading is a comment, so a `---` in an entry could close a header that was left open.
    return block.end() <= _MAX_CHARACTERS and not re.search(r"^## (?:\d{4}-|undated)", block["lines"], re.M)


@lru_cache(maxsize=256)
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


def _words(value: object) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(item.strip() for item in items if isinstance(item, str) and item.strip())
