"""What took a superseded entry's place. A file records only the day; history has the change that did both."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, partial
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown.document import Document, Entry
from memfabric.search.results import Hit, Successor
from memfabric.store.changes import Edit
from memfabric.view.view import View

_MOST_STEPS = 8
_CHARACTERS_TO_READ = 3_000_000  # Of old versions, for one search.
_MOST_EDITS = 500


class Successors:
    def __init__(self, view: View) -> None:
        self._view = view
        self._told_on = cache(view.text.told_on)
        self._left = _CHARACTERS_TO_READ

    def added_to(self, hit: Hit) -> Hit:
        if not hit.entry.superseded:
            return hit
        return replace(hit, successors=tuple(islice(self._line_of(hit.name, hit.entry), _MOST_STEPS)))

    def _line_of(self, name: str, entry: Entry) -> Iterator[Successor]:
        seen = {(name, entry.start)}
        while entry.superseded_on and (found := self._next(name, entry, entry.superseded_on, seen)):
            yield found
            name, entry = found.name, found.entry
            seen.add((name, entry.start))

    def _next(self, name: str, entry: Entry, day: date, seen: set[tuple[str, int]]) -> Successor | None:
        # Only what the files have now: history also has what was forgotten since.
        that_day = [hit for hit in self._told_on(day) if (hit.name, hit.entry.start) not in seen]
        if that_day and (edits := self._replacing(name, entry)):
            added = (hit for hit in reversed(that_day) if _is_added(hit.entry, edits))
            return next((Successor(hit.name, hit.entry, recorded=True) for hit in added), None)
        likely = [hit for hit in that_day if hit.name == name] or that_day
        return Successor(likely[0].name, likely[0].entry, recorded=False) if len(likely) == 1 else None

    def _replacing(self, name: str, entry: Entry) -> list[Edit]:
        """The edits of the change that marked this entry, if `remember` made it."""
        history = self._view.history
        with suppress(MemFabricError):
            number = history.lineage(self._view.files.open(name).path, partial(self._marking, entry))
            if number and history.change(number).action == "remember":
                return history.edits(number)
        return []

    def _marking(self, entry: Entry, edits: Iterator[tuple[int, Edit]]) -> int | None:
        mark = f"superseded {entry.superseded_on}"
        for number, edit in islice(edits, _MOST_EDITS):
            before, after = edit.before or "", edit.after or ""
            self._left -= len(after)
            if self._left < 0:
                break
            if after.count(mark) > before.count(mark) and _marked(entry, after) > _marked(entry, before):
                return number
        return None


def _is_added(entry: Entry, edits: list[Edit]) -> bool:
    # Counted as text too, since the rest of a list that lost an item is a new entry of old lines.
    line = entry.text.partition("\n")[0]
    grown = (edit.after or "" for edit in edits if (edit.after or "").count(line) > (edit.before or "").count(line))
    return any(each.content == entry.content for text in grown for each in Document(text).entries)


def _marked(entry: Entry, text: str) -> int:
    return sum(each.superseded and each.content == entry.content for each in Document(text).entries)
