"""Working out what a file, a folder or a zip holds, and so which modules read it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from memfabric.errors import Invalid, NotFound, TooLarge, Unreadable
from memfabric.importing import backup
from memfabric.importing.formats import (
    bundle,
    chatgpt,
    claude,
    coding_agents,
    documents,
    gemini,
    lists,
    markdown_folder,
    memory_servers,
    records,
)
from memfabric.importing.formats.bundle import Bundle, Damaged, Format, Member
from memfabric.importing.sources import Item, Skip, Transcript
from memfabric.markdown import names
from memfabric.markdown.document import Document

# A file is read by the first format that recognizes it. What none recognizes may be a note, a list or a document.
FORMATS = (
    coding_agents.CLAUDE_CODE_MEMORY,
    coding_agents.SESSIONS,
    gemini.TAKEOUT,
    chatgpt.CHATS,
    claude.CHATS,
    claude.MEMORY,
    memory_servers.SERVER_MEMORY,
    memory_servers.MEM0,
    memory_servers.OPENMEMORY,
    memory_servers.CHATGPT,
)

_KNOWN = (
    "MemFabric imports its own backups, markdown notes, lists of memories, PDF, DOCX, HTML and text files, and these: "
    f"{', '.join(each.name for each in FORMATS)}."
)
_TEXT_SUFFIXES = ("", ".txt", ".text", ".rst", ".log", *markdown_folder.SUFFIXES)
_LONGEST_LONE_NOTE = 10_000  # Characters.
_HTML = re.compile(rb"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_MAIN_FILE_OF_AN_EXPORT = re.compile(r"(?:^|/)(?:conversations(?:-\d+)?|memory|memories|projects)\.jsonl?$")


@dataclass(frozen=True)
class Reading:
    """How a source is read."""

    format: str
    read: Callable[[], Iterable[Item]]  # It starts from the beginning each time that it is called.
    omitted: tuple[str, ...] = ()  # Sentences on what its readers never import.


def recognize(
    given: Path | IO[bytes], name: str, stack: ExitStack, *, as_list: bool = False, encoding: str | None = None
) -> Reading:
    """Return how to read a source. What is opened for that stays open until `stack` closes."""
    if not isinstance(given, Path):
        member = bundle.of_open_file(given, name or "upload")
    elif given.is_file():
        member = bundle.of_file(given, name or given.name)
    elif not given.is_dir():
        raise NotFound(f"There is no file or folder at {given}.")
    elif as_list:
        raise NotFound(f"{given} is a folder, and a list is one text file.")
    else:
        return _of_many(bundle.of_folder(given.resolve()), name or given.resolve().name, stack, is_zip=False)
    member = replace(member, encoding=encoding)
    if as_list and not records.is_json(member):
        return Reading(lists.NAME, partial(lists.read, _text_of(member)))
    if not member.start().startswith((b"PK\3\4", b"PK\5\6")) and member.suffix != ".zip":
        return _of_one(bundle.gunzipped(member))
    archive = bundle.open_zip(stack.enter_context(member.open()), member.path)
    if "word/document.xml" in archive.namelist() or member.suffix == ".docx":
        return _document(member, "DOCX")
    return _of_many(bundle.of_zip(archive), member.path, stack, is_zip=True)


def _format_of(member: Member) -> Format | None:
    """Return the format that recognizes a file. JSON that none recognizes is refused."""
    if found := next((each for each in FORMATS if each.recognizes(member)), None):
        return found
    if not records.is_json(member):
        return None
    sample = records.sample(member)
    found = next((each for each in FORMATS if any(map(each.fits, sample))), None)
    if found or member.suffix in markdown_folder.SUFFIXES:
        return found
    if not sample:
        raise Invalid(f"{member.path} holds no records.")
    if ".zip" in str(sample):
        raise Invalid(f"{member.path} only lists the zips of an export. Download those into a folder, and import that.")
    raise Invalid(f"{member.path} is JSON of an unknown format.")


def _of_format(format: Format, members: Sequence[Member]) -> Reading:
    return Reading(format.name, partial(format.read, members), (format.omits,) if format.omits else ())


def _of_one(member: Member) -> Reading:
    if not member.start().strip():
        raise Invalid(f"{member.path} is empty.")
    if format := _format_of(member):
        return _of_format(format, [member])
    if member.start(5) == b"%PDF-":
        return _document(member, "PDF")
    if _HTML.match(member.first_words()):
        return _document(member, "HTML")
    if member.suffix in _TEXT_SUFFIXES:
        return _of_text(member)
    if kind := documents.KINDS.get(member.suffix):
        return _document(member, kind)
    raise Invalid(f"{member.path} is of an unknown format. {_KNOWN}")


def _text_of(member: Member) -> str:
    if not re.search(r"\w", text := member.text()):
        raise Invalid(f"{member.path} has no text.")
    return text


def _of_text(member: Member) -> Reading:
    """Read text as a list, a note or a document. The user has not said which, so its name and its looks decide."""
    text = _text_of(member)
    is_markdown = member.suffix in markdown_folder.SUFFIXES
    if lists.looks_like_one(text, member.stem, is_markdown=is_markdown):
        return Reading(lists.NAME, partial(lists.read, text))
    if is_markdown and (len(text) <= _LONGEST_LONE_NOTE or all(entry.date for entry in Document(text).entries)):
        return Reading(markdown_folder.NAME, partial(markdown_folder.read, [member]))
    return _document(member, "text")


def _document(member: Member, kind: str) -> Reading:
    items = documents.read(member, kind)
    return Reading(f"{kind} document", lambda: items, () if kind == "text" else (documents.OMITS,))


def _of_many(contents: Bundle, name: str, stack: ExitStack, *, is_zip: bool) -> Reading:
    members = [member for member in contents.members if not member.stem.startswith(".")]
    root = backup.root_of(members)
    # Claude Code's notes are in a folder named `memory` too.
    if root is not None and not any(map(coding_agents.CLAUDE_CODE_MEMORY.recognizes, members)):
        hidden = [path for path in contents.hidden if not names.stem(path).startswith(".memfabric")]
        return _joined([Reading(backup.NAME, partial(backup.read, contents, root))], bundle.passed_over(hidden))
    own_hidden = (each.path for each in contents.members if each.stem.startswith("."))  # Only a backup takes these.
    skipped = bundle.passed_over([*contents.hidden, *own_hidden])
    if not any(member.suffix in markdown_folder.SUFFIXES for member in members):
        members = bundle.with_zips_opened(members, name, stack, skipped)
    if len(members) == 1 and members[0].suffix not in markdown_folder.SUFFIXES:
        return _joined([_of_one(bundle.gunzipped(members[0]))], skipped)

    by_format: dict[Format, list[Member]] = defaultdict(list)
    notes, papers = [], []
    for member in map(bundle.gunzipped, bundle.unwrapped(members, name if is_zip else "")):
        try:
            if format := _format_of(member):
                by_format[format].append(member)
            elif member.suffix in markdown_folder.SUFFIXES:
                notes.append(member)
            elif member.suffix in documents.KINDS:
                papers.append(member)
            else:
                skipped.append(Skip(member.path, "Files of this kind are not imported."))
        except (Invalid, Unreadable) as error:
            # Half an export would pass for all of it.
            if isinstance(error, Damaged | TooLarge) and _MAIN_FILE_OF_AN_EXPORT.search(member.path):
                raise
            skipped.append(Skip(member.path, str(error)))
    readings = [_of_format(format, files) for format, files in by_format.items()]
    if any(format.has_companions for format in by_format):
        reason = "It only accompanies the export. Import it alone to have it."
        skipped += [Skip(each.path, reason) for each in (*notes, *papers)]
    else:
        readings += _notes_and_documents(notes, papers)
    if not readings:
        first = f" {skipped[-1].what}: {skipped[-1].reason}" if skipped else ""
        raise Invalid(f"{name} holds nothing of a known format.{first} {_KNOWN}")
    return _joined(readings, skipped)


def _notes_and_documents(notes: Sequence[Member], papers: Sequence[Member]) -> Iterator[Reading]:
    converted = [(paper.path, item) for paper in papers for item in _converted(paper)]
    if notes:
        attached = {path: item for path, item in converted if isinstance(item, Transcript)}
        yield Reading(markdown_folder.NAME, partial(markdown_folder.read, notes, attached=attached))
    if papers:
        omitted = () if all(paper.suffix == ".txt" for paper in papers) else (documents.OMITS,)
        yield Reading("documents", lambda: (item for _, item in converted), omitted)


def _converted(member: Member) -> list[Item]:
    try:
        return documents.read(member, documents.KINDS[member.suffix])
    except (Invalid, Unreadable) as error:
        return [Skip(member.path, str(error))]


def _joined(readings: Sequence[Reading], skipped: Sequence[Skip]) -> Reading:
    def read() -> Iterator[Item]:
        for reading in readings:
            yield from reading.read()
        yield from skipped

    omitted = dict.fromkeys(sentence for reading in readings for sentence in reading.omitted)
    return Reading(", ".join(reading.format for reading in readings), read, tuple(omitted))
