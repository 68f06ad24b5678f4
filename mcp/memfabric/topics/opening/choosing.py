"""Which entries the opening shows, when they do not all fit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count, groupby, islice
from math import sqrt
from typing import NamedTuple

from memfabric.markdown import links, names
from memfabric.markdown.document import Document
from memfabric.search.catalog import live
from memfabric.search.results import FileInfo, Hit, Matches
from memfabric.search.stand_ins import HEADER
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.lines import Key, cost, entry_line, key
from memfabric.view.view import View

_ENTRY_CHARACTERS = 600  # A longer entry is cut to this, and a chat's turn to half of it.
_MOST_MATCHES = 120
_MOST_MATCHES_IN_A_PROJECT = 400  # The search covers other topics too, whose entries are then dropped.
# The best match is worth 1. These are the worths of the other entries of the best topic, and of a linked topic's.
_BEST_TOPIC, _LINKED = 0.3, 0.5
_BEST_TOPICS = 14
_NEWEST_AT_A_TIME = 64
_MATCHES_TO_FOLLOW = 10
_LINKS_TO_FOLLOW = 8
_SHARE_FOR_LINKS = 0.1
_SHARE_FOR_A_TOPIC = 0.2  # One long topic must not take the room of the next best.
_NEARLY_FULL = 150  # With less room than this, looking for an entry that fits is not worth the time.
_BESIDE_THE_WORDS = len("2026-01-01  ^m-2d7fe4\n")
_BESIDE_A_NAME = len(" (100 not shown):\n")


class _Topics(NamedTuple):
    """Some topics whose newest entries are wanted, up to so many characters."""

    files: list[FileInfo]
    room: int


Wanted = Hit | _Topics


@dataclass
class Selection:
    """The entries that have been given a place so far, and the room that is left."""

    view: View
    today: date
    room: int
    listed: set[str]  # These topics have a line already. An entry of another must pay for its heading.
    shown: set[Key]  # These entries have a place, here or in an earlier part of the opening.
    terms: Mapping[str, float] = field(default_factory=dict)  # A long entry is cut around these.
    lines: dict[str, dict[int, str]] = field(default_factory=dict)  # They are by topic, and by place in its file.

    def add(self, hits: Sequence[Hit], *, leaving: int = 0, whole: bool = False) -> bool:
        """Give places to these entries in their order, as long as `leaving` stays free. Tell whether all got one."""
        wanted = [hit for hit in hits if key(hit) not in self.shown]
        new = list(self._could_fit(wanted, self.room - leaving))
        short = ShortIds(self.view, (hit.entry.id for hit in new))
        for hit in new:
            line = entry_line(hit, self.today, short, text=None if whole else self._excerpt(hit))
            needed = cost(line) if hit.name in self.listed else cost(line, hit.name) + _BESIDE_A_NAME
            if self.room - needed < leaving:
                return False
            if key(hit) not in self.shown:
                self.room -= needed
                self.listed.add(hit.name)
                self.shown.add(key(hit))
                self.lines.setdefault(hit.name, {})[hit.entry.start if hit.entry.end else -1] = line
        return len(new) == len(wanted)

    def add_newest(self, files: Sequence[FileInfo], room: int) -> None:
        """Add the newest entries of some topics. In a project, decisions and lessons come first."""
        if (room := min(room, self.room)) < _NEARLY_FULL:
            return
        view, leaving, paths = self.view, self.room - room, [file.path for file in files]
        for offset in count(0, _NEWEST_AT_A_TIME):
            hits = live.newest(
                view.catalog,
                paths,
                self.today,
                offset=offset,
                limit=_NEWEST_AT_A_TIME,
                lessons_first=bool(view.project),
            )
            if not self.add(hits, leaving=leaving) or len(hits) < _NEWEST_AT_A_TIME:
                return

    def find(self, about: str, folder: str) -> list[Wanted]:
        """Return the matches, the best topics and the topics that the best matches link to, in their order of claim.

        A fact often shares no word with `about` while its neighbours do, so an entry gains by its topic's matches.
        """
        from memfabric.topics.search import search  # An opening without `about` has no time to load the search.

        limit = _MOST_MATCHES_IN_A_PROJECT if self.view.project else _MOST_MATCHES
        matches = search(self.view, about, folder=folder, limit=limit, archive=True)
        self.terms, hits = matches.terms, list(self._current(matches))
        if not hits:
            return []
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
        best_topics = [names.fold(name) for name in sorted(topics, key=lambda name: -topics[name])[:_BEST_TOPICS]]

        wanted: list[tuple[float, Wanted]] = [
            (worth + topics.get(hit.name, 0), hit)
            for hit, worth in zip(hits, worths, strict=True)
            if not hit.is_description or hit.entry.label == HEADER
        ]
        if linked := self._linked(hits[:_MATCHES_TO_FOLLOW]):
            wanted.append((_LINKED, _Topics(linked, int(self.room * _SHARE_FOR_LINKS))))
        for file in self.view.catalog.named(best_topics):
            if file.name in topics and self.view.volunteers(file.name):
                wanted.append((topics[file.name], _Topics([file], int(self.room * _SHARE_FOR_A_TOPIC))))
        return [each for _, each in sorted(wanted, key=lambda pair: -pair[0])]

    def add_wanted(self, wanted: Sequence[Wanted]) -> None:
        for _, run in groupby(wanted, key=lambda each: isinstance(each, Hit)):
            if self.room < _NEARLY_FULL:
                return
            together = list(run)
            self.add([each for each in together if isinstance(each, Hit)])
            for each in together:
                if isinstance(each, _Topics):
                    self.add_newest(each.files, each.room)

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

    def _linked(self, hits: Sequence[Hit]) -> list[FileInfo]:
        """Return the topics that some entries link to."""
        written = ((hit.name, link) for hit in hits for link in links.find(Document(hit.entry.content)))
        wanted = list(islice(((name, link.file) for name, link in written if link.is_to_note), _LINKS_TO_FOLLOW))
        if not wanted:
            return []
        catalog, resolver = self.view.catalog, self.view.links()
        paths = {file.name: file.path for file in catalog.named([names.fold(name) for name, _ in wanted])}
        targets = (resolver.resolve(paths[name], target) for name, target in wanted if name in paths)
        files = catalog.named([names.fold(target.path) for target in targets if target])
        return [file for file in files if self.view.volunteers(file.name)]

    def _excerpt(self, hit: Hit) -> str | None:
        """Return the part to show of an entry that is long or is a chat's turn, or None to show it as it is."""
        if len(hit.entry.content) <= _ENTRY_CHARACTERS and not hit.speaker:
            return None
        from memfabric.search import chats, excerpts

        if not hit.speaker:
            return excerpts.around_match(hit.entry.content, self.terms, _ENTRY_CHARACTERS)
        said = excerpts.around_match(chats.said(hit.entry, hit.speaker), self.terms, _ENTRY_CHARACTERS // 2)
        return f"{hit.speaker}: {' '.join(said.split())}"

    @staticmethod
    def _could_fit(hits: Sequence[Hit], room: int) -> Iterator[Hit]:
        """Pass over the entries that are sure to come too late, which spares working out their ids."""
        for hit in hits:
            if (room := room - min(len(hit.entry.text), _ENTRY_CHARACTERS // 4) - _BESIDE_THE_WORDS // 2) < 0:
                return
            yield hit
