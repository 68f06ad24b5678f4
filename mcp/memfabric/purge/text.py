"""Erasing a phrase, the entries that have it, or what one change took out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from memfabric.errors import NotFound, Unreadable
from memfabric.markdown import identity, names
from memfabric.markdown.parts import Item, items, only_in
from memfabric.markdown.passages import excerpt
from memfabric.purge import leftovers
from memfabric.purge.cutting import Cutter
from memfabric.purge.erasing import Past
from memfabric.purge.lineage import Fate, Trace, Walk, cleaned, trace
from memfabric.purge.phrase import Phrase
from memfabric.purge.results import Doomed, Purged, PurgePreview, can_be_purged
from memfabric.view.view import View

_SHOWN_CHARACTERS = 1000  # Of one entry, in a preview.


@dataclass
class _Plan:
    cutter: Cutter = field(default_factory=Cutter)
    wanted: defaultdict[str, set[Trace]] = field(default_factory=lambda: defaultdict(set))  # By path.
    doomed: dict[str, list[Doomed]] = field(default_factory=dict)  # By path, for each that is to be altered.
    statements: set[str] = field(default_factory=set)  # The lines of what goes, if no phrase tells it.


def preview_phrase(view: View, text: str, *, whole: bool) -> PurgePreview:
    return _preview(view, _Plan(Cutter([Phrase(text)], whole)))


def purge_phrase(view: View, text: str, *, whole: bool) -> Purged:
    return _purge_phrases(view, Cutter([Phrase(text)], whole))


def purge_passages(view: View, passages: Sequence[str]) -> Purged:
    """Each passage goes as a phrase does. Its lines go from history too, where it may have grown line by line."""
    whole = Cutter([Phrase(passage) for passage in passages])
    lines = {line for passage in passages for line in passage.splitlines()} - set(passages)
    phrases = [Phrase(line) for line in lines if can_be_purged(line)]
    with view.erasing.alone():
        # A line that is in use elsewhere may be as common as "Ingredients:".
        texts = ((name, cleaned(whole, text)) for name, text in (_current_texts(view) if phrases else ()))
        in_use = [(name, line) for name, text in texts for line in phrases if line.spans(text)]
        unused = set(phrases) - {line for _, line in in_use}
        notes = sorted((f"{name} also has {excerpt(line.text)!r}, so history keeps it too") for name, line in in_use)
        return _purge_phrases(view, Cutter([*whole.phrases, *unused]), notes)


def occurrences(view: View, texts: Iterable[str]) -> dict[str, int]:
    """How often a purge of the phrases would cut them from each of today's files."""
    cutter = Cutter([Phrase(text) for text in texts])
    walks = ((name, Walk(cutter, text)) for name, text in _current_texts(view) if cutter.spans(text))
    return {name: count for name, walk in walks if (count := sum(fate.matches for fate in walk.altered()))}


def forgotten(view: View, number: int) -> list[str]:
    return list(dict.fromkeys(item.content for _, item in _taken_out(view, number)[0]))


def preview_change(view: View, number: int) -> PurgePreview:
    with view.erasing.alone():
        plan, _ = _plan_for_change(view, number)
    return _preview(view, plan)


def purge_change(view: View, number: int) -> Purged:
    """No file changes: only their past does."""
    with view.erasing.alone():
        plan, kept = _plan_for_change(view, number)
        _survey(view, plan)
        view.sync.note_purge(set(plan.doomed))
        view.erasing.record()
        _erase(view, plan)
        return Purged((), len(plan.doomed), tuple(leftovers.of_entries(view, plan.statements, kept)))


def _purge_phrases(view: View, cutter: Cutter, notes: Sequence[str] = ()) -> Purged:
    plan, unread = _Plan(cutter), []
    with view.erasing.alone():
        _survey(view, plan)
        view.sync.note_purge(set(plan.doomed), lambda text: cleaned(cutter, text) != text)
        with view.change("purge") as draft:
            for path in leftovers.own_paths(view):
                try:
                    if (file := view.files.read(path)) and (text := cleaned(cutter, file.text)) != file.text:
                        draft.restore(path, text)
                        plan.doomed.setdefault(path, [])
                except Unreadable as error:
                    unread.append(str(error))
        if not draft.number:
            view.erasing.record()
        _erase(view, plan)
        spared = *notes, *leftovers.of_phrases(view, cutter)
    return Purged(tuple(edit.name for edit in draft.edits()), len(plan.doomed), spared, tuple(unread))


def _taken_out(view: View, number: int) -> tuple[list[tuple[str, Item]], set[str]]:
    """What a change removed or reworded in files that it kept, and the lines that it put in their place."""
    edits = [(edit.path, edit.before or "", edit.after) for edit in view.history.edits(number)]
    added = [item for _, before, after in edits for item in only_in(after or "", before)]
    kept = {line for item in added for line in _statements(item)}
    written = "\n".join(item.key[1] for item in added)
    removed = ((path, item) for path, before, after in edits if after is not None for item in only_in(before, after))
    # What was moved, or only added to, is still there.
    return [(path, item) for path, item in removed if _statements(item) - kept and item.key[1] not in written], kept


def _statements(item: Item) -> set[str]:
    lines = (identity.statement(line) or identity.normalize(line) for line in item.body.splitlines())
    return {line for line in lines if re.search(r"\w", line)}


def _plan_for_change(view: View, number: int) -> tuple[_Plan, set[str]]:
    plan, (removed, kept) = _Plan(), _taken_out(view, number)
    if not removed:
        raise NotFound(
            f"Change {number} has no forgotten text that can be purged by itself. Give a phrase or a file instead."
        )
    for path, item in removed:
        plan.wanted[path].add(trace(item))
    return plan, kept


def _preview(view: View, plan: _Plan) -> PurgePreview:
    _survey(view, plan)
    doomed = sorted(chain.from_iterable(plan.doomed.values()), key=lambda each: (not each.is_current, each.name))
    current = {each.name: None for each in doomed if each.is_current}
    # History has an entry once more for each time that it was moved, or its file renamed.
    shown = dict.fromkeys(doomed)
    first = {(each.date, each.text): each for each in reversed(shown)}
    entries = tuple(each for each in shown if each.is_current or first[each.date, each.text] is each)
    return PurgePreview(entries, tuple(current), is_current=bool(current))


def _survey(view: View, plan: _Plan) -> None:
    """Find all that goes, following each entry into the files that it came from."""

    def follow(past: Past) -> None:
        todo = set(plan.wanted) | (past.holders(plan.cutter.may_reach_into) if plan.cutter.phrases else set())
        while todo:
            path = todo.pop()
            walk = Walk(plan.cutter, past.copy(path) or "", plan.wanted[path])
            found = [_doomed(plan, path, fate, view.access.sees(path)) for fate in walk.altered()]
            for change, back in past.deltas(path):
                step = walk.back(back)
                found += [_doomed(plan, path, fate, False) for fate in step.found]
                for source in past.sources(path, change) if step.arrived else ():
                    if not plan.wanted[source].issuperset(step.arrived):
                        plan.wanted[source].update(step.arrived)
                        todo.add(source)
            if found:
                plan.doomed[path] = found

    erasing = view.erasing
    view.refresh(force=True)
    erasing.look(follow)


def _doomed(plan: _Plan, path: str, fate: Fate, is_current: bool) -> Doomed:
    if not plan.cutter.phrases:
        plan.statements |= _statements(fate.item)
    text, left = fate.item.content, "\n".join(item.content for item in items(fate.left)) if fate.left else ""
    first = next(iter(plan.cutter.spans(text)), (0, 0))[0] if len(text) > _SHOWN_CHARACTERS else 0
    start = max(0, first - _SHOWN_CHARACTERS // 4)
    end = start + _SHOWN_CHARACTERS
    text, left = (each and "…" * bool(start) + each[start:end] + "…" * bool(each[end:]) for each in (text, left))
    return Doomed(names.label(path), fate.item.date, text, left, is_current)


def _erase(view: View, plan: _Plan) -> None:
    def rewrite(past: Past) -> None:
        for path in plan.doomed:
            walk = Walk(plan.cutter, past.copy(path) or "", plan.wanted[path])
            if walk.altered():  # The file is ignored, or cannot be read.
                past.set_copy(path, walk.text)
            for change, back in past.deltas(path):
                step = walk.back(back)
                if step.back is not None and step.back != back:
                    past.set_delta(path, change, step.back)
                if step.is_irreversible:
                    past.set_irreversible(change)
        past.forget_requests()

    view.erasing.rewrite(plan.doomed, partial(cleaned, plan.cutter) if plan.cutter.phrases else None, rewrite)
    view.erasing.scrub()


def _current_texts(view: View) -> Iterator[tuple[str, str]]:
    for path in leftovers.own_paths(view):
        with suppress(Unreadable):
            if file := view.files.read(path):
                yield view.files.name_of(path), file.text
