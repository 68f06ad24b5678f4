"""PDF, DOCX, HTML and long text: sections for the archive, and an outline for a topic."""

import io
import logging
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memfabric.errors import Invalid, MemFabricError
from memfabric.importing.formats import bundle
from memfabric.importing.formats.bundle import Member
from memfabric.importing.formats.records import identity
from memfabric.importing.sources import Item, Passage, Skip, Transcript
from memfabric.markdown.document import Document
from memfabric.markdown.passages import one_line, pieces

KINDS = {".pdf": "PDF", ".docx": "DOCX", ".html": "HTML", ".htm": "HTML", ".xhtml": "HTML", ".txt": "text"}
OMITS = "The pictures in documents, and the menus of web pages, are not imported."

_SECTION_CHARACTERS = 3000
_OUTLINE_LINES = 20
_MAX_DOCX_BYTES = 256 * 1024**2
_HEADING = re.compile(r"^#{1,6} +(.+)", re.M)


class Converted(NamedTuple):
    text: str
    title: str = ""
    pages_without_text: Sequence[int] = ()


def read(member: Member, kind: str) -> list[Item]:
    try:
        text, title, pages_without_text = _CONVERTERS[kind](member)
    except ImportError:
        raise needs_extra(kind) from None
    except MemFabricError:
        raise
    except Exception as error:  # Given a broken file, the converters raise errors of every kind.
        raise Invalid(f"{member.path} is damaged, or is no {kind} file. Save or download it again.") from error
    if not text.strip():
        raise Invalid(f"{member.path} has no text. If it is a scan, run it through text recognition first.")
    reason = "It has no text. If it is a scan, run it through text recognition first."
    skipped = [Skip(f"{member.path}, page {page}", reason) for page in pages_without_text]
    return [transcript(title or member.stem, text, member.path), *skipped]


def needs_extra(kind: str) -> Invalid:
    return Invalid(
        f"Reading {kind} needs MemFabric's `documents` extra. In its folder, run: pip install '.[documents]'"
    )


def transcript(title: str, text: str, origin: str) -> Transcript:
    sections = [Passage(piece, f"Section {n}") for n, piece in enumerate(pieces(text, _SECTION_CHARACTERS), 1)]
    sampled = sections[:: math.ceil(len(sections) / _OUTLINE_LINES)]
    outline = "\n".join(f"- {section.label}: {_subject(section.text)}" for section in sampled)
    # A document is known by the lengths of its words. A hash of the words would give away a short purged secret.
    source = identity("document", None, [len(word) for word in text.split()])
    return Transcript(source, title, f"A document, from {origin}", sections, outline)


def _subject(section: str) -> str:
    """Return a section's headings, or else its first words."""
    return one_line(", ".join(_HEADING.findall(section)) or Document(section).body, 80)


def _from_pdf(member: Member) -> Converted:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It warns of every flaw that it works around.
    pdf = pypdf.PdfReader(io.BytesIO(member.read()))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise Invalid(f"{member.path} has a password. Save a copy without one, and import that.")
    # The title in a PDF's properties is too often that of a template.
    pages = [page.extract_text() for page in pdf.pages]
    return Converted("\n\n".join(pages), "", [n for n, text in enumerate(pages, 1) if not text.strip()])


def _from_docx(member: Member) -> Converted:
    import mammoth

    file = io.BytesIO(member.read())
    bundle.open_zip(file, member.path, limit=_MAX_DOCX_BYTES)
    return from_html(mammoth.convert_to_html(file, convert_image=lambda image: []).value)


def _from_html(member: Member) -> Converted:
    return from_html(member.read(), member.encoding)


def from_html(html: str | bytes, encoding: str | None = None) -> Converted:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser", from_encoding=encoding)
    title = page.title.get_text().strip() if page.title else ""
    for unread in page(["title", "script", "style", "nav", "svg", "template", "noscript", "img"]):
        unread.extract()
    converter = MarkdownConverter(heading_style="atx", escape_asterisks=False, escape_underscores=False)
    return Converted(converter.convert_soup(page), title)


_CONVERTERS: dict[str, Callable[[Member], Converted]] = {
    "PDF": _from_pdf,
    "DOCX": _from_docx,
    "HTML": _from_html,
    "text": lambda member: Converted(member.text()),
}
