"""The tidy plan. A model follows it blindly, so each ready step is first tried on a draft, after those before it."""

from collections.abc import Iterable, Sequence
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown import edits
from memfabric.store.draft import Draft
from memfabric.topics.advice import filing, mending
from memfabric.topics.advice.scope import Scope
from memfabric.topics.operation import Operation
from memfabric.topics.reorganize.applier import Applier
from memfabric.topics.results.reorganizing import TidyStep
from memfabric.view.view import View

_MOST_STEPS = 10
_MOST_OF_A_KIND = 3
_MOST_TRIED = 50  # Of a kind.
_REFILING = ("merge", "split", "vague-name", "archive")


def plan(view: View) -> list[TidyStep]:
    """The most useful steps first."""
    scope = Scope(view)
    topics = [file for file in scope.untidy.topics() if scope.covers(file.path)]
    rehearsal = _Rehearsal(scope)
    for found in (
        mending.conflict_copies(scope),
        mending.conflicts(scope),
        filing.expired(scope, topics),
        mending.broken_links(view, topics),
        mending.undated_imports(view, topics),
        filing.overlaps(view, topics),
        filing.large(topics),
        filing.vague(topics),
        filing.untouched(view, topics),
    ):
        rehearsal.take(islice(found, _MOST_TRIED), _MOST_OF_A_KIND)
    # Every kind gets a place before any gets a second.
    steps = rehearsal.steps
    turns = [sum(other.kind == step.kind for other in steps[:position]) for position, step in enumerate(steps)]
    kept = sorted(range(len(steps)), key=turns.__getitem__)[:_MOST_STEPS]
    return [steps[position] for position in sorted(kept)]


class _Rehearsal:
    def __init__(self, scope: Scope) -> None:
        self.steps: list[TidyStep] = []
        self._scope, self._view = scope, scope.view
        self._draft = Draft(scope.view.files)

    def take(self, candidates: Iterable[TidyStep], most: int) -> None:
        for step in islice((each for each in candidates if self._goes_through(each)), most):
            self.steps.append(step)

    def _goes_through(self, step: TidyStep) -> bool:
        """If so, the draft is left as the step leaves the files."""
        if not _can_follow(step, self.steps):
            return False
        draft = Draft(self._view.files)
        for path, file in self._draft.drafted.items():
            draft.restore(path, file.text if file else None)
        try:
            is_safe = self._try(step, draft) and all(self._scope.covers(edit.path) for edit in draft.edits())
        except MemFabricError:
            return False
        self._draft = draft if is_safe else self._draft
        return is_safe

    def _try(self, step: TidyStep, draft: Draft) -> bool:
        if step.needs_judgement:
            return all(self._view.files.open(name, draft) for name in step.files[: 1 + (step.kind != "broken-link")])
        if step.tool == "reorganize":
            (operation,) = step.arguments["operations"]
            return not Applier(self._view, draft).apply(Operation.of(operation)).broken_links_in
        file = self._view.files.open(step.arguments["filename"], draft)
        spans = edits.find_exactly(file.text, step.arguments["old_text"])
        for start, end in spans[:1]:
            draft.write(file.path, file.text[:start] + step.arguments["content"] + file.text[end:])
        return len(spans) == 1


def _can_follow(step: TidyStep, earlier: Sequence[TidyStep]) -> bool:
    """A file is refiled only when no more than small repairs come first, and waits for its conflict copy."""
    overlapping = {other.kind for other in earlier if set(other.files) & set(step.files)}
    return overlapping <= {"expired", "broken-link"} if step.kind in _REFILING else "conflict-copy" not in overlapping
