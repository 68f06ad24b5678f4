"""Tidy steps for what is wrong: conflicts, broken links, and imported facts that may be out of date."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown import edits, links, names
from memfabric.markdown.document import Document
from memfabric.markdown.identity import wording
from memfabric.markdown.links import Link
from memfabric.markdown.passages import excerpt
from memfabric.markdown.similar_names import same_words
from memfabric.search.results import FileInfo
from memfabric.topics import linking
from memfabric.topics.advice.filing import merging, renaming
from memfabric.topics.advice.scope import Scope
from memfabric.topics.advice.similar_entries import similar_entries
from memfabric.topics.reorganize.copies import original_of
from memfabric.topics.results.reorganizing import TidyStep
from memfabric.view.view import View

_MOST_IMPORTED = 300  # Entries. Each takes a search.
_LONGEST_QUOTE = 160
_LONGEST_RETYPED = 1000
_FILE_ENDING = re.compile(r"\.(?!md$)[a-z]\w{0,9}$", re.I)


def conflict_copies(scope: Scope) -> Iterator[TidyStep]:
    view = scope.view
    for copy in (file for file in scope.untidy.sync_copies() if scope.covers(file.path)):
        name = view.spaces.shown(names.original_of_sync_copy(copy.path))
        reason = f"{copy.name} is a sync conflict copy of {name}"
        with suppress(MemFabricError):
            if not (original := original_of(view, copy.path)):
                yield renaming("conflict-copy", (copy.name, name), reason, name)
            elif original.heir:
                heir = view.files.name_of(original.heir)
                yield merging("conflict-copy", (heir, copy.name), reason, heir)
            else:
                yield merging(
                    "conflict-copy",
                    (copy.name,),
                    reason + (", which was deleted: keep only what is new in the copy"),
                    name,
                )


def conflicts(scope: Scope) -> Iterator[TidyStep]:
    """In any folder, since it was we who marked them."""
    view = scope.view
    for file in view.files.read_these(
        each.path for each in scope.untidy.with_conflicts() if view.access.may(each.path)
    ):
        name = view.files.name_of(file.path)
        for entry in islice((each for each in file.document.entries if each.conflict), 1):
            one, rival = excerpt(entry.content, _LONGEST_QUOTE), edits.rival(file.document, entry)
            if rival:
                reason = (
                    f"{name} has two wordings in conflict, “{one}” and “{excerpt(rival.content, _LONGEST_QUOTE)}”: the "
                    "user must say which holds"
                )
            else:
                reason = (
                    f"{name} has “{one}” in conflict, as one copy changed it and another may have dropped it: the user "
                    "must say whether it holds"
                )
            blanks = {
                "old_text": ("<the wording to settle>"),
                "content": ("<empty to forget it, or the same again to keep it>"),
            }
            yield TidyStep("conflict", (name,), reason, "update_memory", {"filename": name, **blanks}, True)


def undated_imports(view: View, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    with suppress(MemFabricError):
        names_by_path, today = {file.path: file.name for file in topics}, view.today()
        files = filter(None, (view.files.read(path) for path in view.history.imported_paths() if path in names_by_path))
        entries = ((names_by_path[file.path], entry) for file in files for entry in file.document.entries)
        undated = ((name, entry) for name, entry in entries if not entry.date and entry.holds(today))
        for name, old in islice(undated, _MOST_IMPORTED):
            dated = (each for each in similar_entries(view, name, old.content, None) if each.entry.date)
            if (new := next(dated, None)) and wording(new.entry) != wording(old):
                then, now = (excerpt(entry.content, _LONGEST_QUOTE) for entry in (old, new.entry))
                reason = (
                    f"{name} has “{then}”, imported without a date, and {new.name} has “{now}” of {new.entry.date}: if "
                    "the first no longer holds, mark it superseded, and otherwise move it to the topic it belongs in"
                )
                is_short = len(new.entry.content) <= _LONGEST_RETYPED
                arguments = {
                    "filename": new.name,
                    "content": new.entry.content if is_short else ("<all of the dated entry>"),
                    "entry_date": str(new.entry.date),
                    "replaces": ("<the undated entry, if it no longer holds>"),
                }
                yield TidyStep("reconcile", (name, new.name), reason, "remember", arguments, True)


def broken_links(view: View, topics: Sequence[FileInfo]) -> Iterator[TidyStep]:
    """Not embeds or attachments, whose files may only be missing on this machine."""
    paths = {file.path for file in topics}
    for path, name, target in linking.broken_links(view, view.links()) if paths else ():
        if path in paths and not _FILE_ENDING.search(target):
            for file in view.files.read_these([path]):
                found = (link for link in links.find(file.document) if link.kind == "wiki" and not link.is_embed)
                in_body = (link for link in found if link.match.start() >= file.document.header.end)
                for link in islice((link for link in in_body if link.file.strip() == target), 1):
                    yield _mending_link(view, name, file.document, link)


def _mending_link(view: View, name: str, document: Document, link: Link) -> TidyStep:
    target = names.fold(link.file) or link.file
    in_own_folder = target if "/" in target else names.join(names.folder_of(name), target)
    close = view.files.close_names(view.spaces.shown(in_own_folder))
    meant = [each for each in close if each != name and same_words(names.stem(target), names.stem(each))]
    reason: str = f"{name} links to {target}, which does not exist"
    is_unsure = len(meant) != 1 and view.files.hides_anything
    if len(meant) == 1:
        mended = link.pointing_to_file(view.files.path_for(meant[0]).removeprefix("./"))
        reason += f" (probably {meant[0]} is meant)"
    elif is_unsure:
        mended, reason = (
            link.as_text,
            reason + (", unless among the ignored files: if the user has no such note, turn the link into plain text"),
        )
    else:
        mended, reason = link.as_text, reason + (": turn the link into plain text")
    before, after = _unique_margins(document.text, *link.match.span())
    old_text = ("<the link, as the file has it>") if is_unsure else before + link.match[0] + after
    arguments = {"filename": name, "old_text": old_text, "content": mended if is_unsure else before + mended + after}
    return TidyStep("broken-link", (name, target), reason, "update_memory", arguments, is_unsure)


def _unique_margins(text: str, start: int, end: int) -> tuple[str, str]:
    """As little of the text on both sides of a span as makes it a unique quote."""
    for margin in 0, 20, 100, 500:
        before, after = text[max(0, start - margin) : start].lstrip("\n"), text[end:][:margin].rstrip("\r")
        if len(edits.find_exactly(text, before + text[start:end] + after)) == 1:
            break
    return before, after
