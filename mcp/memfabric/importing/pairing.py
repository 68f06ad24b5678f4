"""Pairing a source's notes with the records of earlier imports.

A record says which file a note became. What is left to tell is whether a source under another name is the same one,
and whether a note has moved within it. Their text decides that, as it does for git.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from memfabric.errors import MemFabricError, Unreadable
from memfabric.importing.batch import Batch
from memfabric.importing.origin_records import EARLIER_RELEASE, Imported, blurred
from memfabric.importing.purged_lines import shape, without_masks
from memfabric.importing.sources import UPLOAD, Note
from memfabric.markdown import identity, links, names
from memfabric.markdown.document import Document

_MOVED = 0.75  # The share of lines that a note must have kept, to be known without its source or its path.


@dataclass(eq=False)
class Incoming:
    note: Note
    place: str  # Its path if it is new and that is free, without the ending.
    path: str = ""  # In the memory.
    last: Imported | None = None
    undone: Imported | None = None  # A later record, whose import was taken back.
    is_purged: bool = False

    @property
    def key(self) -> str:
        return self.note.origin if self.note.nested else self.note.path

    @property
    def given_names(self) -> set[str]:
        """What a release that recorded no origins called it."""
        return {names.fold(self.note.path), *self.note.other_names}

    def text(self) -> str:
        return decoded(self.note.read())

    @cached_property
    def lines(self) -> set[int]:
        return _lines(self.text())


Pair = tuple[Incoming, Imported]


class Pairing:
    """Gives each note that came before its last record, and its file's present path."""

    def __init__(self, batch: Batch, source: str, notes: Sequence[Incoming]) -> None:
        self._batch, self._source, self._notes = batch, source, notes
        every = batch.view.origins.of_notes()
        replaced = {each.replaces for each in every if each.stands}
        self._undone = {each.replaces: each for each in every if not each.stands}
        latest = (each for each in every if each.id not in replaced and (each.stands or not each.replaces))
        self._free = {each.id: each for each in latest if each.paths}
        self._bases: dict[int, set[int]] = {}
        self._mark_purged([each for each in every if not each.paths])

        by_source = self._by_path()
        same = {earlier for earlier, pairs in by_source.items() if self._is_same_source(earlier, pairs)}
        same |= set() if source.startswith(UPLOAD) else {source}
        self._take((pair for earlier in same for pair in by_source.get(earlier, ())), at_least=0)
        self._take(self._moved([each for each in self._free.values() if each.source in same]), at_least=_MOVED)
        self._take((pair for pairs in by_source.values() for pair in pairs), at_least=_MOVED)
        self._adopt_files({each.paths[-1] for each in every if each.stands and each.paths})
        # Those that have left the source stay in the memory, and may still be linked to.
        self.departed = {
            each.key: each.paths[-1] for each in self._free.values() if each.source in same and each.stands
        }
        if copies := sum(not note.path and bool(note.last and note.last.stands) for note in notes):
            batch.tally.notices.append(
                f"Some of these notes ({copies}) came in before, outside {batch.to.folder}. Undo that import so as not "
                "to have them twice."
            )

    def _by_path(self) -> dict[str | None, list[Pair]]:
        """By earlier source, the notes and records that have one path. Another source may start higher or lower."""
        by_name, pairs = defaultdict(list), defaultdict(list)
        for record in self._free.values():
            for name in {record.key, re.sub(r"-\d$", "", record.key)} if _is_old(record) else [names.stem(record.key)]:
                by_name[name].append(record)
        for note in self._notes:
            for name in names.stem(note.key), blurred(note.key), *note.given_names:
                for record in by_name.get(name, ()):
                    one, other = sorted((f"/{note.key}", f"/{record.key}"), key=len)
                    is_ending = other.endswith(one) and record.source != self._source
                    if one == other or is_ending or name != names.stem(note.key):
                        pairs[record.source].append((note, record))
        return pairs

    def _is_same_source(self, earlier: str | None, pairs: Sequence[Pair]) -> bool:
        """Whether most of its notes' lines are still there. For several notes under the same name, words will do."""
        if earlier == self._source and not self._source.startswith(UPLOAD):
            return True
        by_words = (earlier == self._source or _is_old(pairs[0][1])) and len({note for note, _ in pairs}) > 1
        kept: dict[int, float] = defaultdict(float)
        for note, record in pairs:
            old, new = self._base(record), note.lines
            if by_words:
                old, new = _words(self._batch.view.origins.base(record)), _words(note.text())
            kept[record.id] = max(kept[record.id], len(old & new) / (len(old) or 1))
        size = len(kept) if by_words else sum(each.source == earlier for each in self._free.values())
        return 2 * sum(kept.values()) > size

    def _moved(self, departed: Sequence[Imported]) -> Iterator[Pair]:
        """Each new note, with the departed ones that have the most of its lines."""
        new, holders = [note for note in self._notes if not note.last], defaultdict(list)
        for record in departed if new else ():
            for line in self._base(record):
                holders[line].append(record.id)
        for note in new if holders else ():
            shared = Counter(id for line in note.lines for id in holders[line][:50])
            yield from ((note, self._free[id]) for id, _ in shared.most_common(3))

    def _take(self, pairs: Iterable[Pair], *, at_least: float) -> None:
        """The best first: in the destination, not undone, of this very source, and most alike."""
        covers, todo = self._batch.to.covers, [pair for pair in pairs if not pair[0].last]
        rivals = Counter(each for note, record in todo for each in (note, record.id))

        def rank(pair: Pair) -> tuple[bool, bool, bool, float]:
            note, record = pair
            likeness = 1.0
            if at_least or rivals[note] + rivals[record.id] > 2:
                likeness = len(note.lines & (base := self._base(record))) / max(len(note.lines), len(base))
            return covers(record.folder), record.stands, record.source == self._source, likeness

        for (*_, likeness), (note, record) in sorted(((rank(pair), pair) for pair in todo), key=itemgetter(0))[::-1]:
            if likeness >= at_least and not note.last and record.id in self._free:
                del self._free[record.id]
                note.last, note.undone = record, self._undone.get(record.id)
                note.path = record.paths[-1] if record.stands and covers(record.folder) else ""

    def _adopt_files(self, recorded: set[str]) -> None:
        """A file that no import brought is the note of its name, if it has had most of its lines."""
        view = self._batch.view
        for note in (note for note in self._notes if not note.path):
            with suppress(MemFabricError):
                path = self._batch.to.find(names.fold(f"{note.place}.md"))
                if path and path not in recorded and (file := view.files.read(path)):
                    had = _lines(file.text) | set(map(_line, view.origins.lines_ever(path)))
                    note.path = path if 2 * len(note.lines & had) > len(note.lines) else ""

    def _mark_purged(self, records: Sequence[Imported]) -> None:
        """Of a note that was purged whole, a blurred name and the shapes of its lines are left."""
        purged = defaultdict(list)
        for record in records:
            purged[record.key].append(record.purged.keys())
        for note in self._notes if purged else ():
            for shapes in (each for key in (note.key, *note.given_names) for each in purged.get(blurred(key), ())):
                own = {shape(line) for line in note.text().splitlines() if line.strip()}
                note.is_purged |= 2 * len(own & shapes) >= min(len(own), len(shapes))

    def _base(self, record: Imported) -> set[int]:
        if record.id not in self._bases:
            self._bases[record.id] = _lines(without_masks(self._batch.view.origins.base(record)))
        return self._bases[record.id]


def decoded(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise Unreadable("It is not UTF-8 text. Save it as UTF-8, and import again.")


def _is_old(record: Imported) -> bool:
    return bool(record.source and record.source.startswith(EARLIER_RELEASE))


def _line(line: str) -> int:
    """Whichever way its links are written, as an import rewrites them."""
    return hash(identity.normalize(links.rewrite(Document(line), _link_text) if "]" in line else line))


def _link_text(link: links.Link) -> str:
    return names.flatten(names.stem(link.shown) if link.kind == "wiki" else link.match["label"] or "")


def _lines(text: str) -> set[int]:
    """Those that say more than tags do."""
    return {_line(line) for line in text.splitlines() if re.search(r"(?<![#\w/-])\w", line)} or {hash(text.strip())}


def _words(text: str) -> set[int]:
    return set(map(hash, re.findall(r"\w+", text.casefold())))
