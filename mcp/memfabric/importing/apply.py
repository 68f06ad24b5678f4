"""Adding facts to topics and turns to the archive, without those that are there already."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from memfabric.importing.batch import Batch, numbered, usable_name
from memfabric.importing.duplicates import Block, Occurrence, gist, not_among, occurrences, versions
from memfabric.markdown import edits, header, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import as_entries, one_line
from memfabric.operations.view.view import View
from memfabric.results.importing import Archived
from memfabric.results.limits import MAX_ARCHIVE_BYTES, MAX_DESCRIPTION_CHARACTERS, MAX_TOPIC_BYTES
from memfabric.results.sources import Facts, Passage, Transcript
from memfabric.store.draft import Draft


def archive_turns(view: View, name: str, turns: Iterable[Passage], *, description: str, latest: bool) -> Archived:
    names.new_path(name)
    name = names.ARCHIVE + names.fold(name).removeprefix(names.ARCHIVE)
    batch = Batch(view, "archive", None, dry_run=False)
    blocks = blocks_of(batch, turns)
    with view.change("archive") as draft:
        batch.look_again(topics=False)
        paths = parts(batch, name)
        if latest:
            files = filter(None, map(draft.get, paths))
            before = [gist(entry) for file in files for entry in file.document.entries]
            new = blocks[_overlap(before, [block.gist for block in blocks]) :]
        else:
            new = not_among(blocks, _held_by(batch, draft, paths))
        append(batch, draft, paths, [block.text for block in new], _opening(names.title(name), description))
    return Archived(name, draft.number, len(new), len(blocks) - len(new))


def blocks_of(
    batch: Batch, passages: Iterable[Passage], default_day: date | None = None, *, can_recur: bool = False
) -> list[Block]:
    blocks = []
    for passage in passages:
        # The day of a moment moves with the time zone.
        leeway = int(isinstance(passage.when, datetime)) if can_recur else None
        for text in as_entries(passage.text, passage.label, batch.day(passage.when) or default_day, passage.expires):
            entry = Document(text).entries[0]
            blocks.append(Block(gist(entry), entry.date, text, leeway))
    return blocks


def file_facts(batch: Batch, facts: Facts, blocks: Sequence[Block], draft: Draft) -> None:
    name = usable_name(facts.name, "imported")
    opening = _opening(names.title(name), facts.description, facts.source)
    # A chat may say "yes" twice, but a fact that is given twice under one heading is one fact.
    distinct: dict[tuple[int, str], Block] = {}
    for block in blocks:
        distinct.setdefault((block.gist, block.text.partition("\n")[0]), block)
    elsewhere = batch.topics_from(facts.source)
    _add_new(batch, draft, parts(batch, name), list(distinct.values()), opening, elsewhere=elsewhere)
    batch.tally.known += len(blocks) - len(distinct)


def file_transcript(batch: Batch, transcript: Transcript, blocks: Sequence[Block], draft: Draft) -> None:
    title = one_line(transcript.title, 200) or "Untitled"
    opening = _opening(title, transcript.description, transcript.source)
    if paths := batch.files_from(transcript.source):
        _add_new(batch, draft, paths, blocks, opening)
        return
    began = None if transcript.outline else batch.day(transcript.passages[0].when)
    paths.append(_free_path(batch, names.ARCHIVE + usable_name(f"{began or ''} {title}", "untitled")))
    append(batch, draft, paths, [block.text for block in blocks], opening)
    if transcript.outline:
        links = ", ".join(f"[[{names.fold(path)}]]" for path in paths)
        text = f"The full text of “{title}” is in {links}.\n{transcript.outline}"
        note = Facts(outline_name(transcript), transcript.description, [Passage(text)])
        file_facts(batch, note, blocks_of(batch, note.passages, batch.view.today()), draft)


def outline_name(transcript: Transcript) -> str:
    """That of the topic which outlines a document and links to it."""
    return usable_name(one_line(transcript.title, 200) or "Untitled", "document")


def _add_new(
    batch: Batch,
    draft: Draft,
    paths: list[str],
    blocks: Sequence[Block],
    opening: str,
    *,
    elsewhere: Iterable[str] = (),
) -> None:
    """Append what neither `paths` nor the files `elsewhere` have held."""
    new = not_among(blocks, _held_by(batch, draft, {*paths, *elsewhere}))
    append(batch, draft, paths, [block.text for block in new], opening)
    batch.tally.known += len(blocks) - len(new)


def append(batch: Batch, draft: Draft, paths: list[str], texts: Sequence[str], opening: str) -> None:
    """Add to the last of `paths`. What would pass its limit goes on in further files, which join `paths`."""
    limit = MAX_ARCHIVE_BYTES if names.is_archived(paths[0]) else MAX_TOPIC_BYTES
    todo = list(texts)
    while todo:
        file = draft.get(paths[-1])
        document = file.document if file else Document(opening)
        room = limit - len(document.text.encode()) - 100  # For the gap, and closing an open fence.
        # A new file takes any one entry, or that of a huge hand-made note would never find a place.
        if fitting := list(_within(todo, room, document)) or ([] if file else todo[:1]):
            batch.put(draft, paths[-1], edits.append(document, fitting))
            batch.tally.added += len(fitting)
        if todo := todo[len(fitting) :]:
            paths.append(_free_path(batch, names.fold(paths[0]), "part"))


def _free_path(batch: Batch, name: str, word: str = "") -> str:
    return names.new_path(next(each for each in numbered(name, word) if not batch.is_taken(each)))


def _within(texts: Iterable[str], room: int, document: Document) -> Iterator[str]:
    for text in texts:
        room -= len(edits.in_style_of(document, f"{text}\n").encode())
        if room < 0:
            return
        yield text


def parts(batch: Batch, name: str) -> list[str]:
    """The file of this name, and those that continue it."""
    further = numbered(name, "part")
    paths = [batch.path_for(next(further))]
    while batch.is_taken(part := next(further)):
        paths.append(batch.path_for(part))
    return paths


def _held_by(batch: Batch, draft: Draft, paths: Iterable[str]) -> Counter[Occurrence]:
    return sum((occurrences(versions(batch.view, draft, path)) for path in paths), Counter())


def _overlap(before: list[int], after: list[int]) -> int:
    """How many of the last in `before` are the first in `after`."""
    sizes = range(min(len(before), len(after)), 0, -1)
    return next((size for size in sizes if before[-size] == after[0] and before[-size:] == after[:size]), 0)


def _opening(title: str, description: str, source: str = "") -> str:
    values = {"description": one_line(description, MAX_DESCRIPTION_CHARACTERS), "source": source}
    lines = "".join(header.field_line(key, value) for key, value in values.items() if value)
    return f"---\n{lines}---\n# {title}\n" if lines else f"# {title}\n"
