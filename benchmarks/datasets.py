"""BEAM, LoCoMo and LongMemEval, read into one shape: dated sessions of turns, and questions about them."""

import json
import lzma
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from string import ascii_lowercase
from typing import Any

from memfabric.errors import Invalid
from memfabric.markdown.document import outline

SOURCES = (
    "BEAM is a folder such as chats/500K in https://github.com/mohammadtavakoli78/BEAM, or a tar file of it. "
    "LoCoMo is data/locomo10.json in https://github.com/snap-research/locomo, and LongMemEval-S is linked "
    "from https://github.com/xiaowu0162/LongMemEval."
)
LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_BEAM_CHAT, _BEAM_QUESTIONS = "chat.json", "probing_questions/probing_questions.json"
_BEAM_ANSWERS = ("answer", "ideal_answer", "ideal_response", "ideal_summary", "expected_compliance")


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    text: str

    @property
    def entry(self) -> str:
        """The turn as one entry's text, in which no heading or open fence starts or swallows another."""
        text = f"{self.speaker}: {self.text}".replace("\r\n", "\n").replace("\r", "\n").strip()
        found = outline(text)
        for heading in reversed(found.headings):
            text = f"{text[: heading.start]}### {text[heading.start :].lstrip(' #')}"
        return f"{text}\n{found.open_fence}".strip()


@dataclass(frozen=True, slots=True)
class Session:
    name: str  # A memory's name that says nothing of what the session holds, such as `archive/qab`.
    day: date
    turns: tuple[Turn, ...]


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    category: str
    answer: str  # Empty for LoCoMo's adversarial questions, which have none.
    asked_on: date
    sessions: frozenset[str]  # The names of the gold sessions. Empty if there is no evidence to retrieve.
    evidence: tuple[Turn, ...]
    rubric: tuple[str, ...] = ()  # BEAM's: each is a thing that a good answer does.


@dataclass(frozen=True, slots=True)
class Conversation:
    """All that one memory holds, and what is asked of it."""

    id: str
    dataset: str  # `BEAM`, `LoCoMo` or `LongMemEval`.
    sessions: tuple[Session, ...]
    questions: tuple[Question, ...]


def load(path: Path) -> list[Conversation]:
    """Read BEAM from a folder or a tar file, or one of the others as JSON, which may be packed with xz."""
    try:
        if path.is_dir() or tarfile.is_tarfile(path):
            return _beam_conversations(_json_files(path))
        samples = json.loads(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())
        return [_locomo(sample) if "qa" in sample else _longmemeval(sample) for sample in samples]
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        lzma.LZMAError,
        tarfile.TarError,
    ) as error:
        raise Invalid(f"{path} cannot be read as BEAM, LoCoMo or LongMemEval ({error!r}). {SOURCES}") from error


def write_archive(conversation: Conversation, memory_dir: Path) -> None:
    """One archive file a session, one dated entry a turn."""
    for session in conversation.sessions:
        path = memory_dir / f"{session.name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        entries = (f"## {session.day}\n{turn.entry}\n" for turn in session.turns)
        path.write_bytes("\n".join(entries).encode(errors="replace"))


def _json_files(path: Path) -> dict[PurePosixPath, bytes]:
    if path.is_dir():
        return {PurePosixPath(file.as_posix()): file.read_bytes() for file in path.resolve().rglob("*.json")}
    with tarfile.open(path) as archive:
        opened = ((member.name, archive.extractfile(member)) for member in archive if member.name.endswith(".json"))
        return {PurePosixPath(name): file.read() for name, file in opened if file}


def _beam_conversations(files: dict[PurePosixPath, bytes]) -> list[Conversation]:
    folders = [path.parent for path in files if path.name == _BEAM_CHAT]
    if not folders:
        raise LookupError(f"no {_BEAM_CHAT}")
    return [
        _beam(
            "-".join(folder.parts[-2:]),
            json.loads(files[folder / _BEAM_CHAT]),
            json.loads(files[folder / _BEAM_QUESTIONS]),
        )
        for folder in sorted(folders, key=lambda folder: (folder.parent, int(folder.name)))
    ]


def _beam(name: str, batches: list[dict[str, Any]], probes: dict[str, list[dict[str, Any]]]) -> Conversation:
    sessions: list[Session] = []
    cited: dict[int, tuple[str, Turn]] = {}
    for place, batch in enumerate(batches):
        said = [turn for exchange in batch["turns"] for turn in exchange]
        anchor = next(each["time_anchor"] for each in (batch, *said) if each.get("time_anchor"))
        # The generator's notes to itself follow an arrow.
        turns = tuple(Turn(turn["role"].capitalize(), turn["content"].partition("->->")[0].strip()) for turn in said)
        sessions.append(Session(_name(place), datetime.strptime(anchor, "%B-%d-%Y").date(), turns))
        cited |= {raw["id"]: (_name(place), turn) for raw, turn in zip(said, turns, strict=True)}
    questions = []
    for category, asked in probes.items():
        for number, probe in enumerate(asked):
            evidence = [cited[id] for id in dict.fromkeys(_numbers_in(probe.get("source_chat_ids"))) if id in cited]
            question = Question(
                id=f"{name}-{category}-{number}",
                text=probe["question"],
                category=category.replace("_", " "),
                answer=next(str(probe[key]) for key in _BEAM_ANSWERS if key in probe),
                asked_on=max(session.day for session in sessions),
                sessions=frozenset(session for session, _ in evidence),
                evidence=tuple(turn for _, turn in evidence),
                rubric=tuple(probe["rubric"]),
            )
            questions.append(question)
    return Conversation(name, "BEAM", tuple(sessions), tuple(questions))


def _numbers_in(nested: object) -> Iterator[int]:
    if isinstance(nested, int):
        yield nested
    elif isinstance(nested, list | dict):
        for each in nested.values() if isinstance(nested, dict) else nested:
            yield from _numbers_in(each)


def _locomo(sample: dict[str, Any]) -> Conversation:
    talk = sample["conversation"]
    numbers = sorted(int(found[1]) for key in talk if (found := re.fullmatch(r"session_(\d+)", key)))
    sessions = {
        number: Session(
            _name(place),
            datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").date(),
            tuple(map(_locomo_turn, talk[f"session_{number}"])),
        )
        for place, number in enumerate(numbers)
    }
    questions = _locomo_questions(sample, sessions)
    return Conversation(sample["sample_id"], "LoCoMo", tuple(sessions.values()), tuple(questions))


def _locomo_turn(turn: dict[str, Any]) -> Turn:
    picture = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return Turn(turn["speaker"], turn["text"].strip() + picture)


def _locomo_questions(sample: dict[str, Any], sessions: dict[int, Session]) -> Iterator[Question]:
    last_day = max(session.day for session in sessions.values())
    for number, asked in enumerate(sample["qa"]):
        cited = re.findall(r"D(\d+):(\d+)", " ".join(asked.get("evidence", ())))
        places = sorted({(int(session), int(turn)) for session, turn in cited if int(session) in sessions})
        yield Question(
            id=f"{sample['sample_id']}-{number}",
            text=asked["question"],
            category=LOCOMO_CATEGORIES[asked["category"]],
            answer=str(asked.get("answer", "")),
            asked_on=last_day,
            sessions=frozenset(sessions[session].name for session, _ in places),
            # A few citations point past the end of their session.
            evidence=tuple(turn for session, at in places for turn in sessions[session].turns[at - 1 : at]),
        )


def _longmemeval(sample: dict[str, Any]) -> Conversation:
    answerable = not sample["question_id"].endswith("_abs")
    sessions: list[Session] = []
    gold: set[str] = set()
    evidence: list[Turn] = []
    history = zip(sample["haystack_dates"], sample["haystack_session_ids"], sample["haystack_sessions"], strict=True)
    for place, (written, session_id, said) in enumerate(history):
        turns = tuple(Turn(turn["role"].capitalize(), turn["content"]) for turn in said)
        sessions.append(Session(_name(place), _longmemeval_day(written), turns))
        if answerable and session_id in sample["answer_session_ids"]:
            gold.add(_name(place))
            evidence += (turn for turn, raw in zip(turns, said, strict=True) if raw.get("has_answer"))
    question = Question(
        id=sample["question_id"],
        text=sample["question"],
        category=sample["question_type"],
        answer=str(sample["answer"]),
        asked_on=_longmemeval_day(sample["question_date"]),
        sessions=frozenset(gold),
        evidence=tuple(evidence),
    )
    return Conversation(question.id, "LongMemEval", tuple(sessions), (question,))


def _longmemeval_day(written: str) -> date:
    return datetime.strptime(written.split()[0], "%Y/%m/%d").date()


def _name(place: int) -> str:
    # Letters, since a number in a name could match a number in a question.
    first, second = divmod(place, len(ascii_lowercase))
    return f"archive/q{ascii_lowercase[first]}{ascii_lowercase[second]}"
