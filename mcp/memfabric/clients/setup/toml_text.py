"""Changing one table of a TOML file, so that its comments, layout and all other bytes stay."""

from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, Comment, Item, Null, Table, Whitespace


def parse(text: str) -> dict[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:  # Some of these, such as a repeated key's, are no ValueError.
        raise ValueError(error) from None


def put(text: str, section: str, name: str, value: object) -> str:
    """Return the text with `[section.name]` set, or removed if the value is None."""
    document = tomlkit.parse(text)
    parts = [(key, item) for key, item in document.body if key and key.key == section]
    if all(isinstance(part, Table) and not key.is_dotted() for key, part in parts):
        table = "" if value is None else tomlkit.dumps({section: {name: value}})
        edited = _put_table(document, [part for _, part in parts if isinstance(part, Table)], name, table)
    else:
        edited = _put_inline(document, section, name, value)
    return edited.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else edited


def _put_table(document: tomlkit.TOMLDocument, parts: list[Table], name: str, table: str) -> str:
    """Write the table in the old one's place, or at the end. A section may be written in several `parts`."""
    for part in parts:
        for index, (key, old) in enumerate(part.value.body):
            if not key or key.key != name:
                continue
            # To tomlkit the comment above the next table is a part of this one, so every comment is carried over.
            kept = "".join(_comments(old)) + _ending(old)
            if isinstance(old, Table) and not key.is_dotted():
                kept, table = (table + kept if table else kept.lstrip("\r\n")), ""
            part.value.body[index] = None, Whitespace(kept)  # This item is written out as it is.
    text = document.as_string()
    if table and text:
        text += "\n" if text.endswith("\n") else "\n\n"
    return text + table


def _put_inline(document: Any, section: str, name: str, value: object) -> str:
    """Change a section that is written as an inline table, or with dotted keys."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        document[section][name] = table
    else:
        del document[section][name]
    return tomlkit.dumps(document)


def _comments(item: Item) -> Iterator[str]:
    """Yield a line for each comment in an item, except those after its last value."""
    if not isinstance(item, Whitespace | Null) and item.trivia.comment:
        yield f"{item.trivia.comment}\n"
    if isinstance(item, Array):
        for member in item._iter_items():  # Its public ways to iterate pass over the comments.
            yield from _comments(member)
    if isinstance(item, Table):
        members = [member for _, member in item.value.body]
        while members and isinstance(members[-1], Comment | Whitespace):
            members.pop()
        for member in members:
            yield from _comments(member)
            if member is not members[-1] and (ending := _ending(member).strip()):
                yield f"{ending}\n"


def _ending(item: Item) -> str:
    """Return the comments and blank lines after a table's last value, as they are written."""
    ending = ""
    for _, member in reversed(item.value.body) if isinstance(item, Table) else ():
        if not isinstance(member, Comment | Whitespace):
            return _ending(member) + ending
        ending = member.as_string() + ending
    return ending
