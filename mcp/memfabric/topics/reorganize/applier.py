"""`reorganize`: applying a list of operations in order as one change, and what each kind of operation does."""

import hashlib
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, Stale, TooLarge
from memfabric.markdown import conflicts, edits, identity, names, shown_ids
from memfabric.markdown.document import Document
from memfabric.markdown.identity import version_of
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_OPERATIONS
from memfabric.text import for_model
from memfabric.topics import undo
from memfabric.topics.linking import carried, keeping_links, linking_to
from memfabric.topics.opening.standing import cut_pins
from memfabric.topics.reorganize import join
from memfabric.topics.reorganize.entry_operations import EntryOperations
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.reorganize.outcome import Outcome, Preview, Reorganized
from memfabric.topics.writing import guards
from memfabric.topics.writing.edit import occurrences
from memfabric.topics.writing.losses import Losses, losses
from memfabric.topics.writing.remember import check_folder_is_clear
from memfabric.view.view import View

_MOST_ENTRIES = 1000


def reorganize(view: View, operations: Sequence[Operation], *, action: str | None = None) -> Reorganized:
    """Carry out operations. History records the change under `action`, or else under what the operations are."""
    _check(view, operations)
    request = hashlib.sha256(ascii(list(operations)).encode()).hexdigest()
    types = {operation.type for operation in operations}
    action = action or (types.pop() if types in ({"undo"}, {"forget"}) else "reorganize")
    view.refresh(force=True)  # Links and ids are found through the index.
    with view.change(action, request=request) as draft:
        earlier = view.history.changes(request=request, limit=1)
        done = next((change.number for change in earlier if not change.undone_by), None)
        already = f"These same operations were already carried out, as change {done}."
        # A second move might find another entry for its quote, so being able to apply is not enough.
        if done and _is_as_left_by(view, draft, done):
            raise Conflict(already)
        try:
            outcomes = Applier(view, draft).apply_all(operations)
        except (Conflict, NotFound, Invalid) as error:
            raise type(error)(f"{already} {error}" if done else str(error)) from None
    filled = {name for each in outcomes if each.type in ("move", "split", "merge") for name in each.targets}
    bare = (view.files.name_of(file.path) for file in draft.written if not file.document.header.description)
    undescribed = tuple(name for name in bare if name in filled and not names.is_archived(name))
    forgotten = [placed.entry.content for each in outcomes if each.type == "forget" for placed in each.changed]
    still_in = occurrences(view, forgotten) if forgotten else ()
    return Reorganized(draft.number, outcomes, undescribed, cut_pins(view, draft.written), still_in)


def preview(view: View, operations: Sequence[Operation]) -> Preview:
    """Return what `reorganize` would do, or raise its refusal."""
    _check(view, operations)
    view.files.recover()
    view.refresh(force=True)
    draft = Draft(view.files)
    outcomes = Applier(view, draft).apply_all(operations)
    edits = tuple(draft.edits())
    for edit in edits:
        view.access.check(edit)
    existing = (edit for edit in edits if edit.before is not None and not names.is_rules(edit.path))
    return Preview(outcomes, edits, {view.files.name_of(edit.path): version_of(edit.before or "") for edit in existing})


def _check(view: View, operations: Sequence[Operation]) -> None:
    view.require_write_access()
    if not operations:
        raise Invalid("operations is empty. Give at least one.")
    if len(operations) > MAX_OPERATIONS:
        raise TooLarge(f"A call may have {MAX_OPERATIONS} operations at most. Send them in several.")
    if sum(len(operation.entries or ()) for operation in operations) > _MOST_ENTRIES:
        raise TooLarge(f"A call may name {_MOST_ENTRIES:,} entries at most. Send them in several.")


def _is_as_left_by(view: View, draft: Draft, number: int) -> bool:
    """Tell whether every file of a change still has the text that the change gave it."""
    left = {edit.path: edit.after for edit in view.history.edits(number)}
    return all(text == (file.text if (file := draft.get(path)) else None) for path, text in left.items())


@dataclass(frozen=True)
class Applier:
    """Puts operations into a draft. Those on whole files are here, and those on entries in `EntryOperations`."""

    view: View
    draft: Draft

    def apply_all(self, operations: Sequence[Operation]) -> tuple[Outcome, ...]:
        outcomes = []
        for position, operation in enumerate(operations, 1):
            try:
                outcomes.append(self.apply(operation))
            except MemFabricError as error:
                if len(operations) == 1:
                    raise
                raise type(error)(f"Operation {position} of {len(operations)}: {error}") from None
        return tuple(outcomes)

    def apply(self, operation: Operation) -> Outcome:
        operation.check()
        self._check_versions(operation.versions or {})
        for name in operation.target_filename, operation.new_filename, *(operation.new_files or ()):
            if name and not self.draft.get(self._path_for(name)):
                check_folder_is_clear(self.view, name)
        if operation.entries:
            source = self._open(operation.source_file) if operation.source_file else None
            target = self._path_for(operation.target_filename) if operation.target_filename else ""
            return EntryOperations(self.view, self.draft, operation, source, target).apply()
        steps = {
            "merge": self._merge,
            "split": self._split,
            "synthesize": self._synthesize,
            "rename": self._rename,
            "describe": self._describe,
            "delete": self._delete,
            "undo": self._undo,
        }
        return steps[operation.type](operation)

    def _merge(self, operation: Operation) -> Outcome:
        sources = self._sources(operation)
        target = self._target(operation.target_filename, sources)
        parts = sources if operation.content else self._with_copies_merged(sources, target)
        if len(sources) < 2 and parts == sources:
            raise Invalid("A merge needs two or more source_files. To change one file's name, use rename.")
        parts = [StoredFile(file.path, self._carried(file.text, file.path, target)) for file in parts]
        if operation.content:
            written = self._from_model({target: operation.content}, sources)
            text = join.with_headers_of(parts, written[target])
        else:
            text = parts[0].text if len(parts) == 1 else join.merged_text(parts, target)
        entries = Document(text).entries
        gone = [file for file in sources if file.path != target]
        with keeping_links(self.view, self.draft, gone, target) as relinked:
            for file in gone:
                self.draft.delete(file.path, into=target)
            if entries or len(sources) > 1:  # The copy of a deleted file may have nothing new.
                self.draft.write(target, text)
        kept = 0 if operation.content else len(entries)
        originals = [file for file in sources if file.path in {part.path for part in parts}]
        copied = {identity.key(entry) for file in sources if file not in originals for entry in file.document.entries}
        return Outcome(
            "merge",
            self._names(sources),
            (self.view.files.name_of(target),),
            entries=kept,
            repeats=sum(len(file.document.entries) for file in parts) - kept if kept else 0,
            ambiguous_subjects=join.ambiguous_subjects(parts, cache(self.view.catalog.is_subject)) if kept else (),
            lost=losses((self._carried(file.text, file.path, target) for file in originals), [text]),
            relinked=self._names(relinked.changed),
            broken_links_in=self._names(relinked.broken_in),
            outdated=len(copied - {identity.key(entry) for file in parts for entry in file.document.entries}),
            conflicts=len(conflicts.find(Document(text))),
        )

    def _with_copies_merged(self, sources: Sequence[StoredFile], target: str) -> list[StoredFile]:
        """Return the sources, with each conflict copy merged into its original if that is among them or was deleted."""
        files = {file.path: file for file in sources}
        for copy in sources:
            original = join.original_of(self.view, copy.path)
            if original and (original.heir in files or not original.heir) and copy.path != target:
                path = original.heir or target
                text = self._carried(files.pop(copy.path).text, copy.path, path)
                current = files[path].text if path in files else ""
                merged = join.merged_with_copy(self.view, original.path, current, copy.path, text)
                files[path] = StoredFile(path, merged)
        return list(files.values())

    def _split(self, operation: Operation) -> Outcome:
        source = self._open(operation.source_file)
        parts: dict[str, str] = {}
        for name, content in (operation.new_files or {}).items():
            path = self._target(name, [source])
            if path in parts:
                raise Invalid(f"Two of new_files have the name {names.fold(name)}. Give each its own.")
            parts[path] = content
        parts = self._from_model(parts, [source])
        if list(parts) == [source.path]:
            raise Invalid("A split needs a new file." + for_model(" To rewrite a file, use update_memory."))
        linking = linking_to(self.view, self.draft, [source])
        self.draft.delete(source.path)
        results = [self.draft.write(path, text) for path, text in parts.items()]
        return Outcome(
            "split",
            self._names([source]),
            self._names(results),
            lost=losses([source.text], parts.values()),
            broken_links_in=() if source.path in parts else self._names(linking),
        )

    def _synthesize(self, operation: Operation) -> Outcome:
        sources = self._sources(operation)
        target = self._target(operation.target_filename, sources)
        replaced = [file for file in sources if file.path == target]
        text = self._from_model({target: operation.content or ""}, replaced)[target]
        if replaced and target not in map(self.draft.path_for, operation.versions or ()):
            to_add = "Choose a new target_filename, or pass versions if you do mean to overwrite this source."
            guards.check_not_gutted(self.view.files.name_of(replaced[0].path), replaced[0], text, to_add=to_add)
        result = self.draft.write(target, text)
        lost = losses((file.text for file in replaced), [text])
        return Outcome("synthesize", self._names(sources), self._names([result]), lost=lost)

    def _rename(self, operation: Operation) -> Outcome:
        source = self._open(operation.old_filename)
        spelling = operation.new_filename or ""
        if (path := self._path_for(spelling)) == source.path:
            if (text := _retitled(source, path, spelling)) == source.text:
                raise Invalid(f"{self.view.files.name_of(source.path)} has that name already. Give a different one.")
            return Outcome("rename", self._names([source]), self._names([self.draft.write(path, text)]))
        if self.draft.get(path):
            raise Conflict(f"{self.view.files.name_of(path)} already exists. Choose another name, or merge the two.")
        if not self.draft.original(path):
            if names.stem(names.fold(path)) == names.stem(names.fold(source.path)):
                # Into another folder, `Blade Runner.md` keeps its spelling, by which editors find it.
                path = names.note_path(posixpath.join(posixpath.dirname(path), posixpath.basename(source.path)))
            elif names.typed_words(source.path, source.path):  # A note that was named in words stays so.
                path = names.spelled_as_typed(path, spelling)
        text = self._carried(_retitled(source, path, spelling), source.path, path)
        with keeping_links(self.view, self.draft, [source], path) as relinked:
            result = self.draft.write(path, text)
            self.draft.delete(source.path, into=path)
        return Outcome(
            "rename",
            self._names([source]),
            self._names([result]),
            relinked=self._names(relinked.changed),
            broken_links_in=self._names(relinked.broken_in),
        )

    def _describe(self, operation: Operation) -> Outcome:
        file = self._open(operation.filename)
        guards.check_no_key(operation.content)
        description = guards.as_description(operation.content)
        self.draft.write(file.path, edits.set_header(file.document, description=description))
        return Outcome("describe", self._names([file]))

    def _delete(self, operation: Operation) -> Outcome:
        file = self._open(operation.filename)
        linking = linking_to(self.view, self.draft, [file])
        self.draft.delete(file.path)
        lost = Losses(entries=len(file.document.entries))
        return Outcome("delete", self._names([file]), lost=lost, broken_links_in=self._names(linking))

    def _undo(self, operation: Operation) -> Outcome:
        result = undo.take_back(self.view, self.draft, operation.change or 0)
        touched = self.view.history.change(result.undone).files
        removed = tuple(touch.name for touch in touched if not self.draft.get(touch.path))
        return Outcome("undo", result.files, result.kept_in, undone=result.undone, removed=removed)

    def _open(self, name: str | None) -> StoredFile:
        with suppress(Invalid):
            if file := self.draft.get(self._path_for(name)):
                return file
        return self.view.files.open(name or "", self.draft)

    def _path_for(self, name: str | None) -> str:
        """Find a name's path. An earlier operation may have put a file of this name under another spelling."""
        path = self.draft.path_for(name or "")
        if self.draft.get(path):
            return path
        new = (file.path for file in self.draft.written if not self.draft.original(file.path))
        return next((each for each in new if names.fold(each) == names.fold(path)), path)

    def _carried(self, text: str, source: str, destination: str) -> str:
        return carried(self.view, self.draft, text, source, destination)

    def _sources(self, operation: Operation) -> list[StoredFile]:
        return list(dict.fromkeys(self._open(name) for name in operation.source_files or ()))

    def _names(self, files: Sequence[StoredFile]) -> tuple[str, ...]:
        return tuple(self.view.files.name_of(file.path) for file in files)

    def _target(self, name: str | None, sources: Sequence[StoredFile]) -> str:
        """Return the path that an operation writes to, which must be free or be one of its sources."""
        path = self._path_for(name)
        if (existing := self.draft.get(path)) and existing not in sources:
            raise Conflict(
                f"{self.view.files.name_of(existing.path)} exists and is not a source of this operation, so it is not "
                "overwritten. Choose another name, make it a source of a merge, or add to it with move."
            )
        return path

    def _from_model(self, contents: Mapping[str, str], replaced: Sequence[StoredFile]) -> dict[str, str]:
        """Make the text for each path from the content that a model wrote to stand in for the replaced files."""
        self.view.refuse_unattended(f"retype {', '.join(map(self.view.files.name_of, contents))}")
        for file in replaced:
            guards.check_seen_whole(self.view.files.name_of(file.path), file)
        texts = []
        for path, content in contents.items():
            guards.check_content(content)
            guards.check_no_key(content, stored="\n".join(file.text for file in replaced))
            old = (self.draft.get(path) or StoredFile(path, "")).document
            texts.append(edits.with_header_of(old, guards.as_file_text(old, content)))
        texts = shown_ids.keep_ids([file.document for file in replaced], texts, give_new=True)
        return dict(zip(contents, texts, strict=True))

    def _check_versions(self, versions: Mapping[str, str]) -> None:
        for name, version in versions.items():
            # As it was read, before any operation of this call.
            file = self.draft.original(self.draft.path_for(name))
            if not file:
                raise Stale(f"{name} no longer exists. List the memory to see what became of it.")
            guards.check_version(self.view.files.name_of(file.path), file, version)


def _retitled(file: StoredFile, path: str, spelling: str) -> str:
    """Return a file's text for its new path. A title that only spells out the old name follows the new one."""
    title, old_name = file.document.title, names.stem(names.fold(file.path))
    if not title or names.kebab(title.text) != old_name:
        return file.text
    if names.stem(names.fold(path)) == old_name and not (path == file.path and names.typed_words(path, spelling)):
        return file.text
    line = file.text[title.start : title.end].replace(title.text, names.title(path, spelling), 1)
    return file.text[: title.start] + line + file.text[title.end :]
