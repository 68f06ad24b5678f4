"""What is worth tidying. The server notices and the model decides: nothing here changes a file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from sqlite3 import Connection
from typing import Any, Literal

from memfabric.errors import MemFabricError
from memfabric.markdown import edits, names
from memfabric.markdown.links import mend_link
from memfabric.markdown.similar_names import close_names
from memfabric.operations import guards as limits
from memfabric.operations.advice.overlap import overlapping_files
from memfabric.operations.quotes import excerpt
from memfabric.operations.view.view import Workspace
from memfabric.search.catalog import tables as catalog
from memfabric.search.catalog.tables import FileInfo

Kind = Literal["conflict-copy", "broken-link", "expired", "merge", "split", "vague-name", "archive"]

_MOST_COMPARED = 1000  # The newest topics. Comparing all names would make the status slow.
_MOST_STEPS = 10
_MOST_OF_A_KIND = 3
_UNTOUCHED_DAYS = 365
_FAR_TOO_LARGE = 2 * limits.COMFORTABLE_BYTES
_VAGUE_WORDS = (
    *("notes", "note", "misc", "miscellaneous", "general", "stuff", "things", "info", "information", "other"),
    *("memory", "memories", "facts", "data", "random", "temp", "tmp", "untitled", "new", "conversation"),
    *("conversations", "chat", "context", "details", "various", "important", "my", "user", "file"),
)
_VAGUE_ENDING = re.compile(r"[^-]+-(?:misc|miscellaneous|stuff|things|other|general|random|various)")


@dataclass(frozen=True)
class TidyStep:
    kind: Kind
    files: tuple[str, ...]
    reason: str
    tool: str  # The call that mends it. Text in <angle brackets> is for the model to fill in.
    arguments: Mapping[str, Any]


def reason_due(db: Connection, today: date) -> str:
    """Why tidying is due, if it is. Every listing asks, so only what an index answers at once counts."""
    reasons = {
        "a sync left a conflict copy": catalog.sync_copies(db, 1),
        "entries have expired": catalog.with_expired_entries(db, today, 1),
        "files have grown large": catalog.larger_than(db, _FAR_TOO_LARGE, 1)
        or catalog.larger_than(db, limits.COMFORTABLE_BYTES, 3)[2:],
        "a name is vague": catalog.named(db, _VAGUE_WORDS),
    }
    return ", ".join(reason for reason, files in reasons.items() if files)


def plan(workspace: Workspace) -> list[TidyStep]:
    """The most useful steps first."""
    steps: list[TidyStep] = []
    topics = workspace.index.peek(partial(catalog.files, order="recent", limit=_MOST_COMPARED))
    kinds = (
        _conflict_copies(workspace),
        _expired(workspace),
        _broken_links(workspace),
        _overlaps(workspace, topics),
        _large(workspace),
        _vague([*workspace.index.peek(partial(catalog.named, wanted=_VAGUE_WORDS)), *topics]),
        _untouched(workspace),
    )
    for found in kinds:
        for step in islice((each for each in found if _can_follow(each, steps)), _MOST_OF_A_KIND):
            steps.append(step)
    # Every kind gets a place before any gets a second.
    turns = [sum(other.kind == step.kind for other in steps[:position]) for position, step in enumerate(steps)]
    kept = sorted(range(len(steps)), key=turns.__getitem__)[:_MOST_STEPS]
    return [steps[position] for position in sorted(kept)]


def _can_follow(step: TidyStep, earlier: Sequence[TidyStep]) -> bool:
    """Not if an earlier step moves one of its files, or edits the text that it quotes."""
    overlapping = {other.kind for other in earlier if set(other.files) & set(step.files)}
    return overlapping <= ({step.kind} if step.kind == "broken-link" else {"expired", "broken-link"})


def _reorganize(kind: Kind, files: tuple[str, ...], reason: str, **operation: object) -> TidyStep:
    return TidyStep(kind, files, reason, "reorganize", {"operations": [operation]})


def _conflict_copies(workspace: Workspace) -> Iterator[TidyStep]:
    for copy in workspace.index.peek(partial(catalog.sync_copies, limit=20)):
        name = names.original_of_sync_copy(copy.path)
        reason = f"{copy.name} is a sync conflict copy of {name}"
        if originals := workspace.index.peek(partial(catalog.named, wanted=[name])):
            files = (originals[0].name, copy.name)
            yield _reorganize(
                "conflict-copy", files, reason, type="merge", source_files=files, target_filename=files[0]
            )
        else:
            yield _reorganize(
                "conflict-copy",
                (copy.name, name),
                reason,
                type="rename",
                old_filename=copy.name,
                new_filename=name,
            )


def _broken_links(workspace: Workspace) -> Iterator[TidyStep]:
    for name, target in workspace.index.peek(partial(catalog.broken_links, limit=20)):
        with suppress(MemFabricError):
            document = workspace.open(name).document
            meant = next(iter(close_names(target, workspace.store.folder.known_names())), None)
            # In a vault with other folders, the link may well work for its owner.
            if (meant or not workspace.index.ignored) and (mend := mend_link(document, target, meant)):
                reason = f"{name} links to {target}, which does not exist"
                reason += f" (probably {meant} is meant)" if meant else ": turn the link into plain text"
                arguments = {"filename": name, "old_text": mend[0], "content": mend[1]}
                yield TidyStep("broken-link", (name, target), reason, "update_memory", arguments)


def _expired(workspace: Workspace) -> Iterator[TidyStep]:
    today = workspace.today()
    for info in workspace.index.peek(partial(catalog.with_expired_entries, today=today, limit=20)):
        with suppress(MemFabricError):
            file = workspace.open(info.path)
            for entry in (entry for entry in file.document.entries if entry.expired(today)):
                reason = (
                    f"an entry of {info.name} expired after {entry.expires}: remove it, or move it to "
                    "archive/past-events if it is worth keeping as a memory"
                )
                whole = edits.plain_newlines(file.text[entry.start : entry.end]).strip()
                unique = (text for text in (entry.text, whole) if len(edits.find_exactly(file.text, text)) == 1)
                old_text = next(unique, whole) if not entry.label else whole
                if len(old_text) > 500:
                    old_text = f"<all of the entry that starts: {excerpt(entry.content)}>"
                arguments = {"filename": info.name, "old_text": old_text, "content": ""}
                yield TidyStep("expired", (info.name,), reason, "update_memory", arguments)


def _overlaps(workspace: Workspace, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for keeper, other, why in overlapping_files(workspace, topics):
        files = (keeper.name, other.name)
        reason = f"{keeper.name} and {other.name} {why}"
        yield _reorganize("merge", files, reason, type="merge", source_files=files, target_filename=keeper.name)


def _large(workspace: Workspace) -> Iterator[TidyStep]:
    for file in workspace.index.peek(partial(catalog.larger_than, size=limits.COMFORTABLE_BYTES, limit=20)):
        yield _reorganize(
            "split",
            (file.name,),
            f"{file.name} has {file.size / 1024:.1f} KB: read it, and split off the entries on one subtopic",
            type="move",
            source_file=file.name,
            target_filename="<subject-subtopic>",
            entries=["<a few words of each entry>"],
        )


def _vague(topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for file in (file for file in topics if _is_vague(file.name)):
        reason = f"{file.name} is a vague name: read it, and rename it or move its entries to the files they belong in"
        yield _reorganize(
            "vague-name",
            (file.name,),
            reason,
            type="rename",
            old_filename=file.name,
            new_filename="<subject-topic>",
        )


def _is_vague(name: str) -> bool:
    says_nothing = all(word in _VAGUE_WORDS or word.isdecimal() for word in name.split("-"))
    return (says_nothing and not name[0].isdecimal()) or bool(_VAGUE_ENDING.fullmatch(name))


def _untouched(workspace: Workspace) -> Iterator[TidyStep]:
    now = workspace.now()
    for file in workspace.index.peek(partial(catalog.files, pinned=False, order="oldest", limit=20)):
        archived = names.ARCHIVE + names.fold(file.path)
        if (now - file.updated).days > _UNTOUCHED_DAYS and not workspace.index.peek(
            partial(catalog.named, wanted=[archived])
        ):
            reason = (
                f"{file.name} is untouched since {file.updated.date()}: if its subject is over, archive it "
                "(it stays searchable)"
            )
            yield _reorganize(
                "archive", (file.name,), reason, type="rename", old_filename=file.name, new_filename=archived
            )
