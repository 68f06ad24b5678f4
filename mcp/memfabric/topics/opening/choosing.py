"""Which entries the opening shows, when they do not all fit."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import groupby
from math import sqrt
from typing import NamedTuple

from memfabric.markdown import links, names
from memfabric.markdown.document import Document
from memfabric.search.catalog import live
from memfabric.search.results import HEADER, Hit, Matches
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.lines import Key, cost, entry_line, heading, key
from memfabric.view.view import View

_ENTRY_CHARACTERS = 600  # A longer entry is cut to this, and a chat's turn to half of it.
_MOST_MATCHES = 120
_MOST_MATCHES_IN_A_PROJECT = 400  # The search covers other topics too, whose entries are then dropped.
# The best match is worth 1. These are the worths of the other entries of the best topic, and of a linked topic's.
_BEST_TOPIC, _LINKED = 0.3, 0.5
_BEST_TOPICS = 14
_NEWEST_AT_A_TIME = 64
_MATCHES_TO_FOLLOW = 10
_MOST_LINKS = 60
_LINKS_WITH_A_SHARE = 8
_SHARE_FOR_LINKS = 0.1
_LEAST_FOR_A_LINK = 300
_SHARE_FOR_A_TOPIC = 0.2  # One long topic must not take the room of the next best.
_NEARLY_FULL = 150  # With less room than this, looking for an entry that fits is not worth the time.


class _Topics(NamedTuple):
    """Some topics whose newest entries are wanted, up to so many characters."""

    names: list[str]
    room: int


@dataclass
class Selection:
    """The entries that have been given a place so far, the lines above them, and the room that is left."""

    view: View
    today: date
    room: int
    shown: set[Key]  # These entries have a place, here or in an earlier part of the opening.
    counts: dict[str, int]  # How many current entries a topic has, as far as that has been looked up.
    headings: dict[str, str]  # The line of each topic, as it reads with the entries that it has so far.
    descriptions: dict[str, str]
    entries: dict[str, dict[int, str]] = field(default_factory=dict)  # Their lines, by topic and place in its file.
    has_matches: bool = False  # Whether `about` has found any entry that may be shown.
    _terms: Mapping[str, float] = field(default_factory=dict)  # A long entry is cut around these.

    def add_whole(self, hits: Sequence[Hit]) -> bool:
        """Give places to entries uncut, under headings that are final. Tell whether all fit."""
        new = [hit for hit in hits if key(hit) not in self.shown]
        short = ShortIds(self.view, (hit.entry.id for hit in new))
        for hit in new:
            line = entry_line(hit, self.today, short)
            self._place(hit, line, cost(line))
        return self.room >= 0

    def add_newest(self, topics: Sequence[str], room: int) -> None:
        """Add the newest entries of some topics. In a project, decisions and lessons come first."""
        page = partial(live.newest, self.view.catalog, topics, self.today, lessons_first=bool(self.view.project))
        offset = 0
        while min(room, self.room) >= _NEARLY_FULL:
            hits = page(offset=offset, limit=_NEWEST_AT_A_TIME)
            room, offset = self._add(hits, room), offset + _NEWEST_AT_A_TIME
            if len(hits) < _NEWEST_AT_A_TIME:
                return

    def add_about(self, about: str, folder: str) -> None:
        """Add the entries that match `about`, and others of their topics and of those that they link to."""
        for _, run in groupby(self._find(about, folder), key=type):
            if self.room < _NEARLY_FULL:
                return
            together = list(run)  # A run is all hits or all topics. Hits are added at once, which takes fewer queries.
            self._add([each for each in together if isinstance(each, Hit)], sys.maxsize)
            for each in together:
                if isinstance(each, _Topics):
                    self.add_newest(each.names, each.room)

    def _add(self, hits: Sequence[Hit], share: int) -> int:
        """Give places to entries in their order, within a share of the room.

        Return what is left of the share, or 0 if an entry did not fit.
        """
        new = {key(hit): hit for hit in hits if key(hit) not in self.shown}.values()  # Two may share a successor.
        short = ShortIds(self.view, (hit.entry.id for hit in new))
        if uncounted := {hit.name for hit in new if hit.name not in self.counts and not names.is_archived(hit.name)}:
            self.counts |= live.counts(self.view.catalog, uncounted, self.today)
        shown = Counter(name for name, _ in self.shown)
        for hit in new:
            shown[hit.name] += 1
            left_out = max(0, self.counts.get(hit.name, 0) - shown[hit.name])
            above = heading(hit.name, left_out, self.descriptions.get(hit.name, ""))
            line = entry_line(hit, self.today, short, text=self._excerpt(hit))
            needed = cost(above, line) - (cost(self.headings[hit.name]) if hit.name in self.headings else 0)
            share -= max(needed, cost(line))  # A heading gets shorter as its topic's entries come under it.
            if needed > self.room or share < 0:
                return 0
            self.headings[hit.name] = above
            self._place(hit, line, needed)
        return share

    def _place(self, hit: Hit, line: str, needed: int) -> None:
        self.room -= needed
        self.shown.add(key(hit))
        self.entries.setdefault(hit.name, {})[-1 if hit.is_description else hit.entry.start] = line

    def _find(self, about: str, folder: str) -> list[Hit | _Topics]:
        """Return the matches, the best topics and the topics that the best matches link to, in their order of claim.

        A fact often shares no word with `about` while its neighbours do, so an entry gains by its topic's matches.
        """
        from memfabric.topics.search import search  # An opening without `about` has no time to load the search.

        limit = _MOST_MATCHES_IN_A_PROJECT if self.view.project else _MOST_MATCHES
        matches = search(self.view, about, folder=folder, limit=limit, archive=True, roughly=True)
        self._terms, hits = matches.terms, list(self._current(matches))
        if not hits:
            return []
        self.has_matches = True
        best_score, best_coverage = hits[0].score or 1, max(hit.coverage for hit in hits) or 1
        # Only in a chat does the score know much more than the share of the words does.
        worths = [
            (hit.score / best_score) ** 2 if names.is_archived(hit.name) else hit.coverage / best_coverage
            for hit in hits
        ]
        sums: dict[str, float] = defaultdict(float)
        for hit, worth in zip(hits, worths, strict=True):
            if not names.is_archived(hit.name):
                sums[hit.name] += worth**2
        best_sum = max(sums.values(), default=0) or 1
        topics = {name: _BEST_TOPIC * sqrt(total / best_sum) for name, total in sums.items()}

        wanted: list[tuple[float, Hit | _Topics]] = [
            (worth + topics.get(hit.name, 0), hit)
            for hit, worth in zip(hits, worths, strict=True)
            if not hit.is_description or hit.entry.label == HEADER
        ]
        if linked := self._linked(hits[:_MATCHES_TO_FOLLOW]):
            # Each has a share of its own, so that a long one cannot crowd out the others. The rest of them comes last.
            first = linked[:_LINKS_WITH_A_SHARE]
            share = max(int(self.room * _SHARE_FOR_LINKS / len(first)), _LEAST_FOR_A_LINK)
            wanted += [(_LINKED, _Topics([name], share)) for name in first]
            wanted.append((0, _Topics(linked, int(self.room * _SHARE_FOR_A_TOPIC))))
        for name in sorted(topics, key=lambda name: -topics[name])[:_BEST_TOPICS]:
            if self.view.volunteers(name):
                wanted.append((topics[name], _Topics([name], int(self.room * _SHARE_FOR_A_TOPIC))))
        return [each for _, each in sorted(wanted, key=lambda pair: -pair[0])]

    def _current(self, matches: Matches) -> Iterator[Hit]:
        """Yield what holds today and may be shown unasked. A retired entry gives way to the one that replaced it."""
        for hit in matches.hits:
            if hit.successors:
                hit = Hit(hit.successors[-1].name, hit.successors[-1].entry, hit.score, hit.coverage)
            if hit.entry.holds(self.today) and self._may_show(hit):
                yield hit

    def _may_show(self, hit: Hit) -> bool:
        if self.view.project and names.is_archived(hit.name):  # A project's sessions are archived under its name.
            return self.view.project.owns(names.join(names.folder_of(hit.name), names.stem(hit.name)))
        return self.view.volunteers(hit.name, hit.entry)

    def _linked(self, hits: Sequence[Hit]) -> list[str]:
        """Return the topics that some entries link to."""
        written = ((hit.name, link) for hit in hits for link in links.find(Document(hit.entry.content)))
        wanted = list(dict.fromkeys((name, link.file) for name, link in written if link.is_to_note))[:_MOST_LINKS]
        if not wanted:
            return []
        catalog, resolver = self.view.catalog, self.view.links()
        paths = {file.name: file.path for file in catalog.named([names.fold(name) for name, _ in wanted])}
        targets = (resolver.resolve(paths[name], target) for name, target in wanted if name in paths)
        files = catalog.named(list(dict.fromkeys(names.fold(target.path) for target in targets if target)))
        return [file.name for file in files if self.view.volunteers(file.name)]

    def _excerpt(self, hit: Hit) -> str | None:
        """Return the part to show of an entry that is long or is a chat's turn, or None to show it as it is."""
        if len(hit.entry.content) <= _ENTRY_CHARACTERS and not hit.speaker:
            return None
        from memfabric.search import chats, excerpts

        if not hit.speaker:
            return excerpts.around_match(hit.entry.content, self._terms, _ENTRY_CHARACTERS)
        said = excerpts.around_match(chats.said(hit.entry, hit.speaker), self._terms, _ENTRY_CHARACTERS // 2)
        return f"{hit.speaker}: {' '.join(said.split())}"
