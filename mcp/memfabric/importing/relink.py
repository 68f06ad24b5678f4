"""Markdown's links to files, rewritten as `[[name]]`."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from memfabric.markdown.document import Document

NameOf = Callable[[str], str | None]  # The name for a file as a link gives it. None leaves the link as it is.

# Inline code comes first so that it is passed over.
_INLINE = re.compile(
    r"`[^`\n]*`|\[(?P<label>[^\[\]\n]{0,300})\]\((?P<target><[^<>\n]{1,600}>|(?:[^()<>\n]|\([^()\n]{0,99}\)){1,600}?)"
    r"""(?P<title> "[^"\n]{0,300}"| '[^'\n]{0,300}')?\)"""
)
_DEFINITION = re.compile(r"^(?P<id> {0,3}\[[^\[\]\n^]{1,300}\]: *)(?P<target><[^<>\n]+>|[^\s\[]+)", re.M)
_ATTACHMENT = re.compile(r"`[^`\n]*`|\[\[(?P<target>[^\[\]|#\n]{1,300}\.[A-Za-z]{3,5})(?=\\?[|#]|\]\])")


def as_wikilinks(text: str, name_of: NameOf) -> str:
    def place(link: re.Match[str]) -> str | None:
        file, mark, heading = link["target"].strip("<> ").partition("#")
        name = name_of(unquote(file)) if file and ":" not in file else None
        return name and f"{name}{mark}{unquote(heading)}"

    def inline(link: re.Match[str]) -> str | None:
        in_table = link.string.startswith("|", link.string.rfind("\n", 0, link.start()) + 1)
        label = link["label"] and ("\\|" if in_table else "|") + link["label"]
        return (target := place(link)) and f"[[{target}{label}]]{link['title'] or ''}"

    def definition(link: re.Match[str]) -> str | None:
        return (target := place(link)) and f"{link['id']}[[{target}]]"

    def attachment(link: re.Match[str]) -> str | None:
        return (name := name_of(link["target"])) and f"[[{name}"

    for sign, pattern, rewrite in (
        ("[[", _ATTACHMENT, attachment),
        ("](", _INLINE, inline),
        ("]:", _DEFINITION, definition),
    ):
        if sign in text:
            text = _outside_code(text, pattern, rewrite)
    return text


def _outside_code(text: str, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str | None]) -> str:
    code = Document(text).outline.code

    def rewritten(link: re.Match[str]) -> str:
        is_code = not link["target"] or any(start <= link.start() < end for start, end in code)
        return link[0] if is_code else rewrite(link) or link[0]

    return pattern.sub(rewritten, text)
