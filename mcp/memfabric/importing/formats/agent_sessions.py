"""The transcripts that Claude Code and Codex keep on disk, read and masked as the hooks' capture does it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from memfabric import masking, transcripts
from memfabric.errors import Invalid, Unreadable
from memfabric.importing.formats.bundle import MAX_WHOLE_FILE_BYTES, Format, Member
from memfabric.importing.formats.records import identity, mapping, moment, text
from memfabric.importing.sources import Item, Passage, Skip, Transcript
from memfabric.markdown.names import kebab
from memfabric.markdown.passages import excerpt
from memfabric.transcripts import Record, Turn

_START_BYTES = 1 << 20  # A first record may hold a long prompt, or an agent's instructions.


class _Session(NamedTuple):
    agent: str
    id: str
    folder: str  # The folder in which it ran.


def _session_of(records: Iterable[Record]) -> _Session | None:
    for record in records:
        match record:
            case {"type": "session_meta", "payload": {"id": str(id)} as meta}:
                return _Session("Codex", id, text(meta.get("cwd")))
            case {"type": "user" | "assistant" | "attachment" | "system", "sessionId": str(id), "uuid": str()}:
                return _Session("Claude Code", id, text(record.get("cwd")))
    return None


def _recognizes(member: Member) -> bool:
    return member.suffix == ".jsonl" and bool(_session_of(transcripts.records(_first_lines(member))))


def _first_lines(member: Member) -> Iterator[bytes]:
    with member.open() as file:
        while file.tell() < _START_BYTES and (line := file.readline(MAX_WHOLE_FILE_BYTES)):
            yield line


def _read(members: Sequence[Member]) -> Iterator[Item]:
    for member in members:
        try:
            yield from _read_session(member)
        except (Invalid, Unreadable) as error:
            yield Skip(member.path, str(error))


def _read_session(member: Member) -> Iterator[Item]:
    session = _session_of(transcripts.records(_first_lines(member)))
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


FORMAT = Format(
    "Claude Code and Codex sessions",
    _recognizes,
    _read,
    has_companions=True,
    omits="Thinking, tool calls and text between <private> tags are not imported, and credentials are masked.",
)
