"""The reply to a reorganization."""

from memfabric.topics.replies.phrasing import counted, some, within
from memfabric.topics.replies.pins import cut_pin_lines
from memfabric.topics.results.reorganizing import Outcome, Reorganized
from memfabric.topics.writing.replies import how_to_undo, lost_lines


def reorganized(result: Reorganized) -> str:
    if not result.change:
        return "The operations leave every file as it is. Nothing changed."
    lines = [line for outcome in result.outcomes for line in outcome_lines(outcome)]
    shown = within(lines, 8000)
    if left := len(lines) - len(shown):
        shown.append(f"({counted(left, 'line')} left out. list_memories shows the result.)")
    if result.undescribed:
        shown.append(f"No description yet: {some(result.undescribed, 8)}. Set one with remember and empty content.")
    shown += cut_pin_lines(result.cut_pins)
    if any(outcome.lost or outcome.repeats or outcome.blurred or outcome.outdated for outcome in result.outcomes):
        shown.append(how_to_undo(result.change))
    return "\n".join([f"Done: change {result.change}.", *shown])


def outcome_lines(outcome: Outcome) -> list[str]:
    sources, targets = some(outcome.sources, 8), some(outcome.targets, 8)
    carried = f"{counted(outcome.entries, 'entry')} word for word"
    summaries = {
        "merge": f"Merged {sources} into {targets}{f', {carried}' if outcome.entries else ''}.",
        "split": f"Split {sources} into {targets}.",
        "synthesize": f"Wrote {targets} from {sources}.",
        "rename": f"Renamed {sources} to {targets}.",
        "move": f"Moved {carried} from {sources} to {targets}.",
        "delete": f"Deleted {sources} ({counted(outcome.lost.entries, 'entry')}).",
        "undo": f"Undid change {outcome.undone} in {sources}.",
    }
    lines = [summaries[outcome.type]]
    if outcome.repeats:
        lines.append(f"{counted(outcome.repeats, 'entry')} stood in more than one source, and now only once.")
    if outcome.outdated:
        lines.append(f"Left out, as since removed or changed: {counted(outcome.outdated, 'entry')} of the copy.")
    if outcome.conflicts:
        lines.append(f"Marked (conflict), for the user to settle: {counted(outcome.conflicts, 'entry')}.")
    if outcome.blurred:
        lines.append(
            f"Only the file names said whom some entries are about ({some(outcome.blurred, 8)}). If that matters, undo "
            "this, and keep the files apart or merge with content that names each."
        )
    if outcome.removed:
        lines.append(f"No longer there: {some(outcome.removed, 8)}.")
    if outcome.type == "undo" and targets:
        lines.append(f"Entries added since then stay in {targets}.")
    if outcome.type == "delete":
        lines.append("History keeps its text until the user purges it, with `memfabric purge` or in the console.")
    else:
        lines += lost_lines(outcome.lost)
    if outcome.relinked:
        lines.append(f"Links updated in {some(outcome.relinked, 8)}.")
    if outcome.broken_links_in:
        lines.append(f"Links to it are now broken in {some(outcome.broken_links_in, 8)}.")
    if outcome.left_empty:
        lines.append(f"{sources} has no entries left, and can be deleted.")
    return lines
