"""Adding facts to topics and turns to the archive, without those that were brought before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import reduce
from itertools import takewhile
from operator import or_

from memfabric.errors import Conflict
from memfabric.importing.batch import Batch
from memfabric.importing.destination import numbered, usable_name
from memfabric.importing.duplicates import Block, gist, not_among, not_purged, occurrences
from memfabric.importing.origin_records import Imported, Record
from memfabric.importing.purged_lines import MASK, masked, masked_like
from memfabric.importing.sources import Facts, Passage, Skip, Transcript
from memfabric.markdown import edits, header, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import as_entries, one_line
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_TOPIC_BYTES


class Past:
    """What became of one chat or topic of a source: its files, and what was purged from them."""

    def __init__(self, batch: Batch, draft: Draft, records: Sequence[Imported], paths: Iterable[str]) -> None:
        self._batch, self._draft, self._records = batch, draft, records
        self.standing = [each for each in records if each.stands and each.paths and batch.to.covers(each.folder)]
        latest = [*paths, *(each.paths[-1] for each in self.standing if not each.part)]
        self.files = [path for path in dict.fromkeys(latest) if draft.get(path)]  # The last takes what is new.
        self.left_out: set[str] = set()  # The lines of entries that `new_among` took for purged.
        self.purged: Counter[str] = reduce(or_, (each.purged for each in records), Counter())

    def new_among(self, blocks: Sequence[Block], what: str, *, in_order: bool) -> list[Block]:
        """What is in none of the files, and was not brought and then corrected, forgotten, moved or purged."""
        origins, tally = self._batch.view.origins, self._batch.tally
        paths = {*self.files, *(path for each in self.standing for path in each.paths)}
        held = sum((occurrences(file.text) for file in map(self._draft.get, self.files) if file), Counter())
        # Of a file that was deleted by hand, history has yet to hear.
        self._batch.view.history.notice(path for path in paths if path not in self.files and not self._batch.dry_run)
        new = not_among(blocks, held | sum((occurrences(origins.brought(path)) for path in paths), Counter()))
        tally.known += len(blocks) - len(new)
        kept = not_purged(new, self.purged, self.lines(), in_order=in_order) if new and self.purged else new
        if len(kept) < len(new):
            self.left_out = {line for block in set(new) - set(kept) for line in block.text.splitlines()[1:]}
            tally.skipped.append(
                Skip(
                    what,
                    "Text was purged from it here, so what looks like that text, or changed next to it, stays out.",
                )
            )
        return kept

    def lines(self) -> set[str]:
        paths = {*self.files, *(path for each in self._records for path in each.paths)}
        return set().union(*map(self._batch.view.origins.lines_ever, paths))


def blocks_of(
    batch: Batch, passages: Iterable[Passage], default_day: date | None = None, *, can_recur: bool = False
) -> list[Block]:
    blocks = []
    for passage in passages:
        # The day of a moment moves with the time zone.
        leeway = int(isinstance(passage.when, datetime)) if can_recur else None
        as_written = as_entries(passage.as_written, passage.label, None) if passage.as_written != passage.text else ()
        former = next((gist(Document(text).entries[0]) for text in as_written), None)
        for text in as_entries(passage.text, passage.label, batch.day(passage.when) or default_day, passage.expires):
            entry = Document(text).entries[0]
            blocks.append(Block(gist(entry), entry.date, text, leeway, passage.id, former))
    return blocks


def file_facts(batch: Batch, facts: Facts, blocks: Sequence[Block], draft: Draft) -> None:
    own = usable_name(facts.name, "imported")
    key, paths = facts.source or own, parts(batch, batch.to.name(own))
    # Facts for a topic of one name are not sent on to that of another folder.
    records = [
        each._replace(stands=each.stands and (each.folder == batch.to.folder or each.key == facts.source))
        for each in batch.view.origins.with_keys([key, own, *facts.other_names])
    ]
    past = Past(batch, draft, records, [*batch.files_from(facts.source), *paths])
    moved = (draft.get(each.paths[-1]) for each in past.standing if each.key == key and each.paths[1:])
    paths = [file.path for file in moved if file and not file.document.header.pinned][-1:] or paths
    # A chat may say "yes" twice, but a fact that is given twice under one heading is one fact.
    distinct: dict[tuple[int, str], Block] = {}
    for block in blocks:
        distinct.setdefault((block.gist, block.text.partition("\n")[0]), block)
    batch.tally.known += len(blocks) - len(distinct)
    current, revised, outdated = _revisions(batch, past, list(distinct.values()))
    new = past.new_among(current, facts.name, in_order=False)
    for file in filter(None, map(draft.get, past.files if outdated else ())):
        stale = [entry for entry in file.document.entries if gist(entry) in outdated and not entry.superseded]
        if stale and batch.view.access.may(file.path):
            batch.put(draft, file.path, edits.remove(file.document, stale))
            batch.tally.updated.append(file.path)
    append(batch, draft, key, paths, new, opening(names.title(own), facts.description, facts.source))
    for part, text in revised.items():
        batch.record(Record(key, paths[-1], part=part, base=masked(text, past.left_out, text)))


def _revisions(batch: Batch, past: Past, blocks: Sequence[Block]) -> tuple[list[Block], dict[str, str], set[int]]:
    """For facts that have ids: the blocks to go on with, the new text of each id, and the gists that it replaces."""
    by_part = defaultdict(list)
    for block in blocks:
        by_part[block.part].append(block.text)
    last = {each.part: each for each in past.standing}
    revised, outdated, allowed = {}, set[int](), set(by_part.pop("", ()))
    for part, texts in by_part.items():
        base = batch.view.origins.base(last[part]) if part in last else ""
        text = masked_like(base, whole := "\n".join(texts))
        allowed.update(each for each in texts if text == whole or each in text)
        if text != base:
            revised[part] = text
            outdated.update(gist(entry) for entry in Document(base).entries if MASK not in entry.text)
    return [block for block in blocks if block.text in allowed], revised, outdated - {block.gist for block in blocks}


def file_transcript(batch: Batch, transcript: Transcript, blocks: Sequence[Block], draft: Draft) -> None:
    sources = [transcript.source, *transcript.other_sources]
    records = batch.view.origins.with_keys(sources)
    if any(not each.paths for each in records):
        raise Conflict("It was purged from this memory, and stays out.")
    past = Past(batch, draft, records, [path for source in sources for path in batch.files_from(source)])
    title = one_line(transcript.title, 200) or "Untitled"
    start = opening(title, transcript.description, transcript.source)
    if past.purged and not set(start.splitlines()) <= past.lines():
        start = opening(title := "Untitled", "", transcript.source)
    new = past.new_among(blocks, title, in_order=True)
    if not new:
        return
    if past.files and not transcript.outline:
        # An undo may have taken the chat's first turns, and left those of a later import.
        early = [one for one, other in zip(new, blocks, strict=False) if one is other]
        if len(early) < len(blocks) and _put_first(batch, draft, past.files[0], early):
            new = new[len(early) :]
        append(batch, draft, transcript.source, past.files, new, start)
        return
    if past.files and not past.purged:  # A new edition of a document is a file of its own.
        batch.tally.known -= len(blocks) - len(new)
        new = list(blocks)
    began = None if transcript.outline else batch.day(transcript.passages[0].when)
    paths = [batch.to.free_path(batch.to.name(names.ARCHIVE + usable_name(f"{began or ''} {title}", "untitled")))]
    append(batch, draft, transcript.source, paths, new, start)
    if transcript.outline:
        links = ", ".join(f"[[{names.fold(path)}]]" for path in paths)
        text = f"The full text of “{title}” is in {links}.\n{'' if past.purged else transcript.outline}"
        note = Facts(usable_name(title, "document"), "" if past.purged else transcript.description, [Passage(text)])
        file_facts(batch, note, blocks_of(batch, note.passages, batch.view.today()), draft)


def outline_name(transcript: Transcript) -> str:
    """That of the topic which outlines a document and links to it."""
    return usable_name(one_line(transcript.title, 200) or "Untitled", "document")


def _put_first(batch: Batch, draft: Draft, path: str, blocks: Sequence[Block]) -> bool:
    if not (blocks and (file := draft.get(path)) and file.document.entries and batch.view.access.may(path)):
        return False
    start = file.document.entries[0].start
    text = edits.in_style_of(file.document, "".join(f"{block.text}\n" for block in blocks))
    batch.put(draft, path, file.text[:start] + text + file.text[start:])
    batch.tally.added += len(blocks)
    return True


def append(batch: Batch, draft: Draft, key: str, paths: list[str], blocks: Sequence[Block], start: str) -> None:
    """Add to the last of `paths`. What would pass its limit goes on in further files, which join `paths`."""
    limit = MAX_ARCHIVE_BYTES if names.is_archived(paths[0]) else MAX_TOPIC_BYTES
    todo = [block.text for block in blocks]
    while todo:
        file = draft.get(paths[-1])
        document = file.document if file else Document(start)
        room = limit - len(document.text.encode()) - 100  # For the gap, and closing an open fence.
        if fitting := list(_within(todo, room, document)) or ([] if file else todo[:1]):
            batch.put(draft, paths[-1], edits.append(document, fitting))
            batch.tally.added += len(fitting)
            if batch.id or not file:  # A session's turns come one by one, and its file's first record will do.
                batch.record(Record(key, paths[-1]))
        if todo := todo[len(fitting) :]:
            paths.append(batch.to.free_path(names.fold(paths[0]), "part"))


def _within(texts: Iterable[str], room: int, document: Document) -> Iterator[str]:
    for text in texts:
        room -= len(edits.in_style_of(document, f"{text}\n").encode())
        if room < 0:
            return
        yield text


def parts(batch: Batch, name: str) -> list[str]:
    """The file of this name, and those that continue it."""
    further = numbered(name, "part")
    return [batch.to.path(next(further)), *map(str, takewhile(bool, map(batch.to.find, further)))]


def opening(title: str, description: str, source: str = "") -> str:
    values = {"description": one_line(description, MAX_DESCRIPTION_CHARACTERS), "source": source}
    lines = "".join(header.field_line(key, value) for key, value in values.items() if value)
    return f"---\n{lines}---\n# {title}\n" if lines else f"# {title}\n"
