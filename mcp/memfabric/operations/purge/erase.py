"""Erasing for good, from files, rules, history and index. Only the owner does this: no tool can."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from memfabric.errors import Message, NotFound, Unreadable
from memfabric.markdown import identity, names
from memfabric.markdown.passages import excerpt
from memfabric.operations.purge.phrase import Phrase, cut_all, likely_in
from memfabric.operations.view.view import View
from memfabric.results.purge import Purged, can_be_purged

# In SQLite's rows and indexes, a path follows a small number.
_STORED_PATH = re.compile(rb"(?<![^\x00-\x1f])[^\x00-\x1f]{1,300}?\.md", re.I)


def purge_file(view: View, name: str) -> Purged:
    erasing = view.erasing
    with erasing.alone():
        living, known = set(view.files.paths(archive=True)), view.history.paths_named(name)
        # A deleted twin's exact name must not reach the file that has the name to itself now.
        path = None if known == [name] and name not in living else view.files.find(name)
        paths = {each for each in known if each not in living} | ({path} if path else set())
        damaged = view.history.set_aside()
        if not paths and not any(_has_name(file, name) for file in damaged):
            if not damaged:
                erasing.scrub()  # An earlier purge may have failed at this last step.
            raise NotFound(Message("purge.no_such_file", name=name))
        for file in damaged:  # First, so that nothing keeps a second attempt from that last step.
            file.unlink()
        last_texts = erasing.files(path, paths)
        erasing.record()
        erasing.scrub()
        spared = _copies(view, set().union(*map(identity.statements, last_texts.values())))
    files = {names.fold(each) or each for each in paths or [name]}
    earlier = {names.fold(each) or each for each in last_texts} - files
    return Purged(tuple(sorted(files)), len(files | earlier), tuple(spared), earlier_names=tuple(sorted(earlier)))


def occurrences(view: View, texts: Iterable[str]) -> dict[str, int]:
    """How often a purge of the phrases would cut them from each of today's files."""
    phrases = [Phrase(text) for text in texts]
    return {name: count for name, text in _current_texts(view) if (count := _count(phrases, text))}


def purge_text(view: View, text: str) -> Purged:
    return _purge_phrases(view, [Phrase(text)], lines=[])


def purge_passages(view: View, passages: Sequence[str]) -> Purged:
    """Each passage goes as a phrase does. Its lines go from history too, where it may have grown line by line."""
    lines = {line for passage in passages for line in passage.splitlines()} - set(passages)
    return _purge_phrases(
        view,
        [Phrase(passage) for passage in sorted(passages, key=len, reverse=True)],
        lines=[Phrase(line) for line in sorted(lines, key=len, reverse=True) if can_be_purged(line)],
    )


def _purge_phrases(view: View, phrases: Sequence[Phrase], *, lines: Sequence[Phrase]) -> Purged:
    erasing, unread = view.erasing, []
    with erasing.alone():
        paths = view.files.paths(archive=True)
        with view.change("purge") as draft:
            for path in *paths, names.RULES:
                try:
                    if (file := view.files.read(path)) and (cleaned := cut_all(phrases, file.text)) != file.text:
                        draft.restore(path, cleaned)
                except Unreadable as error:
                    unread.append(str(error))
        # A line that is in use elsewhere may be as common as "Ingredients:".
        in_use = {
            (name, line)
            for name, text in (_current_texts(view) if lines else ())
            for line in likely_in(text, lines)
            if line.count_in(text)
        }
        kept = {line for _, line in in_use}
        doomed = [*phrases, *(line for line in lines if line not in kept)]
        histories = erasing.text(partial(cut_all, doomed))
        if not draft.number:
            erasing.record()
        erasing.scrub()
        named = {names.fold(path) for path in {*paths, *view.history.paths()} - {names.RULES}}
    words = {f"-{names.kebab(phrase.text)}-" for phrase in phrases}
    telling = sorted(name for name in named if any(each in f"-{name.removeprefix(names.ARCHIVE)}-" for each in words))
    spared = [
        *sorted(Message("purge.line_in_use", name=name, line=excerpt(line.text)) for name, line in in_use),
        *(Message("purge.telling_name", name=name) for name in telling),
        *view.erasing.strays(lambda each: _count(doomed, each) > 0),
    ]
    if any(phrase.left_inside_words for phrase in phrases):
        spared.append(Message("purge.inside_words"))
    return Purged(tuple(edit.name for edit in draft.edits()), histories, tuple(spared), tuple(unread))


def _current_texts(view: View) -> Iterator[tuple[str, str]]:
    yield from ((view.files.name_of(file.path), file.text) for file in view.files.read_each(archive=True))
    with suppress(Unreadable):
        yield names.RULES, view.rules().text


def _count(phrases: Iterable[Phrase], text: str) -> int:
    return sum(phrase.count_in(text) for phrase in likely_in(text, phrases))


def _has_name(damaged_history: Path, name: str) -> bool:
    paths = set(_STORED_PATH.findall(damaged_history.read_bytes())) - {names.RULES.encode()}
    return names.fold(name) in {names.fold(path.decode(errors="replace")) for path in paths} - {""}


def _copies(view: View, erased: set[str]) -> list[str]:
    def holds(text: str) -> bool:
        return not erased.isdisjoint(map(identity.statement, text.splitlines()))

    files = {file.path for file in view.files.read_each(archive=True) if holds(file.text)}
    histories = view.erasing.once_held(holds) - files
    return [
        *(Message("purge.copy", name=names.fold(path) or path) for path in sorted(files)),
        *(Message("purge.copy_in_history", name=names.fold(path) or path) for path in sorted(histories)),
        *view.erasing.strays(holds),
    ]
