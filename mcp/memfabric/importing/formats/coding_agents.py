"""What coding agents keep on disk: the sessions of Claude Code and Codex, and Claude Code's memory."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from memfabric import masking, transcripts
from memfabric.errors import Invalid, Unreadable
from memfabric.importing.formats import markdown_folder
from memfabric.importing.formats.bundle import MAX_WHOLE_FILE_BYTES, Format, Member
from memfabric.importing.formats.records import identity, mapping, moment, text
from memfabric.importing.sources import Item, Passage, Skip, Transcript
from memfabric.markdown.names import kebab
from memfabric.markdown.passages import excerpt
from memfabric.settings.repositories import repositories_at
from memfabric.transcripts import Record, Turn

_START_BYTES = 1 << 20  # A first record may hold a long prompt, or an agent's instructions.

# A slug is a project's path, with a hyphen for every character but ASCII letters and digits.
_NOTE = re.compile(r"(?:^|(?:^|/)projects/)(?P<slug>(?:[A-Za-z]-)?-[\w-]*)/memory/")
_USUAL_PARENTS = re.compile(
    r"(?:[a-z]-)?(?:-(?:home|users)-[^-]+)?"
    r"(?:-(?:code|desktop|dev|developer|documents|git|github|projects|repos|source|src|work|workspaces?)(?=-))*",
    re.I,
)


# Sessions, which are read and masked as the hooks' capture does it


class _Session(NamedTuple):
    agent: str
    id: str
    folder: str  # The folder in which it ran.


def _session_of(member: Member) -> _Session | None:
    """Return what the first records of a file say of its session, or None if it is no transcript."""
    with member.open() as file:
        while file.tell() < _START_BYTES and (line := file.readline(MAX_WHOLE_FILE_BYTES)):
            match record := transcripts.record(line):
                case {"type": "session_meta", "payload": {"id": str(id)} as meta}:
                    return _Session("Codex", id, text(meta.get("cwd")))
                case {"type": "user" | "assistant" | "attachment" | "system", "sessionId": str(id), "uuid": str()}:
                    return _Session("Claude Code", id, text(record.get("cwd")))
    return None


def _is_session(member: Member) -> bool:
    return member.suffix == ".jsonl" and _session_of(member) is not None


def _read_sessions(members: Sequence[Member]) -> Iterator[Item]:
    for member in members:
        try:
            yield from _read_session(member)
        except (Invalid, Unreadable) as error:
            yield Skip(member.path, str(error))


def _read_session(member: Member) -> Iterator[Item]:
    session = _session_of(member)
    assert session
    broken: list[int] = []
    if session.agent == "Codex":
        turns = transcripts.turns(_records(member, broken), transcripts.codex_turn)
        turns = turns or transcripts.turns(_records(member, []), _older_codex_turn)
    else:
        turns = transcripts.turns(_records(member, broken), transcripts.claude_code_turn)
    yield from (Skip(f"{member.path}, line {number}", "It is not valid JSON.") for number in broken)
    passages = [Passage(masking.for_archive(turn.text), turn.speaker, moment(turn.at)) for turn in turns]
    if not (passages := [passage for passage in passages if passage.text.strip()]):
        yield Skip(member.path, "It holds no conversation with the user.")
        return
    # The title goes into a file's name, so it says where the session ran and nothing of what was said.
    project = PureWindowsPath(session.folder).name
    title = f"{session.agent} in {project}" if project else session.agent
    source = identity(kebab(session.agent), session.id)
    description = f"{session.agent} session: {excerpt(passages[0].text, 200)}"
    yield Transcript(source, title, description, passages, captured_as=transcripts.chat_id(session.id))


def _records(member: Member, broken: list[int]) -> Iterator[Record]:
    """Yield a transcript's records, and add the numbers of its broken lines to `broken`."""
    with member.open() as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_WHOLE_FILE_BYTES), b""), 1):
            if record := transcripts.record(line):
                yield record
            elif line.strip():
                broken.append(number)


def _older_codex_turn(record: Record) -> Turn | None:
    """Read the events in which Codex recorded messages before it recorded items."""
    event = mapping(record.get("payload"))
    if record.get("type") != "event_msg" or event.get("type") not in ("user_message", "agent_message"):
        return None
    said, at = text(event.get("message")).strip(), text(record.get("timestamp"))
    return Turn("User" if event["type"] == "user_message" else "Assistant", said, at)


SESSIONS = Format(
    "Claude Code and Codex sessions",
    _read_sessions,
    recognizes=_is_session,
    has_companions=True,
    omits="Thinking, tool calls and text between <private> tags are not imported, and credentials are masked.",
)


# Claude Code's notes in `projects/SLUG/memory`, which are named after their repository so that the hooks find them


def _slug_of(member: Member) -> str:
    """Return the slug of the project whose note a file is, or "" for any other file."""
    note = _NOTE.search(member.on_disk.as_posix() if member.on_disk else member.path)
    return note["slug"] if note and member.suffix in markdown_folder.SUFFIXES else ""


def _read_notes(members: Sequence[Member]) -> Iterator[Item]:
    by_slug = defaultdict(list)
    for member in members:
        by_slug[_slug_of(member)].append(member)
    for slug, notes in by_slug.items():
        # A zip may have been uploaded, and then says nothing about this machine's folders.
        project = _folder_of(slug) if notes[0].on_disk else None
        inner = [replace(note, path=f"/{note.path}".partition("/memory/")[2] or note.path) for note in notes]
        prefix = next((each.name for each in repositories_at(project)), "") if project else _name_in(slug)
        yield from markdown_folder.read(inner, slug, prefix=prefix)


def _folder_of(slug: str) -> Path | None:
    """Find the folder that a slug stands for. Only the disk can tell `my-blog` from `my/blog`."""
    drive, _, rest = slug.partition("-")
    todo = [(Path(f"{drive}:/" if drive else "/"), f"{rest.removeprefix('-') if drive else rest}-")]
    while todo:
        folder, rest = todo.pop()
        if not rest and folder.is_dir():
            return folder
        with suppress(OSError):
            for name in os.listdir(folder):
                if rest.startswith(part := re.sub(r"[^A-Za-z0-9]", "-", f"{name}/")):
                    todo.append((folder / name, rest.removeprefix(part)))
    return None


def _name_in(slug: str) -> str:
    return kebab(_USUAL_PARENTS.sub("", slug, count=1))


CLAUDE_CODE_MEMORY = Format(
    "Claude Code memory", _read_notes, recognizes=lambda member: bool(_slug_of(member)), has_companions=True
)
