"""What a file, a folder or a zip holds, and so which modules read it."""

import gzip
import io
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from memfabric.errors import Invalid, NotFound, TooLarge, Unreadable
from memfabric.importing.formats import (
    backup,
    bundle,
    chatgpt_memories,
    claude_code,
    documents,
    exports,
    markdown_folder,
)
from memfabric.importing.formats.bundle import Damaged, Member
from memfabric.importing.formats.records import is_json
from memfabric.importing.sources import UPLOAD, Item, Skip, Transcript
from memfabric.markdown.document import Document
from memfabric.markdown.names import kebab
from memfabric.settings.files import check_free_space

_TEXT_SUFFIXES = ("", ".txt", ".text", ".rst", ".log", *markdown_folder.SUFFIXES)
_LONGEST_LONE_NOTE = 10_000  # Characters.
_NAME_OF_A_LIST = re.compile(r"(?:chatgpt|saved|pasted|my|[\W\d_])*memories[\W\d_]*", re.I)
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_HEART_OF_AN_EXPORT = re.compile(r"(?:^|/)(?:conversations(?:-\d+)?|memory|memories|projects)\.jsonl?$")


@dataclass(frozen=True)
class Source:
    format: str
    read: Callable[[], Iterable[Item]]  # From the start, each time that it is called.


def recognize(given: Path | IO[bytes], name: str | None, stack: ExitStack, *, as_list: bool = False) -> Source:
    """What is opened stays so until `stack` closes."""
    name = PureWindowsPath(name or "").name  # Some browsers send a file's whole path.
    place = str(given.resolve()) if isinstance(given, Path) and not name else UPLOAD + name
    if not isinstance(given, Path):
        member = bundle.of_open_file(given, name or "upload")
    elif given.is_dir() and not as_list:
        folder = given.resolve()
        return _of_many(bundle.of_folder(folder), name or folder.name, place, stack, folder)
    elif given.is_file():
        member = bundle.of_file(given, name or given.name)
    else:
        raise NotFound(
            f"{given} is a folder, and a list is one text file."
            if given.is_dir()
            else f"There is no file or folder at {given}."
        )
    if as_list and not is_json(member):
        return Source(chatgpt_memories.FORMAT, partial(chatgpt_memories.read_list, _text_of(member)))
    if not member.start().startswith((b"PK\3\4", b"PK\5\6")) and member.suffix != ".zip":
        return _of_one(_gunzipped(member), place)
    archive = bundle.open_zip(stack.enter_context(member.open()), member.path)
    if "word/document.xml" in archive.namelist() or member.suffix == ".docx":
        return _document(member, "DOCX")
    return _of_many(bundle.of_zip(archive), member.path, place, stack)


def _of_one(member: Member, place: str) -> Source:
    start = member.start()
    if not start.strip():
        raise Invalid(f"{member.path} is empty.")
    if start.startswith(b"%PDF-") or _HTML.match(start):
        return _document(member, "PDF" if start.startswith(b"%PDF-") else "HTML")
    if is_json(member):
        format = exports.format_of(member)
        return Source(format.FORMAT, partial(exports.read, format, [member]))
    if member.suffix in _TEXT_SUFFIXES:
        return _of_text(member, place)
    if kind := documents.KINDS.get(member.suffix):
        return _document(member, kind)
    known = (
        "MemFabric imports its own backups, markdown notes, exports of ChatGPT, Claude, mem0, OpenMemory and "
        "server-memory, lists of memories, and PDF, DOCX, HTML and text files."
    )
    raise Invalid(f"{member.path} is of an unknown format. {known}")


def _text_of(member: Member) -> str:
    if not re.search(r"\w", text := member.text()):
        raise Invalid(f"{member.path} has no text.")
    return text


def _of_text(member: Member, place: str) -> Source:
    """A list of memories, a note or a document. The user has not said which, so its name and its looks decide."""
    text = _text_of(member)
    document = Document(text)
    is_markdown = member.suffix in markdown_folder.SUFFIXES
    is_structured = is_markdown and (document.header.present or document.outline.headings)
    # A log of the user's own has dated lines too.
    has_own_title = document.title and not chatgpt_memories.is_title(document.title.text)
    is_own_note = is_markdown and (document.header.present or has_own_title)
    if (
        (not is_own_note and chatgpt_memories.is_dated_list(text))
        or (not is_structured and _NAME_OF_A_LIST.fullmatch(member.stem))
        or (not is_markdown and chatgpt_memories.is_list(text))
    ):
        return Source(chatgpt_memories.FORMAT, partial(chatgpt_memories.read_list, text))
    if is_markdown and (len(text) <= _LONGEST_LONE_NOTE or all(entry.date for entry in document.entries)):
        return Source(markdown_folder.FORMAT, partial(markdown_folder.read, [member], place))
    return _document(member, "text")


def _document(member: Member, kind: str) -> Source:
    items = documents.read(member, kind)
    return Source(f"{kind} document", lambda: items)


def _of_many(members: Sequence[Member], name: str, place: str, stack: ExitStack, folder: Path | None = None) -> Source:
    everything, members = members, [member for member in members if not member.stem.startswith(".")]
    if any(claude_code.slug_of(member, folder) for member in members):
        return Source(claude_code.FORMAT, partial(claude_code.read, members, folder))
    if (root := backup.root_of(members)) is not None:
        return Source(backup.FORMAT, partial(backup.read, everything, root, place))
    if not any(member.suffix in markdown_folder.SUFFIXES for member in members):
        members = _with_zips_opened(members, name, stack)
    if len(members) == 1 and members[0].suffix not in markdown_folder.SUFFIXES:
        return _of_one(_gunzipped(members[0]), place)
    members = _unwrapped(members, "" if folder else name)
    by_format: dict[exports.Format, list[Member]] = defaultdict(list)
    notes, papers, skipped = [], [], []
    for member in map(_gunzipped, members):
        try:
            if member.suffix in markdown_folder.SUFFIXES:
                notes.append(member)
            elif member.suffix in documents.KINDS:
                papers.append(member)
            elif is_json(member):
                by_format[exports.format_of(member)].append(member)
            else:
                skipped.append(Skip(member.path, "Files of this kind are not imported."))
        except (Invalid, Unreadable) as error:
            if isinstance(error, Damaged | TooLarge) and _HEART_OF_AN_EXPORT.search(member.path):
                raise
            skipped.append(Skip(member.path, str(error)))
    sources = [Source(each.FORMAT, partial(exports.read, each, files)) for each, files in by_format.items()]
    # Beside an export's chats are files that were attached to them, and chat.html, which has them all again.
    if by_format.keys() & exports.CHATS:
        reason = "It only accompanies the export. Import it alone to have it."
        skipped += [Skip(each.path, reason) for each in (*notes, *papers)]
        notes = papers = []
    converted = [(paper.path, item) for paper in papers for item in _converted(paper)]
    if notes:
        attached = {path: item for path, item in converted if isinstance(item, Transcript)}
        sources.append(Source(markdown_folder.FORMAT, partial(markdown_folder.read, notes, place, attached=attached)))
    if papers:
        sources.append(Source("documents", lambda: (item for _, item in converted)))
    if not sources:
        first = f" {skipped[0].what}: {skipped[0].reason}" if skipped else ""
        known = (
            "MemFabric imports its own backups, markdown notes, exports of ChatGPT, Claude, mem0, OpenMemory and "
            "server-memory, lists of memories, and PDF, DOCX, HTML and text files."
        )
        raise Invalid(f"{name} holds nothing of a known format.{first} {known}")
    return Source(", ".join(source.format for source in sources), partial(_read_all, sources, skipped))


def _read_all(sources: Iterable[Source], skipped: Iterable[Skip]) -> Iterator[Item]:
    for source in sources:
        yield from source.read()
    yield from skipped


def _converted(member: Member) -> list[Item]:
    try:
        return documents.read(member, documents.KINDS[member.suffix])
    except (Invalid, Unreadable) as error:
        return [Skip(member.path, str(error))]


def _with_zips_opened(members: Sequence[Member], name: str, stack: ExitStack) -> list[Member]:
    """An export may come as several zips. Zips inside those stay closed."""
    opened, unpacked = [], 0
    for member in members:
        if member.suffix != ".zip":
            opened.append(member)
            continue
        # A zip is read by seeking, which inside another zip would start from the beginning each time.
        check_free_space(Path(tempfile.gettempdir()), member.size)
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with member.open() as file:
            shutil.copyfileobj(file, copy)
        inner = bundle.of_zip(bundle.open_zip(copy, member.path))
        bundle.check_unpacked(unpacked := unpacked + sum(each.size for each in inner), name)
        opened += [replace(each, path=f"{member.path}/{each.path}") for each in inner]
    return opened


def _unwrapped(members: Sequence[Member], zip_name: str) -> list[Member]:
    """Notes without what zipping put around them: the parts of a Notion export, or a folder named like the zip."""
    tops = {member.path.partition("/")[0] for member in members}
    top = kebab(tops.pop()) if len(tops) == 1 else ""
    own = r"[^/]+/|" if top and f"{kebab(zip_name)}-".startswith(f"{top}-") else ""
    wrapper = re.compile(rf"^(?:{own}(?:Export[^/]*\.zip/)?(?:Export-[0-9a-f-]{{36}}/)?)")
    return [replace(member, path=wrapper.sub("", member.path, count=1)) for member in members]


def _gunzipped(member: Member) -> Member:
    """OpenMemory compresses its lines. They are read whole, under that limit."""
    if not member.path.lower().endswith(".jsonl.gz"):
        return member
    return replace(member, path=member.path[:-3], opener=lambda: gzip.open(io.BytesIO(member.read())))  # type: ignore[return-value,arg-type]
