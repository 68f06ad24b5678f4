"""Links: `[[name#heading|label]]`, `[label](file.md)` and `[id]: file.md`. What is in code is no link."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from memfabric.markdown.document import Document
from memfabric.markdown.edits import splice
from memfabric.markdown.names import fold

# Inline code comes first so that it is passed over. The shell's `[[ -f x ]]` opens with a space.
_LINK = re.compile(
    r"``[^\n]{1,600}?``|`[^`\n]*`"
    r"|\[\[(?P<wiki>[^\s\[\]|#][^\[\]|#\n]{0,300}?)(?:\\?[|#][^\[\]\n]*)?\]\]"
    # A label may have brackets of its own, or be a picture.
    r"|(?:\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{0,99}\](?![(\[])){0,300}+)|(?<=\)))\]\((?!\[\[)"
    r"(?P<inline><[^<>\n]{1,600}>|(?:[^()<>\n]|\([^()\n]{0,99}\)){1,600}?)"
    r"""(?P<title> "[^"\n]{0,300}"| '[^'\n]{0,300}')?\)"""
    r"|^ {0,3}\[[^\[\]\n^]{1,300}\]: *(?P<definition><[^<>\n]+>|[^\s\[]+)",
    re.M,
)
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|m4a|wav|mov|canvas|docx?|xlsx?|pptx?|csv|txt|zip)$", re.I
)


class Link(NamedTuple):
    kind: Literal["wiki", "inline", "definition"]
    match: re.Match[str]

    @property
    def file(self) -> str:
        """Return what it points to, without a heading. For a web address that is empty."""
        if self.kind == "wiki":
            return self.match["wiki"]
        file = self.match[self.kind].strip("<> ").partition("#")[0]
        return "" if ":" in file else unquote(file)

    @property
    def name(self) -> str:
        """Return the name that a wikilink to a note stands for."""
        return fold(self.file) if self.kind == "wiki" and not _ATTACHMENT.search(self.file) else ""

    @property
    def is_to_note(self) -> bool:
        """Tell whether it leads to a note, as against a web page or, as far as its ending tells, an attachment."""
        if self.kind == "wiki":
            return not _ATTACHMENT.search(self.file)
        is_bare = self.kind == "inline" and re.fullmatch(r"(?:.*/)?\w[^./]*", self.file)
        return bool(is_bare) or self.file.lower().endswith(".md")

    @property
    def is_embed(self) -> bool:
        return self.match.string.endswith(("!", "{{embed "), 0, self.match.start())

    @property
    def shown(self) -> str:
        """Return the text that a wikilink shows."""
        return self.match[0][2:-2].rpartition("|")[2]

    def pointing_to(self, target: str) -> str:
        start, end = (place - self.match.start() for place in self.match.span(self.kind))
        return self.match[0][:start] + target + self.match[0][end:]

    def pointing_to_file(self, file: str) -> str:
        """Return the link to another file, with its heading and label. A wikilink leaves out the file's ending."""
        if self.kind == "wiki":
            return self.pointing_to(file.removesuffix(".md"))
        file = file if self.file.lower().endswith(".md") else file.removesuffix(".md")
        if self.match[self.kind].startswith("<"):
            return self.pointing_to(f"<{file}{self._heading}>")
        return self.pointing_to(re.sub(r"[ ()%#]", lambda found: quote(found[0]), file) + self._heading)

    @property
    def _heading(self) -> str:
        """Return the `#heading` that a markdown link's address ends with, if any."""
        _, sign, heading = self.match[self.kind].strip("<> ").partition("#")
        return sign + heading

    def as_wikilink(self, name: str) -> str:
        """Return a wikilink to a name, with this link's heading and label."""
        found = self.match
        if self.kind == "wiki":
            return self.pointing_to(name)
        target = name + unquote(self._heading)
        if self.kind == "definition":
            return self.pointing_to(f"[[{target}]]")
        in_table = found.string.startswith("|", found.string.rfind("\n", 0, found.start()) + 1)
        label = found["label"] and ("\\|" if in_table else "|") + found["label"]
        return f"[[{target}{label}]]{found['title'] or ''}"


def find(document: Document) -> Iterator[Link]:
    if "]" not in document.text:
        return
    edges = [0, *(edge for block in document.outline.code for edge in block), len(document.text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        yield from filter(None, map(_link, _LINK.finditer(document.text, start, end)))


def link_at(text: str, start: int, end: int) -> Link | None:
    return _link(found) if (found := _LINK.match(text, start, end)) else None


def rewrite(document: Document, new_text: Callable[[Link], str | None]) -> str:
    """Return the text with each link replaced, except those for which `new_text` gives None."""
    new = {link.match.span(): text for link in find(document) if (text := new_text(link)) is not None}
    return splice(document.text, new)


def _link(found: re.Match[str]) -> Link | None:
    return next((Link(kind, found) for kind in ("wiki", "inline", "definition") if found[kind]), None)
