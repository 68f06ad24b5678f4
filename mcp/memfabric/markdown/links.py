"""`[[name]]` links, with Obsidian's `#heading` and `|label` forms."""

import re
from collections.abc import Iterator, Mapping

from memfabric.markdown.document import Document
from memfabric.markdown.names import fold

# Inline code comes first so that it is passed over. The shell's `[[ -f x ]]` opens with a space.
_LINK = re.compile(r"`[^`\n]*`|\[\[(?P<target>[^\s\[\]|#][^\[\]|#\n]{0,300}?)(?:\\?[|#][^\[\]\n]*)?\]\]")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|m4a|wav|mov|canvas|docx?|xlsx?|pptx?|csv|txt|zip)$", re.I
)


def linked_names(document: Document) -> list[str]:
    return list(dict.fromkeys(name for name, _ in _links(document)))


def relink(document: Document, new_names: Mapping[str, str]) -> str:
    """Point links at their files' new names, keeping headings and labels."""
    parts, position = [], 0
    for name, link in _links(document):
        if name in new_names:
            parts += [document.text[position : link.start("target")], new_names[name]]
            position = link.end("target")
    return "".join(parts) + document.text[position:]


def mend_link(document: Document, broken: str, meant: str | None) -> tuple[str, str] | None:
    """A unique quote around a broken link, and the same with the link corrected or made plain text."""
    text = document.text
    for link in (link for name, link in _links(document) if name == broken):
        label = link[0][2:-2].rpartition("|")[2]
        mended = f"[[{meant}{text[link.end('target') : link.end()]}" if meant else label
        for margin in 0, 20, 100:
            before, after = text[max(0, link.start() - margin) : link.start()], text[link.end() :][:margin]
            if text.count(before + link[0] + after) == 1:
                return before + link[0] + after, before + mended + after
    return None


def _links(document: Document) -> Iterator[tuple[str, re.Match[str]]]:
    if "[[" not in document.text:
        return
    edges = [0, *(edge for block in document.outline.code for edge in block), len(document.text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for link in _LINK.finditer(document.text, start, end):
            if link["target"] and not _ATTACHMENT.search(link["target"]) and (name := fold(link["target"])):
                yield name, link
