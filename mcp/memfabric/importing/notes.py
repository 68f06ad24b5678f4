"""Importing whole markdown files, and keeping the links between them.

A note is known by its source and its path there. One that came before is merged three ways, against what it was then.
"""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from memfabric.errors import Conflict, MemFabricError
from memfabric.importing import origins
from memfabric.importing.batch import DELETED, Batch, Past, Step
from memfabric.importing.origins import ImportRecord, fingerprint, fingerprints
from memfabric.importing.sources import Note, Notebook
from memfabric.markdown import edits, header, identity, links, merge, names
from memfabric.markdown.document import Document
from memfabric.markdown.links import Link
from memfabric.markdown.passages import excerpt
from memfabric.markdown.resolving import By, Candidate, keys_for, keys_of, resolve
from memfabric.markdown.shown_ids import without_ids
from memfabric.store.draft import Draft
from memfabric.topics import projects
from memfabric.view.project import Project
from memfabric.view.view import View


@dataclass(eq=False)
class _Incoming:
    note: Note
    place: str  # Where it goes if it is new and that is free, without the ending.
    path: str = ""  # Where it is in the memory, or will be.
    base: str | None = None  # What it was when it last came.
    namesakes: Sequence[ImportRecord] = ()  # The records of its path in other sources.


def add_notebook(batch: Batch, notebook: Notebook, source: str, *, keeps_folders: bool = False) -> None:
    """Import notes. They are flattened unless the owner has chosen a folder, now or when they first came."""
    to, source = batch.to, notebook.source or source
    earlier = _last_records(batch, source)
    # The first release recorded no paths, so its notes are known by their names.
    records = [earlier.pop(note.origin, None) or earlier.pop(names.fold(note.path), None) for note in notebook.notes]
    folder = to.folder
    if batch.view.access.is_owner:
        folder = next((each.folder for each in reversed(records) if each and each.folder), folder)
        keeps_folders = keeps_folders or to.is_chosen or folder != to.folder
        batch.tally.flattened |= not keeps_folders and any("/" in note.nested for note in notebook.notes)
    else:
        keeps_folders = False
    notes = []
    for note, record in zip(notebook.notes, records, strict=True):
        place = names.join(folder, _place(note, keeps_folders))
        notes.append(_Incoming(note, place, record.paths[-1], record.brought) if record else _Incoming(note, place))

    # The notes that have left the source stay in the memory, and may still be linked to.
    others = {key: record.paths[-1] for key, record in earlier.items()}
    others |= {key: to.path(to.name(name)) for key, name in notebook.documents.items()}
    relinker_for = partial(_Relinker, notebook.notes, others, to.listed, keeps_folders)
    _find_copies(batch, notes, source, earlier.values(), relinker_for)
    notes = _with_paths(batch, notes)
    relinker = relinker_for({each.note.origin: each.path for each in notes})
    for each in notes:
        record = ImportRecord(each.note.origin, each.path, folder, source, brought=relinker.text_of(each.note))
        batch.add(Step(each.note.origin, each.note.size, partial(_write, batch, each, record)))
    if notebook.project and not batch.dry_run:
        batch.flush()
        project = Project((notebook.project,), folder=batch.view.spaces.home)
        created = filter(project.is_named_in, batch.tally.created)
        projects.record_topics(batch.view, notebook.project, created, batch=batch.id)


# Where each note is


def _last_records(batch: Batch, source: str) -> dict[str, ImportRecord]:
    """Return the last record of each note that has come from a source into the destination, by its path there."""
    every = [each for each in origins.of_source(batch.view, source) if each.stands and each.paths]
    last = {each.key: each for each in every if batch.to.covers(each.folder)}
    if elsewhere := {each.key for each in every} - last.keys():
        batch.tally.notices.append(
            f"Some of these notes ({len(elsewhere)}) came in before, outside {batch.to.folder}. Undo that import so as "
            "not to have them twice."
        )
    return last


def _place(note: Note, keeps_folders: bool) -> str:
    """Return where a note should be within the destination, without its ending."""
    if keeps_folders:
        return "/".join(names.parts(note.nested.removesuffix(".md"))) or "note"
    archive = names.ARCHIVE if names.is_archived(note.path) else ""
    return archive + (names.stem(names.fold(note.path)) or "note")


def _files_named(batch: Batch, note: _Incoming) -> Iterator[str]:
    """Yield the file of a note's name, and those that an import numbered because that name was taken."""
    with suppress(MemFabricError):
        yield from batch.to.numbered_files(names.fold(f"{note.place}.md"))


def _find_copies(
    batch: Batch,
    notes: Sequence[_Incoming],
    source: str,
    departed: Iterable[ImportRecord],
    relinker_for: Callable[[Mapping[str, str]], "_Relinker"],
) -> None:
    """Give each note without a record the file that has had exactly its text, so that it does not come twice.

    That file may have come from another path in this source, from the same source under another name, or by a sync.
    """
    unplaced = [each for each in notes if not each.path] if batch.to.listed else []
    for each in unplaced:
        each.namesakes = _namesakes(batch, each.note, source)
    moved = {record.brought: record.paths[-1] for record in departed}
    taken = {each.path for each in notes}

    def copies(note: _Incoming, text: str) -> Iterator[str]:
        if text in moved:
            yield moved[text]
        yield from (record.paths[-1] for record in note.namesakes if record.brought == text)
        yield from (path for path in _files_named(batch, note) if _has_had(batch.view, path, text))

    while unplaced:
        likely = {each.note.origin: each.path or _likely_path(batch, each) for each in notes}
        relinker = relinker_for(likely)
        for each in unplaced:
            text = relinker.text_of(each.note)
            if path := next((path for path in copies(each, text) if path not in taken), None):
                each.path, each.base = path, text
                taken.add(path)
        # A note that is found under another name changes the links to it, so the others are compared again.
        if all(each.path in ("", likely[each.note.origin]) for each in unplaced):
            return
        unplaced = [each for each in unplaced if not each.path]


def _namesakes(batch: Batch, note: Note, source: str) -> list[ImportRecord]:
    records = (each for key in (note.origin, names.fold(note.path)) for each in origins.with_key(batch.view, key))
    others = (each for each in records if each.source not in ("", source) and each.paths)
    return [each for each in others if each.stands and batch.to.covers(each.folder)]


def _likely_path(batch: Batch, note: _Incoming) -> str:
    """Return where a note without a record went if it has come before. Links to it were rewritten to that path."""
    if note.namesakes:
        return note.namesakes[-1].path
    return next(_files_named(batch, note), f"{note.place}.md")


def _has_had(view: View, path: str, text: str) -> bool:
    with suppress(MemFabricError):
        if (file := view.files.read(path)) and _cleaned(file.text) == text:
            return True
        return view.history.lineage(path, lambda past: any(_cleaned(edit.before or "") == text for _, edit in past))
    return False


def _with_paths(batch: Batch, notes: Sequence[_Incoming]) -> list[_Incoming]:
    """Give every note a path, as links need them all. One whose name is free gets it before another is numbered."""
    for each in notes:
        if each.path:
            batch.to.take(each.path)
    for each in sorted((each for each in notes if not each.path), key=lambda each: any(_files_named(batch, each))):
        with batch.skipping(each.note.origin):
            each.path = batch.to.free_path(each.place)
            batch.to.take(each.path)
    return [each for each in notes if each.path]


# Writing one note


def _write(batch: Batch, note: _Incoming, record: ImportRecord, draft: Draft) -> None:
    file, text, is_new = draft.get(note.path), record.brought, note.base is None
    # The records are read again under the lock, as a purge may have come between.
    records = origins.with_key(batch.view, record.key)
    own = [each for each in records if each.source == record.source]
    if not any(each.stands for each in own):  # A purged note stays out under any name of its source.
        own = [each for each in records if each.source == record.source or each.is_purged]
    past = Past(batch, draft, own, [note.path])
    obstacle = past.obstacle(next(_files_named(batch, note), note.path) if is_new else note.path)
    if not (obstacle or is_new or file) and origins.is_deleted(batch.view, note.path):
        obstacle = DELETED

    if file and _cleaned(file.text) == text:
        batch.tally.known += len(file.document.entries)
    elif obstacle and not batch.force:
        raise Conflict(obstacle)
    elif note.base is not None and not obstacle:
        _update(batch, draft, note.path, note.base, text)
    elif file:  # It has no base, so what the file lacks is added and nothing is removed.
        document, held = Document(text), fingerprints(file.text)
        lacking = [entry for entry in document.entries if fingerprint(entry) not in held]
        _update(batch, draft, note.path, edits.remove(document, lacking), text)
    else:
        _create(batch, draft, note, text)
    if not past.standing or past.standing[-1].brought != text or (obstacle and batch.force):
        batch.record(record)


def _create(batch: Batch, draft: Draft, note: _Incoming, text: str) -> None:
    batch.put(draft, note.path, text, modified=note.note.modified)
    batch.tally.added += len(Document(text).entries)
    record_chat(batch, note.path, text)
    name = batch.shown(note.path)
    if note.base is None and names.stem(name) != names.flatten(f"{names.stem(note.place)}.md"):
        notice = f"{note.note.origin} is named {name}, as its own name is not available."
        if note.namesakes and batch.view.access.is_owner:
            option = f"--source {shlex.quote(note.namesakes[-1].source)}"
            notice += f" If it is a new version of the note that came before, undo this import and add {option}."
        batch.tally.notices.append(notice)
    if Document(note.note.read()).header.pinned:
        batch.tally.notices.append(f"{name} was pinned in the source, and is not pinned here.")


def record_chat(batch: Batch, path: str, text: str) -> None:
    """Let a later import of a chat's own export know a file that came as a note or in a backup."""
    if chat := origins.source_in(text):
        batch.record(ImportRecord(chat, path, brought=" ".join(fingerprints(text).elements())))


def _update(batch: Batch, draft: Draft, path: str, base: str, theirs: str) -> None:
    """Merge the source's changes into a file. One that was split here comes back only with what the source added."""
    ours = file.text if (file := draft.get(path)) else None
    text = merged(batch, path, base, ours, theirs)
    added = (fingerprints(text or "") - fingerprints(ours or "")).total()
    if text is not None and text != ours:
        batch.put(draft, path, text)
        if file:
            batch.tally.updated.append(path)
    batch.tally.added += added
    batch.tally.known += max(0, len(Document(theirs).entries) - added)


def merged(batch: Batch, path: str, base: str, ours: str | None, theirs: str) -> str | None:
    """Merge three ways. Where both changed one thing, the memory's wording stands and the source's is reported."""

    def keep(conflict: merge.Conflict) -> merge.Keep:
        # A rename in the memory rewrites links, which is no edit of the owner's.
        old, mine, other = map(identity.statement, (conflict.base, conflict.ours, conflict.theirs))
        if old == mine != other:
            return "theirs"
        if other not in (old, mine):
            now = f"has “{excerpt(conflict.theirs, 300)}”" if other else "lacks that passage"
            batch.tally.notices.append(f"{batch.shown(path)} keeps what was edited here. The source now {now}.")
        return "ours"

    return merge.merge_files({path: base}, {path: ours}, {path: theirs}, keep=keep).texts.get(path)


def _cleaned(text: str) -> str:
    """Take out what an import cannot supply: a pin, and entries' ids."""
    return edits.set_header(Document(without_ids(text)), pinned=False)


# Links


class _LinkTargets:
    """Some notes, by the keys that links look under."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_key: dict[str, list[Candidate]] = defaultdict(list)
        for path in paths:
            self.add(keys_of(path, Document("")))

    def add(self, candidates: Iterable[Candidate]) -> None:
        for each in candidates:
            self._by_key[each.key].append(each)

    def resolve(self, source: str, target: str) -> Candidate | None:
        return resolve(source, target, [each for key in keys_for(target) for each in self._by_key.get(key, ())])


class _Relinker:
    """Rewrites a link only if it leads to a file of the source and would no longer lead there."""

    def __init__(
        self,
        notes: Iterable[Note],
        others: Mapping[str, str],
        existing: Iterable[str],
        keeps_folders: bool,
        paths: Mapping[str, str],
    ) -> None:
        """`paths` maps each note of the source to its path in the memory, and `others` does so for its other files."""
        self._keeps_folders, self._paths = keeps_folders, {**others, **paths}
        self._before, self._after = _LinkTargets(self._paths), _LinkTargets({*existing, *self._paths.values()})
        for note in (each for each in notes if each.origin in paths):
            document = Document(note.read())
            self._before.add([*keys_of(note.origin, document), *_other_keys(note.origin, document)])
            # Where notes are flattened, a link to a name in a YAML header becomes a link to the file.
            if keeps_folders or not header.fields(document.text):
                self._after.add(keys_of(paths[note.origin], document))

    def text_of(self, note: Note) -> str:
        """Return a note as it is to be stored."""
        return _cleaned(links.rewrite(Document(note.read()), partial(self._rewritten, note.origin)))

    def _rewritten(self, origin: str, link: Link) -> str | None:
        if not (meant := self._meant(origin, link)):
            return None
        own, path = self._paths[origin], self._paths[meant.path]
        found = self._after.resolve(own, link.file)
        still_leads_there = found and found.path == path and link.is_to_note
        if still_leads_there and (link.kind == "wiki" or self._keeps_folders):
            return None
        if link.kind == "wiki" or _fits_a_wikilink(link):
            return link.as_wikilink(names.fold(path))
        relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{own}"))
        return link.pointing_to_file(relative)

    def _meant(self, origin: str, link: Link) -> Candidate | None:
        """Return the note of the source that a link leads to, if that is certain."""
        target = link.file.removeprefix("memory://")
        leaves = posixpath.normpath(posixpath.join(posixpath.dirname(origin), target)).startswith("../")
        meant = self._before.resolve(origin, target) if target and not leaves else None
        if not meant or meant.by == By.NAME:
            return meant
        # Only a wikilink goes by an alias or a title. Dendron writes `[[label|file]]`, whose label may be a title.
        named_last = link.kind == "wiki" and "|" in link.match[0] and self._before.resolve(origin, link.shown)
        return meant if link.kind == "wiki" and not (named_last and named_last.by == By.NAME) else None


def _fits_a_wikilink(link: Link) -> bool:
    """Tell whether a wikilink can say all that a link does. It has no definitions, titles or nested brackets."""
    label = link.match["label"] if link.kind == "inline" else None
    return label is not None and "[" not in label and not link.match["title"]


def _other_keys(path: str, document: Document) -> list[Candidate]:
    """Return what else basic-memory and Claude Code call a note in links."""
    fields = header.fields(document.text)
    values = [fields[key].partition(":")[2] for key in ("title", "name", "permalink") if key in fields]
    return [Candidate(path, names.flatten(value), By.ALIAS) for value in values if re.search(r"\w", value)]
