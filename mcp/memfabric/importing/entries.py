"""Appending facts to topics, and chats and documents to the archive.

Such a source only grows, so its base is not a text but the fingerprints of the entries that it has brought. An entry
among those is not added again, whether it is still there or has been corrected, moved or forgotten.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from itertools import chain
from typing import NamedTuple

from memfabric import masking
from memfabric.importing import origins
from memfabric.importing.batch import DELETED, Batch, Past, Step
from memfabric.importing.destination import outline_name, usable_name
from memfabric.importing.origins import ImportRecord, content_hash, fingerprint, fingerprints, hash_in
from memfabric.importing.sources import Facts, Passage, Skip, Transcript
from memfabric.markdown import edits, header, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import as_entries, excerpt, one_line
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_TOPIC_BYTES
from memfabric.store.records import id_in_file


class Block(NamedTuple):
    """An entry on its way in."""

    text: str  # From the heading on.
    fingerprint: str
    handle: str
    day: date | None
    leeway: int | None  # By how many days its date may differ from that of an earlier import. None allows any.
    part: str  # The id that the source has for it.

    @property
    def content_hash(self) -> str:
        return hash_in(self.fingerprint)


def blocks_of(batch: Batch, passages: Iterable[Passage], *, can_recur: bool = False) -> list[Block]:
    blocks = []
    for passage in passages:
        # The day of a moment moves with the time zone.
        leeway = int(isinstance(passage.when, datetime)) if can_recur else None
        for text in as_entries(passage.text, passage.label, batch.day(passage.when), passage.expires):
            entry = Document(text).entries[0]
            blocks.append(Block(text, fingerprint(entry), entry.id, entry.date, leeway, passage.id))
    return blocks


class Series(Past):
    """The entries that one chat, document or topic has brought, and the files that hold them."""

    def __init__(self, batch: Batch, draft: Draft, key: str, records: list[ImportRecord], paths: Iterable[str]) -> None:
        super().__init__(batch, draft, records, paths)
        self._draft, self._key = draft, key
        self.entries = [entry for file in filter(None, map(draft.get, self.files)) for entry in file.document.entries]
        self.held = Counter(map(fingerprint, self.entries))
        # Of a fact that has an id in its source, only the last wording counts as brought.
        self.by_part = {each.part: each.brought for each in self.standing if each.part}
        brought = [*(each.brought for each in self.standing if not each.part), *self.by_part.values()]
        self._known = self.held if self.is_deleted else self.held | Counter(" ".join(brought).split())

    def new_among(self, blocks: Sequence[Block]) -> list[Block]:
        """Return the blocks that are in none of the files, and were not brought and then corrected or forgotten."""
        new = _not_among(blocks, self._known)
        changed = self._changed_elsewhere(new, self.files)
        return [block for block in new if block not in changed]

    def refusal(self, target: str, new: Sequence[Block]) -> str:
        """Return why new blocks must stay out of the file at `target`, or ""."""
        if self._batch.force:
            return ""
        was_deleted = not self.files and self._changed_elsewhere(new[:1], [target])
        return self.obstacle(target) or (DELETED if was_deleted else "")

    def _changed_elsewhere(self, blocks: Sequence[Block], paths: Sequence[str]) -> set[Block]:
        """Return the blocks that another machine imported, and that were then corrected or forgotten in these files.

        The records of imports stay on their machine. Entries' ids and removal records travel with sync and backups.
        """
        if not (blocks and paths) or self._batch.force:
            return set()
        seen_here = {*self.held, *(each for record in self.records for each in record.brought.split())}
        by_handle = {block.handle: block for block in blocks if block.fingerprint not in seen_here}
        changed = {entry.id for entry in self.entries if entry.has_id}
        for record in self._batch.view.history.records(by_handle):
            if record.state != "live" and any(record.id == id_in_file(record.entry_id, path) for path in paths):
                changed.add(record.entry_id)
        return {by_handle[handle] for handle in changed & by_handle.keys()}

    def append(self, paths: list[str], blocks: Sequence[Block], start: str) -> None:
        """Add blocks to the last of `paths`, which begins with `start` if it is new.

        What would pass the file's limit goes on in further files, which join `paths`.
        """
        limit = MAX_ARCHIVE_BYTES if names.is_archived(paths[0]) else MAX_TOPIC_BYTES
        while blocks:
            file = self._draft.get(paths[-1])
            document = file.document if file else Document(start)
            fitting = list(_fitting(blocks, document, limit))
            if fitting or not file:
                fitting = fitting or [blocks[0]]
                self._put(paths[-1], edits.append(document, (block.text for block in fitting)), fitting)
            if blocks := blocks[len(fitting) :]:
                paths.append(self._batch.to.free_path(names.fold(paths[0]), "part"))

    def prepend(self, blocks: Sequence[Block]) -> bool:
        """Put blocks before the entries of the first file, if the caller may do more than append to it."""
        file = self._draft.get(self.files[0])
        if not (file and file.document.entries and self._batch.view.access.may(file.path)):
            return False
        start = file.document.entries[0].start
        text = edits.in_style_of(file.document, "".join(f"{block.text}\n" for block in blocks))
        self._put(file.path, file.text[:start] + text + file.text[start:], blocks)
        return True

    def _put(self, path: str, text: str, added: Sequence[Block]) -> None:
        self._batch.put(self._draft, path, text)
        self._batch.tally.added += len(added)
        self._batch.record(ImportRecord(self._key, path, brought=_joined(each for each in added if not each.part)))


def _not_among(blocks: Sequence[Block], known: Counter[str]) -> list[Block]:
    """Return the new blocks. A known entry accounts for the block of its date, or else the nearest that may be it."""
    spare = known.copy()
    alike: dict[str, list[Block]] = defaultdict(list)
    unmatched: dict[str, list[int]] = defaultdict(list)  # Positions, by content hash.
    for position, block in enumerate(blocks):
        alike[block.content_hash].append(block)
        spare[block.fingerprint] -= 1
        if spare[block.fingerprint] < 0:
            unmatched[block.content_hash].append(position)
    for each in spare.elements():
        key, _, written = each.partition("@")
        day = date.fromisoformat(written) if written else None
        # If a daily event has moved by a day, the entry and the block that are left over are at its two ends.
        if unmatched[key] and any(one.leeway is None or _apart(one.day, day) <= one.leeway for one in alike[key]):
            unmatched[key].remove(min(unmatched[key], key=lambda position: _apart(blocks[position].day, day)))
    return [blocks[position] for position in sorted(chain.from_iterable(unmatched.values()))]


def _apart(one: date | None, other: date | None) -> int:
    return abs((one - other).days) if one and other else 0


def _fitting(blocks: Iterable[Block], document: Document, limit: int) -> Iterator[Block]:
    room = limit - len(document.text.encode()) - 100  # This leaves room for the gap, and to close an open fence.
    for block in blocks:
        room -= len(edits.in_style_of(document, f"{block.text}\n").encode())
        if room < 0:
            return
        yield block


def _joined(blocks: Iterable[Block]) -> str:
    return " ".join(block.fingerprint for block in blocks)


def _size(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def continued_files(batch: Batch, name: str) -> list[str]:
    """Return the path of the file of this name, and of those that continue it."""
    return list(batch.to.numbered_files(name, "part")) or [batch.to.path(name)]


def opening(title: str, description: str = "", source: str = "") -> str:
    """Return the header and the title of a new file."""
    values = {"description": one_line(description, MAX_DESCRIPTION_CHARACTERS), "source": source}
    lines = "".join(header.field_line(key, value) for key, value in values.items() if value)
    return f"---\n{lines}---\n# {title}\n" if lines else f"# {title}\n"


# Facts


def add_facts(batch: Batch, facts: Facts) -> None:
    blocks = blocks_of(batch, facts.passages, can_recur=facts.can_recur)
    batch.add(Step(facts.name, _size(blocks), partial(_write_facts, batch, facts, blocks)))


def _write_facts(batch: Batch, facts: Facts, given: Sequence[Block], draft: Draft) -> None:
    name = usable_name(facts.name, "imported")
    key, paths = facts.source or name, continued_files(batch, batch.to.name(name))
    records = [each for each in origins.with_key(batch.view, key) if not each.source]
    if not facts.source:  # A topic of the same name in another folder is another topic. Only its purges count.
        records = [each if each.folder == batch.to.folder else each._replace(stands=False) for each in records]
    series = Series(batch, draft, key, records, [*batch.to.files_from(facts.source), *paths])
    # Facts follow their topic to another name, but not into a pinned file.
    for record in series.standing:
        file, was_renamed = draft.get(record.paths[-1]), len(record.paths) > 1
        if file and not file.document.header.pinned and (was_renamed or not facts.source):
            paths = [file.path]

    # A chat may say "yes" twice, but a fact that is given twice under one heading is one fact.
    distinct: dict[tuple[str, str], Block] = {}
    for block in given:
        distinct.setdefault((block.content_hash, block.text.partition("\n")[0]), block)
    blocks = list(distinct.values())
    new = series.new_among(blocks)
    batch.tally.known += len(given) - len(new)
    if refusal := series.refusal(paths[-1], new):
        batch.tally.skipped += [Skip(f"“{excerpt(Document(block.text).entries[0].text)}”", refusal) for block in new]
        return
    by_part = defaultdict(list)
    for block in (each for each in given if each.part):
        by_part[block.part].append(block)
    reworded = {part: _joined(each) for part, each in by_part.items() if _joined(each) != series.by_part.get(part)}
    # A wording goes only if no other fact has it, be that one in this source or in an earlier import.
    still_said = _hashes([*(series.by_part | reworded).values(), _joined(blocks)])
    if outdated := _hashes(series.by_part.values()) - still_said:
        _remove_wordings(batch, draft, series.files, outdated)
    series.append(paths, new, opening(names.title(name), facts.description, facts.source))
    for part, brought in reworded.items():
        batch.record(ImportRecord(key, paths[-1], part=part, brought=brought))


def _hashes(brought: Iterable[str]) -> set[str]:
    return set(map(hash_in, " ".join(brought).split()))


def _remove_wordings(batch: Batch, draft: Draft, paths: Iterable[str], outdated: set[str]) -> None:
    """Take out the live entries with these content hashes, which the source has reworded under the same id."""
    for file in filter(None, map(draft.get, paths)):
        stale = [entry for entry in file.document.entries if not entry.superseded and content_hash(entry) in outdated]
        if stale and batch.view.access.may(file.path):
            batch.put(draft, file.path, edits.remove(file.document, stale))
            batch.tally.updated.append(file.path)


# Chats


class _Turn(NamedTuple):
    blocks: list[Block]
    unmasked: list[Block]  # If the turn holds a key, these are what earlier releases imported of it.


def add_chat(batch: Batch, chat: Transcript) -> None:
    turns = []
    for passage in chat.passages:
        masked = replace(passage, text=masking.mask_keys(passage.text))
        unmasked = blocks_of(batch, [passage]) if masked != passage else []
        turns.append(_Turn(blocks_of(batch, [masked]), unmasked))
    title = one_line(masking.mask_keys(chat.title), 200) or "Untitled"
    chat = replace(chat, title=title, description=masking.mask_keys(chat.description))
    batch.add(Step(title, sum(_size(turn.blocks) for turn in turns), partial(_write_chat, batch, chat, turns)))


def _write_chat(batch: Batch, chat: Transcript, turns: Sequence[_Turn], draft: Draft) -> None:
    records, paths = origins.with_key(batch.view, chat.source), batch.to.files_from(chat.source)
    if chat.captured_as:
        records = [*origins.with_key_ending(batch.view, chat.captured_as), *records]
        paths += sorted(path for path in batch.to.listed if path.endswith(f"{chat.captured_as}.md"))
    series = Series(batch, draft, chat.source, records, paths)
    blocks = [block for turn in turns if not turn.unmasked or series.new_among(turn.unmasked) for block in turn.blocks]
    if any(turn.unmasked and not _not_among(turn.unmasked, series.held) for turn in turns):
        name = batch.shown(series.files[0])
        batch.tally.notices.append(f"{name} still has a key or token from an earlier import. Purge it there.")
    new = series.new_among(blocks)
    batch.tally.known += sum(len(turn.blocks) for turn in turns) - len(new)
    if not new:
        return

    began = batch.day(chat.passages[0].when)
    paths = series.files or [batch.to.free_path(_archive_name(batch, f"{began or ''} {chat.title}"))]
    if refusal := series.refusal(paths[-1], new):
        batch.tally.skipped.append(Skip(chat.title if len(new) == len(blocks) else f"a part of {chat.title}", refusal))
        return
    # An undo may have taken the chat's first turns, and left those of a later import.
    first_turns = [one for one, other in zip(new, blocks, strict=False) if one is other]
    if series.files and 0 < len(first_turns) < len(blocks) and series.prepend(first_turns):
        new = new[len(first_turns) :]
    series.append(paths, new, opening(chat.title, chat.description, chat.source))


def _archive_name(batch: Batch, title: str) -> str:
    return batch.to.name(names.ARCHIVE + usable_name(title, "untitled"))


# Documents


def add_document(batch: Batch, document: Transcript) -> None:
    today = batch.view.today()
    blocks = blocks_of(batch, (replace(section, when=today) for section in document.passages))
    batch.add(Step(document.title, _size(blocks), partial(_write_document, batch, document, blocks)))


def _write_document(batch: Batch, document: Transcript, blocks: Sequence[Block], draft: Draft) -> None:
    """Archive a document and outline it in a topic. A new edition gets a file of its own, and comes whole."""
    title = one_line(document.title, 200) or "Untitled"
    name, paths = _archive_name(batch, title), batch.to.files_from(document.source)
    # The first release gave a document another `source`, so a file of its name counts if it has all the text.
    if (path := batch.to.find(name)) and (file := draft.get(path)) and not _not_among(blocks, fingerprints(file.text)):
        paths.append(path)
    series = Series(batch, draft, document.source, origins.with_key(batch.view, document.source), paths)
    if not (new := series.new_among(blocks)):
        batch.tally.known += len(blocks)
        return
    paths = [batch.to.free_path(name)]
    if refusal := series.refusal(paths[0], new):
        batch.tally.skipped.append(Skip(title, refusal))
        return
    series.append(paths, blocks, opening(title, document.description, document.source))
    links = ", ".join(f"[[{names.fold(path)}]]" for path in paths)
    outline = [Passage(f"The full text of “{title}” is in {links}.\n{document.outline}", when=batch.view.today())]
    _write_facts(batch, Facts(outline_name(title), document.description, outline), blocks_of(batch, outline), draft)
