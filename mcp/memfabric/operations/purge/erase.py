"""Erasing for good, from files, rules, history and index. Only the owner does this: no tool can."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memfabric.errors import NotFound, Unreadable
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.markdown.similar_names import plain
from memfabric.operations import undo
from memfabric.operations.purge.phrase import Phrase, cut_all, is_too_short, likely_in
from memfabric.operations.quotes import excerpt
from memfabric.operations.view.view import Workspace
from memfabric.results.changes import Origin
from memfabric.store import disk
from memfabric.store.draft import MAX_ARCHIVE_BYTES
from memfabric.store.history import ledger

_LINK = re.compile(r"\[\[.*?\]\]")
# In SQLite's rows and indexes, a path follows a small number.
_STORED_PATH = re.compile(rb"(?<![^\x00-\x1f])[^\x00-\x1f]{1,300}?\.md", re.I)


@dataclass(frozen=True)
class Purged:
    files: tuple[str, ...]  # Those erased, or those that the text was cut from.
    histories: int  # How many files' histories were cleaned.
    spared: tuple[str, ...]  # What still holds some of the text, and why.
    unread: tuple[str, ...] = ()  # Why each file that could not be searched could not.
    earlier_names: tuple[str, ...] = ()  # Of what was renamed or merged into the file. Others may have them now.


def purge_file(workspace: Workspace, name: str) -> Purged:
    workspace.require_write_access()
    store = workspace.store
    with store.lock.held():
        store.inspect()
        living, known = set(store.folder.paths(archive=True)), undo.paths_named(workspace, name)
        # A deleted twin's exact name must not reach the file that has the name to itself now.
        path = None if known == [name] and name not in living else store.folder.find(name)
        paths = {each for each in known if each not in living} | ({path} if path else set())
        damaged = store.history.set_aside()
        if not paths and not any(_has_name(file, name) for file in damaged):
            if not damaged:
                _scrub(workspace)  # An earlier purge may have failed at this last step.
            raise NotFound(f"Neither the memory nor its history has a file named {name!r}. Check the name.")
        for file in damaged:  # First, so that nothing keeps a second attempt from that last step.
            file.unlink()
        if path:
            store.notice([path])
            store.folder.place(path).unlink(missing_ok=True)
            disk.sync_folder(store.folder.place(path).parent)
        last_texts = store.history.write(partial(ledger.erase_files, paths=paths, went_into=_went_into))
        _leave_no_trace(workspace)
        erased = set().union(*map(_statements, last_texts.values()))
        spared = _copies(workspace, erased)
    files = {names.fold(each) or each for each in paths or [name]}
    earlier = {names.fold(each) or each for each in last_texts} - files
    return Purged(tuple(sorted(files)), len(files | earlier), tuple(spared), earlier_names=tuple(sorted(earlier)))


def occurrences(workspace: Workspace, texts: Iterable[str]) -> dict[str, int]:
    """How often a purge of the phrases would cut them from each of today's files."""
    phrases = [Phrase(text) for text in texts]
    return {name: count for name, text in _current_texts(workspace) if (count := _count(phrases, text))}


def purge_text(workspace: Workspace, text: str) -> Purged:
    return _purge_phrases(workspace, [Phrase(text)], lines=[])


def purge_passages(workspace: Workspace, passages: Sequence[str]) -> Purged:
    """Each passage goes as a phrase does. Its lines go from history too, where it may have grown line by line."""
    lines = {line for passage in passages for line in passage.splitlines()} - set(passages)
    return _purge_phrases(
        workspace,
        [Phrase(passage) for passage in sorted(passages, key=len, reverse=True)],
        lines=[Phrase(line) for line in sorted(lines, key=len, reverse=True) if can_be_purged(line)],
    )


def can_be_purged(passage: str) -> bool:
    """Not a code fence or a stray letter, which many other texts have too."""
    return bool(re.search(r"\w", passage)) and not (is_too_short(passage) or re.fullmatch(r"\s*[`~]{3,}\w*", passage))


def _purge_phrases(workspace: Workspace, phrases: Sequence[Phrase], *, lines: Sequence[Phrase]) -> Purged:
    store, unread = workspace.store, []
    with store.lock.held():
        paths = store.folder.paths(archive=True)
        with workspace.change("purge") as draft:
            for path in *paths, names.RULES:
                try:
                    if (file := store.folder.read(path)) and (cleaned := cut_all(phrases, file.text)) != file.text:
                        draft.restore(path, cleaned)
                except Unreadable as error:
                    unread.append(str(error))
        # A line that is in use elsewhere may be as common as "Ingredients:".
        in_use = {
            (name, line)
            for name, text in (_current_texts(workspace) if lines else ())
            for line in likely_in(text, lines)
            if line.count_in(text)
        }
        kept = {line for _, line in in_use}
        doomed = [*phrases, *(line for line in lines if line not in kept)]
        histories = store.history.write(partial(ledger.erase_text, clean=partial(cut_all, doomed)))
        _leave_no_trace(workspace, recorded=draft.number is not None)
        named = {names.fold(path) for path in {*paths, *store.history.read(ledger.paths)} - {names.RULES}}
    words = {f"-{names.kebab(phrase.text)}-" for phrase in phrases}
    telling = sorted(name for name in named if any(each in f"-{name.removeprefix(names.ARCHIVE)}-" for each in words))
    spared = [
        *sorted(f"{name} also has {excerpt(line.text)!r}, so history keeps it too" for name, line in in_use),
        *(f"the name {name} has these words: purge it too" for name in telling),
        *_strays(workspace, lambda each: _count(doomed, each) > 0),
    ]
    if any(phrase.left_inside_words for phrase in phrases):
        spared.append("longer words that contain the phrase: purge any of those by itself")
    return Purged(tuple(edit.name for edit in draft.edits()), histories, tuple(spared), tuple(unread))


def _current_texts(workspace: Workspace) -> Iterator[tuple[str, str]]:
    yield from ((workspace.name_of(file), file.text) for file in workspace.store.folder.read_each(archive=True))
    with suppress(Unreadable):
        yield names.RULES, workspace.rules().text


def _count(phrases: Iterable[Phrase], text: str) -> int:
    return sum(phrase.count_in(text) for phrase in likely_in(text, phrases))


def _has_name(damaged_history: Path, name: str) -> bool:
    paths = set(_STORED_PATH.findall(damaged_history.read_bytes())) - {names.RULES.encode()}
    return names.fold(name) in {names.fold(path.decode(errors="replace")) for path in paths} - {""}


def _statements(text: str) -> set[str]:
    """The lines of a file's entries, as they stay through a rename, a move or a merge."""
    lines = (line for entry in Document(text).entries for line in entry.text.splitlines())
    return {statement for line in lines if re.search(r"\w", statement := _statement(line))}


def _statement(line: str) -> str:
    return plain(_LINK.sub("", line))


def _went_into(deleted: str, heir: str) -> bool:
    """Whether a file that a change deleted was renamed to the heir, or merged into it whole."""
    statements = _statements(deleted)
    return deleted == heir or (bool(statements) and statements <= _statements(heir))


def _copies(workspace: Workspace, erased: set[str]) -> list[str]:
    def holds(text: str) -> bool:
        return not erased.isdisjoint(map(_statement, text.splitlines()))

    files = {file.path for file in workspace.store.folder.read_each(archive=True) if holds(file.text)}
    histories = workspace.store.history.read(partial(ledger.once_held, holds=holds)) - files
    return [
        *(f"{names.fold(path) or path} has a copy of some of its text" for path in sorted(files)),
        *(f"the history of {names.fold(path) or path} has a copy of some of its text" for path in sorted(histories)),
        *_strays(workspace, holds),
    ]


def _strays(workspace: Workspace, holds: Callable[[str], bool]) -> Iterator[str]:
    """Editors' backups and files in ignored folders. They are not the memory's to change."""
    folder = workspace.store.folder
    own = set(folder.paths(archive=True))
    for place in sorted(folder.root.rglob("*.md*")):
        path = place.relative_to(folder.root).as_posix()
        with suppress(OSError):
            if path in own or place.is_symlink() or not place.is_file() or place.stat().st_size > MAX_ARCHIVE_BYTES:
                continue
            if holds(place.read_text("utf-8", "replace")):
                yield f"{path!r} is no memory file, but has some of the text: delete it yourself"


def _leave_no_trace(workspace: Workspace, *, recorded: bool = False) -> None:
    store = workspace.store
    if not recorded:
        origin = Origin(workspace.client, "purge", store.clock())
        store.history.write(lambda db: ledger.finish(db, ledger.record(db, origin, ())))
    _scrub(workspace)


def _scrub(workspace: Workspace) -> None:
    store = workspace.store
    store.sweep([*store.folder.scan().leftovers, *store.folder.place(names.RULES).parent.glob(".*.tmp")])
    store.history.scrub()
    workspace.index.erase()
