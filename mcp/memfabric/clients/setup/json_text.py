"""Changing one member of a JSON file, so that its comments, layout and all other bytes stay."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

_STRING = r"""(?:"(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+')"""  # JSON5 has single quotes too.
_BARE_KEY = re.compile(r"[\w$]+")
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])")
_BETWEEN = re.compile(r"[\s,:]*")

Key = str | int  # In an object, or in a list.


class _Member(NamedTuple):
    key: Key
    value: Any
    start: int
    value_start: int
    end: int


def with_object(text: str) -> str:
    """Add an empty object to a file that is empty, or has only comments."""
    if _blank(_COMMENT, text).strip():
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()


def parse(text: str, *, is_json5: bool = False) -> Any:
    """Read JSON that may have comments and last commas, as in the editors that people write these files with."""
    with suppress(ValueError):  # Most files have neither, and Claude Code's can run to megabytes.
        return json.loads(text)
    if is_json5:
        import json5

        return json5.loads(text)
    return json.loads(_strict(text))


def put(text: str, keys: Sequence[Key], value: object) -> str:
    """Set a member of an object or list that exists. Of an old value, only the parts that differ are rewritten."""
    strict = _strict(text)
    opening = _opening(strict, keys[:-1])
    members = list(_members(strict, opening))
    step, margin = _layout(text, len(keys))
    written = json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
    if old := _named(members, keys[-1]):
        if old.value == value:
            return text
        if isinstance(old.value, dict) and isinstance(value, dict):
            return _put_members(text, keys, value)
        if isinstance(old.value, list) and isinstance(value, list):
            return _put_items(text, keys, old.value, value)
        comments = _comments(text[old.value_start : old.end], margin)
        return text[: old.value_start] + comments + written + text[old.end :]
    ending = margin.removesuffix(step) if text[opening + 1] in "}]" else ""
    if isinstance(keys[-1], str):  # First, where no comment on the line before can be parted from its member.
        member = f"{margin}{json.dumps(keys[-1])}: {written}{',' if members else ''}"
        return text[: opening + 1] + member + ending + text[opening + 1 :]
    last = members[-1].end if members else opening + 1
    gap = text[last : strict.index("]", last)].rstrip()
    comma = "," if members and "," not in _blank(_COMMENT, gap) else ""
    return text[:last] + comma + gap + margin + written + ending + text[last + len(gap) :]


def remove(text: str, keys: Sequence[Key]) -> str:
    """Take out a member that exists, with its comma. The comments within it stay."""
    strict, bare = _strict(text), _blank(_COMMENT, text)
    opening = _opening(strict, keys[:-1])
    members = list(_members(strict, opening))
    old = _named(members, keys[-1])
    assert old
    _, margin = _layout(text, len(keys))
    before, after = text[: old.start] + _comments(text[old.start : old.end], margin), text[old.end :]
    if comma := re.match(r"\s*,", bare[old.end :]):
        after = after[: comma.end() - 1] + after[comma.end() :]
    elif len(members) > 1:
        at = bare.rindex(",", 0, old.start)
        before = before[:at] + before[at + 1 :]
    if re.match(r"[ \t]*\r?\n", after):  # The member had its lines to itself.
        before = re.sub(r"\r?\n[ \t]*\Z", "", before)
    if len(before) == opening + 1 and after.lstrip().startswith(("}", "]")):
        after = after.lstrip()
    return before + after


def _put_members(text: str, keys: Sequence[Key], new: dict[str, Any]) -> str:
    strict = _strict(text)
    for member in _members(strict, _opening(strict, keys)):
        if member.key not in new:
            text = remove(text, (*keys, member.key))
    for key in reversed(new):
        text = put(text, (*keys, key), new[key])
    return text


def _put_items(text: str, keys: Sequence[Key], old: list[Any], new: list[Any]) -> str:
    for index, item in enumerate(new):
        while len(old) > len(new) and old[index] != item:
            text = remove(text, (*keys, index))
            del old[index]
        text = put(text, (*keys, index), item)
    for _ in old[len(new) :]:
        text = remove(text, (*keys, len(new)))
    return text


def _layout(text: str, depth: int) -> tuple[str, str]:
    """Return the file's step of indentation, and what starts a line at this depth."""
    step = indented[1] if (indented := re.search(r'^([ \t]+)["\w]', text, re.M)) else "  "
    return step, ("\r\n" if "\r\n" in text else "\n") + step * depth


def _comments(text: str, margin: str) -> str:
    return "".join(comment + margin for comment in _COMMENT.findall(text) if comment)


def _strict(text: str) -> str:
    """Blank out the comments and the last commas."""
    return _blank(_LAST_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces in the place of the pattern's group, so that positions and line numbers hold."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], text)


def _opening(strict: str, keys: Sequence[Key]) -> int:
    """Return the position of the bracket that opens the value which the keys lead to."""
    position = strict.index("{")
    for key in keys:
        member = _named(list(_members(strict, position)), key)
        assert member
        position = member.value_start
    return position


def _named(members: Sequence[_Member], key: Key) -> _Member | None:
    """Find the member with a key. If two have it, the last one counts."""
    return next((member for member in reversed(members) if member.key == key), None)


def _members(strict: str, opening: int) -> Iterator[_Member]:
    def onward(position: int) -> int:
        between = _BETWEEN.match(strict, position)
        return between.end() if between else position

    start = onward(opening + 1)
    for index in itertools.count():
        if strict[start] in "}]":
            return
        key, end = _key_at(strict, start) if strict[opening] == "{" else (index, start)
        value_start = onward(end)
        value, end = _value_at(strict, value_start)
        yield _Member(key, value, start, value_start, end)
        start = onward(end)


def _key_at(strict: str, position: int) -> tuple[Key, int]:
    if bare := _BARE_KEY.match(strict, position):
        return bare[0], bare.end()
    return _value_at(strict, position)


def _value_at(strict: str, position: int) -> tuple[Any, int]:
    """Return the value that starts at a position, and where it ends. The whole text is known to be valid."""
    with suppress(ValueError):
        value, end = json.JSONDecoder().raw_decode(strict, position)
        if strict[end] not in "xX.":  # JSON would stop early in the numbers `0x1F` and `5.`.
            return value, end
    import json5  # It is a hundred times slower, so it reads only what is not JSON.

    value, _, end = json5.parse(strict, start=position, consume_trailing=False)
    return value, end
