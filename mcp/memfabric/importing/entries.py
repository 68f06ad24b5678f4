"""Adding facts to topics, and chats and documents to the archive, without what was brought before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import takewhile

from memfabric.importing import origins
from memfabric.importing.batch import Batch
from memfabric.importing.destination import numbered, outline_name, usable_name
from memfabric.importing.duplicates import DELETED, Block, Past, content_hash, fingerprints, hash_in, joined, not_among
from memfabric.importing.origins import ImportRecord
from memfabric.importing.sources import Facts, Passage, Skip, Transcript
from memfabric.markdown import edits, header, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import as_entries, excerpt, one_line
from memfabric.store.draft import Draft
from memfabric.store.limits import MAX_ARCHIVE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_TOPIC_BYTES
from memfabric.store.records import id_in_file


def blocks_of(
    batch: Batch, passages: Iterable[Passage], default_day: date | None = None, *, can_recur: bool = False
) -> list[Block]:
    blocks = []
    for passage in passages:
        # The day of a moment moves with the time zone.
        leeway = int(isinstance(passage.when, datetime)) if can_recur else None
        for text in as_entries(passage.text, passage.label, batch.day(passage.when) or default_day, passage.expires):
            entry = Document(text).entries[0]
            blocks.append(Block(text, content_hash(entry), entry.date, leeway, passage.id))
    return blocks


def file_facts(batch: Batch, facts: Facts, blocks: Sequence[Block], draft: Draft) -> None:
    name = usable_name(facts.name, "imported")
    key, paths = facts.source or name, parts(batch, batch.to.name(name))
    # Facts for a topic of one name are not sent on to the topic of that name in another folder.
    records = [
        each._replace(stands=each.stands and (each.folder == batch.to.folder or bool(facts.source)))
        for each in origins.with_key(batch.view, key)
        if not each.source
    ]
    past = Past(batch, draft, records, [*batch.files_from(facts.source), *paths])
    # They follow their topic to another name, but not into a pinned file.
    moved = (draft.get(each.paths[-1]) for each in past.standing if each.paths[1:] or not facts.source)
    paths = [file.path for file in moved if file and not file.document.header.pinned][-1:] or paths

    # A chat may say "yes" twice, but a fact that is given twice under one heading is one fact.
    distinct: dict[tuple[str, str], Block] = {}
    for block in blocks:
        distinct.setdefault((block.content_hash, block.text.partition("\n")[0]), block)
    batch.tally.known += len(blocks) - len(distinct)
    blocks = list(distinct.values())
    new = past.new_among(blocks)
    if not batch.force and (obstacle := past.obstacle(paths[-1])):
        batch.tally.skipped += [Skip(f"“{excerpt(Document(block.text).entries[0].text)}”", obstacle) for block in new]
        return
    _remove_old_wordings(batch, draft, past, blocks)
    append(batch, draft, key, paths, new, opening(names.title(name), facts.description, facts.source))
    last = past.parts()
    for part, brought in _by_part(blocks).items():
        if part not in last or last[part].brought != brought:
            batch.record(ImportRecord(key, paths[-1], part=part, brought=brought))


def _by_part(blocks: Sequence[Block]) -> dict[str, str]:
    """Return the fingerprints of the blocks for each id that the source has given."""
    by_part = defaultdict(list)
    for block in blocks:
        if block.part:
            by_part[block.part].append(block)
    return {part: joined(its_blocks) for part, its_blocks in by_part.items()}


def _remove_old_wordings(batch: Batch, draft: Draft, past: Past, blocks: Sequence[Block]) -> None:
    """Take out the entries that the source has reworded under the same id."""
    last, given = past.parts(), {block.part for block in blocks}
    outdated = {hash_in(each) for part in given & last.keys() for each in last[part].brought.split()}
    outdated -= {block.content_hash for block in blocks}
    for file in filter(None, map(draft.get, past.files if outdated else ())):
        stale = [entry for entry in file.document.entries if content_hash(entry) in outdated and not entry.superseded]
        if stale and batch.view.access.may(file.path):
            batch.put(draft, file.path, edits.remove(file.document, stale))
            batch.tally.updated.append(file.path)


def file_transcript(batch: Batch, transcript: Transcript, blocks: Sequence[Block], draft: Draft) -> None:
    title = one_line(transcript.title, 200) or "Untitled"
    began = None if transcript.outline else batch.day(transcript.passages[0].when)
    name = batch.to.name(names.ARCHIVE + usable_name(f"{began or ''} {title}", "untitled"))
    past = _past_of(batch, draft, transcript, blocks, name)
    if not (new := past.new_among(blocks)):
        return
    continues = bool(past.files) and not transcript.outline  # A new edition of a document is a file of its own.
    paths = past.files if continues else [batch.to.free_path(name)]
    if not batch.force and (obstacle := past.obstacle(paths[-1]) or _deleted_elsewhere(batch, past, blocks, paths[0])):
        batch.tally.skipped.append(Skip(title if len(new) == len(blocks) else f"a part of {title}", obstacle))
        return
    if continues:
        # An undo may have taken the chat's first turns, and left those of a later import.
        early = [one for one, other in zip(new, blocks, strict=False) if one is other]
        if len(early) < len(blocks) and _put_first(batch, draft, transcript.source, paths[0], early):
            new = new[len(early) :]
    elif transcript.outline:
        batch.tally.known -= len(blocks) - len(new)
        new = list(blocks)
    append(batch, draft, transcript.source, paths, new, opening(title, transcript.description, transcript.source))
    if transcript.outline:
        links = ", ".join(f"[[{names.fold(path)}]]" for path in paths)
        passage = Passage(f"The full text of “{title}” is in {links}.\n{transcript.outline}")
        note = Facts(outline_name(title), transcript.description, [passage])
        file_facts(batch, note, blocks_of(batch, [passage], batch.view.today()), draft)


def _past_of(batch: Batch, draft: Draft, transcript: Transcript, blocks: Sequence[Block], name: str) -> Past:
    records, paths = origins.with_key(batch.view, transcript.source), batch.files_from(transcript.source)
    if transcript.captured_as:
        records = [*origins.with_key_ending(batch.view, transcript.captured_as), *records]
        paths += batch.to.ending_in(transcript.captured_as)
    namesake = draft.get(path) if transcript.outline and (path := batch.to.find(name)) else None
    if namesake and not not_among(blocks, fingerprints(namesake.text)):  # It has all the document's text.
        paths.append(namesake.path)
    return Past(batch, draft, records, paths)


def _deleted_elsewhere(batch: Batch, past: Past, blocks: Sequence[Block], path: str) -> str:
    """Keep out a chat that was imported and deleted on another machine, which only its removal records tell."""
    if past.records or past.files:
        return ""
    first = Document(blocks[0].text).entries[0]
    removals = batch.view.history.records([id_in_file(first.id, path)])
    return DELETED if any(each.state != "live" for each in removals) else ""


def _put_first(batch: Batch, draft: Draft, key: str, path: str, blocks: Sequence[Block]) -> bool:
    if not (blocks and (file := draft.get(path)) and file.document.entries and batch.view.access.may(path)):
        return False
    start = file.document.entries[0].start
    text = edits.in_style_of(file.document, "".join(f"{block.text}\n" for block in blocks))
    batch.put(draft, path, file.text[:start] + text + file.text[start:])
    batch.record(ImportRecord(key, path, brought=joined(blocks)))
    batch.tally.added += len(blocks)
    return True


def append(batch: Batch, draft: Draft, key: str, paths: list[str], blocks: Sequence[Block], start: str) -> None:
    """Add blocks to the last of `paths`. What would pass its limit goes on in further files, which join `paths`."""
    limit = MAX_ARCHIVE_BYTES if names.is_archived(paths[0]) else MAX_TOPIC_BYTES
    while blocks:
        file = draft.get(paths[-1])
        document = file.document if file else Document(start)
        room = limit - len(document.text.encode()) - 100  # This leaves room for the gap, and to close an open fence.
        if fitting := list(_within(blocks, room, document)) or ([] if file else blocks[:1]):
            batch.put(draft, paths[-1], edits.append(document, (block.text for block in fitting)))
            batch.tally.added += len(fitting)
            batch.record(ImportRecord(key, paths[-1], brought=joined(each for each in fitting if not each.part)))
        if blocks := blocks[len(fitting) :]:
            paths.append(batch.to.free_path(names.fold(paths[0]), "part"))


def _within(blocks: Iterable[Block], room: int, document: Document) -> Iterator[Block]:
    for block in blocks:
        room -= len(edits.in_style_of(document, f"{block.text}\n").encode())
        if room < 0:
            return
        yield block


def parts(batch: Batch, name: str) -> list[str]:
    """Return the path of the file of this name, and of those that continue it."""
    further = numbered(name, "part")
    return [batch.to.path(next(further)), *map(str, takewhile(bool, map(batch.to.find, further)))]


def opening(title: str, description: str, source: str = "") -> str:
    values = {"description": one_line(description, MAX_DESCRIPTION_CHARACTERS), "source": source}
    lines = "".join(header.field_line(key, value) for key, value in values.items() if value)
    return f"---\n{lines}---\n# {title}\n" if lines else f"# {title}\n"
