"""The tidy plan: conflict copies, conflicts, broken links and large files.

These are the things that the server can know to be wrong. Whether entries are outdated, or two topics are one, is for
the model to judge in a review.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from memfabric.errors import MemFabricError
from memfabric.markdown import conflicts, links, names
from memfabric.markdown.links import Link
from memfabric.markdown.passages import excerpt
from memfabric.search.catalog import tidying
from memfabric.search.results import FileInfo
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.store.limits import COMFORTABLE_BYTES
from memfabric.text import for_model
from memfabric.topics.phrasing import counted
from memfabric.topics.review import due
from memfabric.topics.review.due import AI_WRITES, OWNERS_CLIENT
from memfabric.view.view import View

_MOST_OF_A_KIND = 3
_MOST_LOOKED_AT = 30
_MOST_FOR_A_NOTICE = 5
_LONGEST_QUOTE = 160
_FILE_ENDING = re.compile(r"\.(?!md$)[a-z]\w{0,9}$", re.I)


@dataclass(frozen=True)
class TidyStep:
    kind: Literal["conflict-copy", "conflict", "broken-link", "split"]
    files: tuple[str, ...]
    reason: str
    tool: str  # The call that mends it.
    arguments: Mapping[str, Any]
    needs_judgement: bool = False  # An argument is a <placeholder>, and the call is refused until that is filled in.


def plan(view: View) -> list[TidyStep]:
    """Return the most useful steps first."""
    scope = _Scope(view)
    kinds = _conflict_copies(scope), _conflicts(view), _broken_links(scope), _large_topics(scope)
    return [step for steps in kinds for step in islice(steps, _MOST_OF_A_KIND)]


def notice(view: View) -> str:
    """Tell a model that a review or tidying is due, or return an empty text."""
    sentences = []
    if reason := due.why_due(view):
        sentences.append(f"A review is due ({reason}): after helping with what was asked, call start(review=true).")
    if reason := why_due(view):
        sentences.append(f"Tidying is due ({reason}): at a quiet moment, get_status has the plan.")
    return " ".join(sentences)


def digest_offer(count: int) -> list[str]:
    """Return a line for the status, the listing or onboarding, if any chat is unread."""
    offer = for_model(" Offer to save what lasts in them: start(digest=true).")
    return [f"Not digested yet: {counted(count, 'archived chat')}.{offer}"] if count else []


def why_due(view: View) -> str:
    """Say why tidying is due, or return an empty text. Every listing asks, so only what is quick to find counts."""
    reasons = []
    with suppress(MemFabricError):  # A listing does not depend on history.
        scope = _Scope(view)
        if scope.covered(tidying.sync_copies(view.catalog, _MOST_FOR_A_NOTICE)):
            reasons.append("a sync left a conflict copy")
        if files_in_conflict(view, limit=1):
            reasons.append("there are conflicts")
        large = scope.large(_MOST_FOR_A_NOTICE)
        if len(large) >= 3 or any(file.size > 2 * COMFORTABLE_BYTES for file in large):
            reasons.append("files have grown large")
    return ", ".join(reasons)


def files_in_conflict(view: View, limit: int | None = None) -> list[StoredFile]:
    """Return the rules and the other files that have a conflict, of those that the view may change."""
    rules = {names.RULES}
    with suppress(MemFabricError):  # History names the folders' rules, so that no folder has to be looked into.
        rules |= view.history.rules_paths()
    paths = filter(view.access.may, [*sorted(rules), *tidying.with_conflicts(view.catalog)])
    files = (file for path in paths for file in view.files.read_these([path]))
    return list(islice((file for file in files if conflicts.has_any(file.document)), limit))


def plan_lines(steps: Sequence[TidyStep]) -> Iterator[str]:
    """Word the plan as calls that a model can make."""
    yield f"Tidy plan, most useful first{for_model('. Fill in any <…>, and skip a step that would not help')}:"
    for number, step in enumerate(steps, 1):
        call = f"\n   {step.tool} {json.dumps(step.arguments, ensure_ascii=False, separators=(',', ':'))}"
        yield f"{number}. {step.reason}{' (needs a judgement)' if step.needs_judgement else ''}.{for_model(call)}"


class _Scope:
    """Which files the plan may touch. In a vault most are the owner's own work, filed as the owner likes."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._is_tended: dict[str, bool] = {}

    @cached_property
    def is_vault(self) -> bool:
        """Tell whether the memory is a vault of the owner's, and not one flat folder that the AIs keep."""
        view = self.view
        return view.access.is_confined or tidying.has_subfolders(view.catalog) or bool(view.files.editor)

    def covered(self, files: Iterable[FileInfo]) -> list[FileInfo]:
        """Return the files that the view may change, and to whose folder an AI has written."""
        return [file for file in files if self._covers(names.folder_of(file.path))]

    def large(self, limit: int) -> list[FileInfo]:
        return self.covered(tidying.larger_than(self.view.catalog, COMFORTABLE_BYTES, limit, only_plain=self.is_vault))

    def _covers(self, folder: str) -> bool:
        if folder not in self._is_tended:
            directory = self.view.folders.directory(folder)
            self._is_tended[folder] = (
                directory is not None
                and self.view.access.may(directory)
                and (not self.is_vault or self.view.history.has_written(directory, AI_WRITES, OWNERS_CLIENT))
            )
        return self._is_tended[folder]


def _conflict_copies(scope: _Scope) -> Iterator[TidyStep]:
    """Yield a step for each conflict copy that can be merged.

    A model carries these steps out as printed, so each is tried on a draft first. A file has one copy at a time.
    """
    # A listing imports this module, and has no time for these.
    from memfabric.topics.reorganize.applier import Applier
    from memfabric.topics.reorganize.operation import Operation

    view, targets = scope.view, set[str]()
    for copy in scope.covered(tidying.sync_copies(view.catalog, _MOST_LOOKED_AT)):
        with suppress(MemFabricError):
            step, draft = _step_for_copy(view, copy), Draft(view.files)
            outcome = Applier(view, draft).apply(Operation.of(step.arguments["operations"][0]))
            may_write = all(view.access.may(edit.path) for edit in draft.edits())
            if may_write and not outcome.broken_links_in and targets.isdisjoint(outcome.targets):
                targets.update(outcome.targets)
                yield step


def _step_for_copy(view: View, copy: FileInfo) -> TidyStep:
    from memfabric.topics.reorganize.join import original_of

    name = view.spaces.shown(names.original_of_sync_copy(copy.path))
    reason = f"{copy.name} is a sync conflict copy of {name}"
    operation: dict[str, object]
    if not (original := original_of(view, copy.path)):
        files, operation = (copy.name, name), {"type": "rename", "old_filename": copy.name, "new_filename": name}
    elif original.heir:
        files = view.files.name_of(original.heir), copy.name
        operation = {"type": "merge", "source_files": files, "target_filename": files[0]}
    else:
        reason += ", which was deleted. Only what is new in the copy is kept"
        files, operation = (copy.name, name), {"type": "merge", "source_files": [copy.name], "target_filename": name}
    return TidyStep("conflict-copy", files, reason, "reorganize", {"operations": [operation]})


def _conflicts(view: View) -> Iterator[TidyStep]:
    """Yield a step for each file with a conflict, in any folder, since it was MemFabric that marked it."""
    for file in files_in_conflict(view, limit=_MOST_OF_A_KIND):
        name, pair = view.files.name_of(file.path), conflicts.find(file.document)[0]
        is_rules = names.is_rules(file.path)
        called = (
            name if not is_rules else "The rules" if name == names.RULES else f"The rules of {names.folder_of(name)}"
        )
        wordings = " and ".join(f"“{excerpt(each.text, _LONGEST_QUOTE)}”" for each in pair.wordings)
        reason = f"{called}: {wordings} {'are' if len(pair.wordings) > 1 else 'is'} in conflict"
        arguments = {
            "old_text": "<the wrong wording, by the user's word; or the right one, if there is only that>",
            "content": "<empty to remove it; the same text to confirm it>",
        }
        tool, target = ("edit_rules", {}) if is_rules else ("update_memory", {"filename": name})
        yield TidyStep("conflict", (name,), reason, tool, target | arguments, needs_judgement=True)


def _broken_links(scope: _Scope) -> Iterator[TidyStep]:
    """Yield a step for each file with a broken link. Only a model or the user can say what the link meant.

    A confined view gets no such step: to it, a link that leads outside must look like any other.
    """
    view = scope.view
    if view.access.is_confined:
        return
    for info in scope.covered(tidying.with_broken_links(view.catalog, _MOST_LOOKED_AT, only_plain=scope.is_vault)):
        for file in view.files.read_these([info.path]):
            for link in islice(_unresolved(view, file), 1):
                target = link.file.strip()
                in_own_folder = target if "/" in target else names.join(names.folder_of(file.path), target)
                close = [each for each in view.files.close_names(in_own_folder) if each != info.name]
                reason = f"{info.name} has the link {excerpt(link.match[0], _LONGEST_QUOTE)}, which leads to no file"
                if close:
                    reason += f". It may mean {' or '.join(close)}"
                arguments = {"filename": info.name, "old_text": "<the link>", "content": "<the link that was meant>"}
                yield TidyStep("broken-link", (info.name, target), reason, "update_memory", arguments, True)


def _unresolved(view: View, file: StoredFile) -> Iterator[Link]:
    """Leave out embeds and attachments, whose files may be missing only here, and Dendron's `[[label|name]]`."""
    found = view.links()
    for link in links.find(file.document):
        is_to_note = link.kind == "wiki" and not link.is_embed and not _FILE_ENDING.search(link.file.strip())
        if is_to_note and not any(found.resolve(file.path, each) for each in (link.file, link.shown.partition("#")[0])):
            yield link


def _large_topics(scope: _Scope) -> Iterator[TidyStep]:
    for file in scope.large(_MOST_LOOKED_AT):
        move = {
            "type": "move",
            "source_file": file.name,
            "target_filename": "".join(file.name.rpartition("/")[:2]) + "<subject-subtopic>",
            "entries": ["<the id of each entry on that subtopic>"],
        }
        reason = f"{file.name} has {file.size / 1024:.1f} KB, so move a group of its entries to a file of their own"
        yield TidyStep("split", (file.name,), reason, "reorganize", {"operations": [move]}, needs_judgement=True)
