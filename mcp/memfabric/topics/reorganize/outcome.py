"""What a reorganization did, and the reply that says so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memfabric.markdown import marks
from memfabric.markdown.passages import excerpt
from memfabric.store.changes import Edit
from memfabric.text import for_model
from memfabric.topics.lookup import Placed, ShortIds, short_ids
from memfabric.topics.opening.standing import cut_pin_lines
from memfabric.topics.phrasing import counted, some, within
from memfabric.topics.writing.losses import Losses, how_to_undo, lost_lines
from memfabric.view.view import View

_REPLY_CHARACTERS = 8000
_QUOTED_CHARACTERS = 70
_MOST_QUOTED = 10  # A call that retires or marks more entries than this gets their count instead.


@dataclass(frozen=True)
class Outcome:
    """What one operation did."""

    type: str
    sources: tuple[str, ...]
    targets: tuple[str, ...] = ()
    entries: int = 0  # How many were carried over word for word.
    repeats: int = 0  # How many more were left out, as another source had them too.
    ambiguous_subjects: tuple[str, ...] = ()  # Their entries can no longer be told apart.
    lost: Losses = field(default_factory=Losses)
    relinked: tuple[str, ...] = ()
    broken_links_in: tuple[str, ...] = ()
    left_empty: tuple[str, ...] = ()  # The sources that have no entries left.
    undone: int | None = None
    removed: tuple[str, ...] = ()  # The files that an undo took away.
    outdated: int = 0  # Entries of a conflict copy that stay out, as the original has since lost or changed them.
    conflicts: int = 0  # Entries of a merge's result that are marked as in conflict.
    changed: tuple[Placed, ...] = ()  # The entries that were superseded, marked or forgotten.
    kept: Placed | None = None  # The entry that `keep` became.


@dataclass(frozen=True)
class Reorganized:
    change: int | None
    outcomes: tuple[Outcome, ...]
    undescribed: tuple[str, ...]  # Topics that were given other entries, and have no description.
    cut_pins: tuple[str, ...] = ()  # If it wrote to a pinned file, those that a listing cannot show whole.
    still_in: tuple[str, ...] = ()  # The files that still have the words of an entry that was forgotten.


@dataclass(frozen=True)
class Preview:
    """What a reorganization would do."""

    outcomes: tuple[Outcome, ...]
    edits: tuple[Edit, ...]
    versions: Mapping[str, str]  # The versions of the files that would change, for the first operation to carry.


def reorganized(view: View, result: Reorganized) -> str:
    """Word the reply to `reorganize`."""
    if not result.change:
        return "The operations leave every file as it is. Nothing changed."
    short = short_ids(view, (outcome.kept for outcome in result.outcomes if outcome.kept))
    lines = _lines(result.outcomes, short)
    shown = within(lines, _REPLY_CHARACTERS)
    if left := len(lines) - len(shown):
        shown.append(f"({counted(left, 'line')} left out. Every operation was carried out.)")
    if result.undescribed:
        shown.append(f"No description yet: {some(result.undescribed, 8)}. Set one with a describe operation.")
    if result.still_in:
        shown.append(f"What was forgotten still occurs in {some(result.still_in, 10)}.")
    if any(outcome.type in ("forget", "delete") for outcome in result.outcomes):
        shown.append(
            f"History keeps the text until it is purged{for_model(' by the user')}, with `memfabric purge` or in the "
            "console."
        )
    shown += cut_pin_lines(result.cut_pins)
    if any(each.lost or each.repeats or each.ambiguous_subjects or each.outdated for each in result.outcomes):
        shown.append(how_to_undo(result.change))
    return "\n".join([f"Done: change {result.change}.", *shown])


def _lines(outcomes: Sequence[Outcome], short: ShortIds) -> list[str]:
    judgements = [outcome for outcome in outcomes if outcome.type in ("supersede", "mark")]
    if sum(len(outcome.changed) for outcome in judgements) <= _MOST_QUOTED:
        return [line for outcome in outcomes for line in (*_summary(outcome, short), *_side_effects(outcome))]
    superseded = sum(len(outcome.changed) for outcome in judgements if outcome.type == "supersede")
    marked = sum(len(outcome.changed) for outcome in judgements if outcome.type == "mark")
    return [
        f"Superseded {counted(superseded, 'entry')}, and marked {counted(marked, 'entry')}.",
        *(_still_holds(outcome.kept, short) for outcome in judgements if outcome.kept),
        *_lines([outcome for outcome in outcomes if outcome not in judgements], short),
    ]


def _still_holds(kept: Placed, short: ShortIds) -> str:
    return f"Still holds: {_quoted(kept)} {short.of(kept.name, kept.entry)}"


def _summary(outcome: Outcome, short: ShortIds) -> list[str]:
    sources, targets = some(outcome.sources, 8), some(outcome.targets, 8)
    carried = f"{counted(outcome.entries, 'entry')} word for word"
    match outcome.type:
        case "supersede":
            lines = [f"Superseded in {each.name}: {_quoted(each)}" for each in outcome.changed]
            lines = lines or [f"Superseded already in {sources}."]
            if outcome.kept:
                lines.append(_still_holds(outcome.kept, short))
            return lines
        case "mark":
            lines = [f"Marked {_marks_of(each)} in {each.name}: {_quoted(each)}" for each in outcome.changed]
            return lines or [f"Marked so already in {sources}."]
        case "forget":
            return [f"Forgot in {each.name}: {_quoted(each)}" for each in outcome.changed]
        case "merge" if outcome.entries:
            return [f"Merged {sources} into {targets}, {carried}."]
    summaries = {
        "describe": f"Described {sources}.",
        "merge": f"Merged {sources} into {targets}.",
        "split": f"Split {sources} into {targets}.",
        "synthesize": f"Wrote {targets} from {sources}.",
        "rename": f"Renamed {sources} to {targets}.",
        "move": f"Moved {carried} from {sources} to {targets}.",
        "delete": f"Deleted {sources} ({counted(outcome.lost.entries, 'entry')}).",
        "undo": f"Undid change {outcome.undone} in {sources}.",
    }
    return [summaries[outcome.type]]


def _quoted(placed: Placed) -> str:
    return excerpt(placed.entry.content, _QUOTED_CHARACTERS)


def _marks_of(placed: Placed) -> str:
    return marks.written(placed.entry, marks.KIND_AND_DAYS) or "(no kind or day)"


def _side_effects(outcome: Outcome) -> list[str]:
    lines = []
    if outcome.repeats:
        lines.append(f"{counted(outcome.repeats, 'entry')} stood in more than one source, and now only once.")
    if outcome.outdated:
        lines.append(f"Left out, as since removed or changed: {counted(outcome.outdated, 'entry')} of the copy.")
    if outcome.conflicts:
        lines.append(
            f"Marked (conflict), with every wording kept{for_model(', for the user to settle')}: {outcome.conflicts}."
        )
    if outcome.ambiguous_subjects:
        lines.append(
            f"Only the file names said whom some entries are about ({some(outcome.ambiguous_subjects, 8)}). If that "
            "matters, undo this, and keep the files apart or merge with content that names each."
        )
    if outcome.removed:
        lines.append(f"No longer there: {some(outcome.removed, 8)}.")
    if outcome.type == "undo" and outcome.targets:
        lines.append(f"Entries added since then stay in {some(outcome.targets, 8)}.")
    if outcome.type != "delete":
        lines += lost_lines(outcome.lost)
    if outcome.relinked:
        lines.append(f"Links updated in {some(outcome.relinked, 8)}.")
    if outcome.broken_links_in:
        lines.append(f"Links to it are now broken in {some(outcome.broken_links_in, 8)}.")
    if outcome.left_empty:
        lines.append(f"{some(outcome.left_empty, 8)} has no entries left, and can be deleted.")
    return lines
