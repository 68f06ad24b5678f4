"""Pairing a source's notes with the records of earlier imports.

A record says which file a note became. What is left to tell is whether a source under another name is the same one,
and whether a note has moved within it. Their text decides that, as it does for git.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from memfabric.errors import MemFabricError, Message
from memfabric.importing.batch import Batch
from memfabric.markdown import identity, links, names
from memfabric.markdown.document import Document
from memfabric.markdown.purged_lines import shape, without_masks
from memfabric.results.origins import EARLIER_RELEASE, Imported, blurred
from memfabric.results.sources import UPLOAD, Note

_SAME_SOURCE = 0.5  # More than this share of its text is still there.
_SAME_NOTE = 0.74  # For one that has moved.


@dataclass(eq=False)
class Incoming:
    note: Note
    key: str
    text: Callable[[], str]
    place: str  # Its path if it is new and that is free, without the ending.
    path: str = ""  # In the memory.
    last: Imported | None = None
    undone: Imported | None = None  # A later record, whose import was taken back.
    is_purged: bool = False

    @cached_property
    def lines(self) -> set[int]:
        return _lines(self.text())

    @property
    def given_names(self) -> set[str]:
        """What a release that recorded no origins called it, less any number."""
        return {_unnumbered(name) for name in (names.fold(self.note.path), *self.note.other_names)}


def pair_with_records(batch: Batch, source: str, notes: Sequence[Incoming]) -> dict[str, str]:
    """Give each note that came before its last record and its path. Returns the paths of those that left the source."""
    view, every = batch.view, batch.view.origins.of_notes()
    _mark_purged(notes, every)
    replaced = {each.replaces for each in every if each.stands}
    records = [each for each in every if each.paths and each.id not in replaced and (each.stands or not each.replaces)]
    elsewhere = {each.key for each in records if each.stands and not batch.to.covers(each.folder)}
    records = [each for each in records if batch.to.covers(each.folder) or each.purged]
    undone = {each.replaces: each for each in every if not each.stands and each.paths}
    base = cache(lambda id: _lines(without_masks(view.origins.base(by_id[id]))))
    by_id, claimed = {each.id: each for each in records}, set()

    def take(pairs: Iterable[tuple[Incoming, Imported]]) -> None:
        for note, record in pairs:
            if not note.last and record.id not in claimed:
                claimed.add(record.id)
                stands = record.stands and batch.to.covers(record.folder)
                note.last, note.undone = record._replace(stands=stands), undone.get(record.id)
                note.path = record.paths[-1] if stands else ""

    def likeness(pair: tuple[Incoming, Imported]) -> float:
        return _share(pair[0].lines, base(pair[1].id))

    by_source = _by_key(notes, records)
    same = {source} if not source.startswith(UPLOAD) else set()
    for earlier, pairs in by_source.items():
        if earlier not in same and _is_same_source(batch, earlier == source or _is_old(earlier), pairs, base):
            same.add(earlier)
    # A record that stands comes before one that was undone, and this source's before another's.
    found = [pair for earlier in same for pair in by_source.get(earlier, ())]
    rivals = Counter(note for note, _ in found)
    take(sorted(found, key=lambda pair: (-pair[1].stands, -(rivals[pair[0]] > 1 and likeness(pair)), -pair[1].id)))

    holders = defaultdict(list)
    stems = {names.stem(note.key) for note in notes if not note.last}
    for record in records if stems else ():
        if record.id not in claimed and (record.source in same or names.stem(record.key) in stems):
            for line in base(record.id):
                holders[line].append(record)
    moved = [
        (note, by_id[id])
        for note in notes
        if not note.last
        for id, _ in Counter(each.id for line in note.lines for each in holders[line][:50]).most_common(3)
    ]
    moved += [pair for pairs in by_source.values() for pair in pairs if not pair[0].last]
    take(sorted((pair for pair in moved if likeness(pair) > _SAME_NOTE), key=likeness, reverse=True))

    _adopt_files(batch, notes, {each.paths[-1] for each in records if each.stands})
    if again := sum(not note.path and not elsewhere.isdisjoint({note.key, *note.given_names}) for note in notes):
        batch.tally.notices.append(Message("importing.also_elsewhere", count=again, folder=batch.to.folder))
    return {
        each.key: each.paths[-1] for each in records if each.source in same and each.stands and each.id not in claimed
    }


def _by_key(notes: Sequence[Incoming], records: Sequence[Imported]) -> dict[str, list[tuple[Incoming, Imported]]]:
    """By earlier source, the notes and the records that have one path in it."""
    by_key, pairs = defaultdict(list), defaultdict(list)
    for record in records:
        by_key[_unnumbered(record.key) if _is_old(record.source) else record.key].append(record)
    for note in notes:
        for key in note.key, blurred(note.key), *note.given_names:
            for record in by_key.get(key, ()):
                pairs[record.source or ""].append((note, record))
    return pairs


def _is_same_source(
    batch: Batch, is_likely: bool, pairs: Sequence[tuple[Incoming, Imported]], base: Callable[[int], set[int]]
) -> bool:
    """Whether most lines are still there. For several notes of a source that is likely by its name, words will do."""
    by_words = is_likely and len({note for note, _ in pairs}) > 1
    counts: dict[Incoming, tuple[int, int]] = {}
    for note, record in pairs:
        old, new = base(record.id), note.lines
        if by_words:
            old, new = _words(batch.view.origins.base(record)), _words(note.text())
        counts[note] = max(counts.get(note, (0, 0)), (len(old & new), len(old)))
    return sum(shared for shared, _ in counts.values()) > _SAME_SOURCE * sum(total for _, total in counts.values())


def _adopt_files(batch: Batch, notes: Sequence[Incoming], recorded: Set[str]) -> None:
    """A file that no import brought is the note of its name, if it has had most of its lines."""
    for note in notes:
        with suppress(MemFabricError):
            path = None if note.path else batch.to.find(names.fold(f"{note.place}.md"))
            if path and path not in recorded and (file := batch.view.files.read(path)):
                had = _lines(file.text) | set(map(_line, batch.view.origins.lines_ever(path)))
                note.path = path if len(note.lines & had) > _SAME_SOURCE * len(note.lines) else ""


def _mark_purged(notes: Sequence[Incoming], records: Sequence[Imported]) -> None:
    """Those that were purged whole, of which are left a blurred name and the shapes of the lines."""
    purged = defaultdict(list)
    for record in records:
        if not record.paths:
            purged[record.key].append(record.purged.keys())
    for note in notes if purged else ():
        for shapes in (each for key in (note.key, *note.given_names) for each in purged.get(blurred(key), ())):
            own = {shape(line) for line in note.text().splitlines() if line.strip()}
            note.is_purged |= 2 * len(own & shapes) >= min(len(own), len(shapes))


def _is_old(source: str | None) -> bool:
    return bool(source and source.startswith(EARLIER_RELEASE))


def _unnumbered(name: str) -> str:
    return re.sub(r"-\d$", "", name)


def _share(one: Set[int], other: Set[int]) -> float:
    return len(one & other) / max(len(one), len(other), 1)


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
