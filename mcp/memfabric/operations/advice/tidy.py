"""What is worth tidying. The server notices and the model decides: nothing here changes a file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice

from memfabric.errors import MemFabricError, Message
from memfabric.markdown import edits, names
from memfabric.markdown.links import mend_link
from memfabric.markdown.passages import excerpt
from memfabric.operations.advice.overlap import overlapping_files
from memfabric.operations.linking import broken_links
from memfabric.operations.view.view import View
from memfabric.results.files import FileInfo
from memfabric.results.limits import COMFORTABLE_BYTES
from memfabric.results.reorganizing import Kind, TidyStep
from memfabric.search.catalog.queries import Catalog

_MOST_COMPARED = 1000  # The newest topics. Comparing all names would make the status slow.
_MOST_STEPS = 10
_MOST_OF_A_KIND = 3
_UNTOUCHED_DAYS = 365
_FAR_TOO_LARGE = 2 * COMFORTABLE_BYTES
_VAGUE_WORDS = (
    *("notes", "note", "misc", "miscellaneous", "general", "stuff", "things", "info", "information", "other"),
    *("memory", "memories", "facts", "data", "random", "temp", "tmp", "untitled", "new", "conversation"),
    *("conversations", "chat", "context", "details", "various", "important", "my", "user", "file"),
)
_VAGUE_ENDING = re.compile(r"[^-]+-(?:misc|miscellaneous|stuff|things|other|general|random|various)")


def reason_due(catalog: Catalog, today: date) -> str:
    """Why tidying is due, if it is. Every listing asks, so only what an index answers at once counts."""
    reasons = {
        Message("advice.due_conflict_copy"): catalog.sync_copies(1),
        Message("advice.due_expired"): catalog.with_expired_entries(today, 1),
        Message("advice.due_large"): catalog.larger_than(_FAR_TOO_LARGE, 1)
        or catalog.larger_than(COMFORTABLE_BYTES, 3)[2:],
        Message("advice.due_vague"): catalog.named(_VAGUE_WORDS),
    }
    return ", ".join(reason for reason, files in reasons.items() if files)


def plan(view: View) -> list[TidyStep]:
    """The most useful steps first."""
    steps: list[TidyStep] = []
    topics = view.catalog.files(order="recent", limit=_MOST_COMPARED)
    kinds = (
        _conflict_copies(view),
        _expired(view),
        _broken_links(view),
        _overlaps(view, topics),
        _large(view),
        _vague([*view.catalog.named(wanted=_VAGUE_WORDS), *topics]),
        _untouched(view),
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
    return TidyStep(kind, files, reason, "reorganize", {"operations": [operation]}, kind in ("split", "vague-name"))


def _conflict_copies(view: View) -> Iterator[TidyStep]:
    for copy in view.catalog.sync_copies(limit=20):
        name = names.original_of_sync_copy(copy.path)
        reason = Message("advice.conflict_copy", name=copy.name, new_name=name)
        if originals := view.catalog.named(wanted=[name]):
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


def _broken_links(view: View) -> Iterator[TidyStep]:
    for _, name, written in islice(broken_links(view, view.links()), 20):
        target = names.fold(written)
        with suppress(MemFabricError):
            document = view.files.open(name).document
            meant = next(iter(view.files.close_names(target)), None)
            # In a vault with other folders, the link may well work for its owner.
            if (meant or not view.files.hides_anything) and (mend := mend_link(document, target, meant)):
                reason: str = Message("advice.broken_link", name=name, target=target)
                reason += Message("advice.link_meant", meant=meant) if meant else Message("advice.link_to_text")
                arguments = {"filename": name, "old_text": mend[0], "content": mend[1]}
                yield TidyStep("broken-link", (name, target), reason, "update_memory", arguments)


def _expired(view: View) -> Iterator[TidyStep]:
    today = view.today()
    for info in view.catalog.with_expired_entries(today=today, limit=20):
        with suppress(MemFabricError):
            file = view.files.open(info.path)
            for entry in (entry for entry in file.document.entries if entry.expired(today)):
                reason = Message("advice.expired", name=info.name, expires=entry.expires)
                whole = edits.plain_newlines(file.text[entry.start : entry.end]).strip()
                unique = (text for text in (entry.text, whole) if len(edits.find_exactly(file.text, text)) == 1)
                old_text = next(unique, whole) if not entry.label else whole
                if len(old_text) > 500:
                    old_text = Message("advice.whole_entry", start=excerpt(entry.content))
                arguments = {"filename": info.name, "old_text": old_text, "content": ""}
                yield TidyStep("expired", (info.name,), reason, "update_memory", arguments)


def _overlaps(view: View, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for keeper, other, why in overlapping_files(view, topics):
        files = (keeper.name, other.name)
        reason = f"{keeper.name} and {other.name} {why}"
        yield _reorganize("merge", files, reason, type="merge", source_files=files, target_filename=keeper.name)


def _large(view: View) -> Iterator[TidyStep]:
    for file in view.catalog.larger_than(size=COMFORTABLE_BYTES, limit=20):
        yield _reorganize(
            "split",
            (file.name,),
            Message("advice.large", name=file.name, kilobytes=file.size / 1024),
            type="move",
            source_file=file.name,
            target_filename="<subject-subtopic>",
            entries=[Message("advice.entries_to_move")],
        )


def _vague(topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for file in (file for file in topics if _is_vague(file.name)):
        reason = Message("advice.vague", name=file.name)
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


def _untouched(view: View) -> Iterator[TidyStep]:
    now = view.now()
    for file in view.catalog.files(pinned=False, order="oldest", limit=20):
        archived = names.ARCHIVE + names.fold(file.path)
        if (now - file.updated).days > _UNTOUCHED_DAYS and not view.catalog.named(wanted=[archived]):
            reason = Message("advice.untouched", name=file.name, day=file.updated.date())
            yield _reorganize(
                "archive", (file.name,), reason, type="rename", old_filename=file.name, new_filename=archived
            )
