"""Tidy steps that put entries and files in a better place. Each keeps them word for word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memfabric.markdown import header, names
from memfabric.search.results import FileInfo
from memfabric.store.limits import COMFORTABLE_BYTES
from memfabric.topics.advice.due import VAGUE_WORDS
from memfabric.topics.advice.overlap import overlapping_files
from memfabric.topics.advice.scope import Scope
from memfabric.topics.results.reorganizing import Kind, TidyStep
from memfabric.view.view import View

_MOST_COMPARED = 1000  # The newest topics. Comparing all names would make the status slow.
_MOST_MOVED = 10
_UNTOUCHED_DAYS = 365
_VAGUE_ENDING = re.compile(r"[^-]+-(?:misc|miscellaneous|stuff|things|other|general|random|various)")
_MERGED_FIELDS = frozenset({"description", "aliases", "tags", "pinned"})
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def expired(scope: Scope, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    """The archive's file has the same name, which may be all that says whom the entries are about."""
    view, today = scope.view, scope.view.today()
    unpinned = {file.path for file in topics if not file.pinned}
    for info in (file for file in scope.untidy.with_expired_entries(today) if scope.covers(file.path)):
        for file in view.files.read_these([info.path]):
            over = [entry for entry in file.document.entries if entry.expired(today)]
            quotes = [f"^{entry.id}" for entry in over[:_MOST_MOVED]]
            reason = f"{info.name} has expired entries: move them to the archive, where they stay searchable"
            if len(over) == info.entries and info.path in unpinned:
                # The move is left for where the whole file cannot go.
                yield from _archiving(
                    "expired", view, info, f"every entry of {info.name} has expired: archive it (it stays searchable)"
                )
            if quotes:
                target = _in_archive(view, info)
                yield _moving("expired", info.name, reason, target, quotes)


def overlaps(view: View, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for keeper, other, why, is_sure in overlapping_files(view, topics[:_MOST_COMPARED]):
        files, reason = (keeper.name, other.name), f"{keeper.name} and {other.name} {why}"
        if is_sure and not _headers_clash(view, keeper, other):
            yield merging("merge", files, reason, keeper.name)
        else:
            target = f"<{keeper.name}, if both are about the same subject>"
            yield replace(merging("merge", files, reason, target), needs_judgement=True)


def large(topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    found = (file for file in topics if file.size > COMFORTABLE_BYTES and file.entries > 1)
    for file in sorted(found, key=lambda file: (-file.size, file.name)):
        reason = f"{file.name} has {file.size / 1024:.1f} KB: read it, and split off the entries on one subtopic"
        target, entries = _beside(file, "<subject-subtopic>"), [("<a few words of each entry>")]
        yield replace(_moving("split", file.name, reason, target, entries), needs_judgement=True)


def vague(topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    for file in (file for file in topics if _is_vague(names.stem(file.name))):
        reason = f"{file.name} is a vague name: read it, and rename it or move its entries to the files they belong in"
        step = renaming("vague-name", (file.name,), reason, _beside(file, "<subject-topic>"))
        yield replace(step, needs_judgement=True)


def _is_vague(name: str) -> bool:
    says_nothing = all(word in VAGUE_WORDS or word.isdecimal() for word in name.split("-"))
    return (says_nothing and not name[0].isdecimal()) or bool(_VAGUE_ENDING.fullmatch(name))


def untouched(view: View, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    """Not a day's note, which is meant to stay as and where it is."""
    now = view.now()
    for file in reversed(topics):
        if (
            (now - file.updated).days > _UNTOUCHED_DAYS
            and not file.pinned
            and not _DAY.fullmatch(names.stem(file.name))
        ):
            reason = (
                f"{file.name} is untouched since {file.updated.date()}: if its subject is over, archive it (it stays "
                "searchable)"
            )
            yield from _archiving("archive", view, file, reason)


def _archiving(kind: Kind, view: View, file: FileInfo, reason: str) -> Iterator[TidyStep]:
    target = _in_archive(view, file)
    if not (taken := view.catalog.named([names.fold(target)])):
        yield renaming(kind, (file.name,), reason, target)
    elif not _headers_clash(view, file, taken[0]):
        yield merging(kind, (file.name, taken[0].name), reason, taken[0].name)


def _headers_clash(view: View, *files: FileInfo) -> bool:
    """Whether a field has two values, of which a merge could keep only one."""
    headers = [header.fields(file.text) for file in view.files.read_these(each.path for each in files)]
    keys = {key for fields in headers for key in fields} - _MERGED_FIELDS
    return any(len({fields[key] for fields in headers if key in fields}) > 1 for key in keys)


def _in_archive(view: View, file: FileInfo) -> str:
    return view.spaces.shown(names.in_archive(names.fold(file.path)))


def _beside(file: FileInfo, stem: str) -> str:
    return "".join(file.name.rpartition("/")[:2]) + stem


def merging(kind: Kind, files: tuple[str, ...], reason: str, target: str) -> TidyStep:
    return _reorganizing(kind, files, reason, type="merge", source_files=files, target_filename=target)


def renaming(kind: Kind, files: tuple[str, ...], reason: str, target: str) -> TidyStep:
    return _reorganizing(kind, files, reason, type="rename", old_filename=files[0], new_filename=target)


def _moving(kind: Kind, name: str, reason: str, target: str, quotes: Sequence[str]) -> TidyStep:
    return _reorganizing(kind, (name,), reason, type="move", source_file=name, target_filename=target, entries=quotes)


def _reorganizing(kind: Kind, files: tuple[str, ...], reason: str, **operation: object) -> TidyStep:
    return TidyStep(kind, files, reason, "reorganize", {"operations": [operation]})
