"""The listing, and the lines before it that open a conversation."""

from collections.abc import Sequence
from datetime import tzinfo

from memfabric.markdown.names import RULES
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.replies.phrasing import NOTES, check_page, counted, size, some, within
from memfabric.replies.pins import pinned_lines, rule_lines
from memfabric.results.files import FileInfo, Overview

_FIRST_PAGE_TOPICS = 100
_FIRST_PAGE_BYTES = 16_000
_PAGE_BYTES = 28_000
_COLUMNS = "name (entries, last update, size): description, or else just its first line"


def listing(memory: Memory, page: int = 1) -> str:
    """A small memory is listed by name. A large one has its pinned and newest topics first, then the rest."""
    overview = memory.overview(recent=_FIRST_PAGE_TOPICS)
    zone = overview.now.tzinfo
    first = _pages(overview.recent, zone, _FIRST_PAGE_BYTES)[0]
    left = overview.topics - len(first)
    if page != 1:
        return _later_page([file for file in memory.list() if file.name not in first], zone, page)

    if not first:
        lines = ["No topics yet: remember creates them."]
    elif not left:
        lines = [
            f"{counted(overview.topics, 'topic')}, as {_COLUMNS}",
            *(first[name] for name in sorted(first)),
        ]
    else:
        lines = [
            f"The pinned and newest {len(first)} of {counted(overview.topics, 'topic')}, as {_COLUMNS}",
            *first.values(),
            f"{counted(left, 'more topic')}: pass a query to find one, or page=2 to go through them by name.",
        ]
    if overview.archived:
        lines.append(f"{counted(overview.archived, 'archived source')} can be found by query.")
    return "\n".join([opening(overview), *lines])


def _later_page(rest: Sequence[FileInfo], zone: tzinfo | None, page: int) -> str:
    pages = _pages(rest, zone, _PAGE_BYTES) if rest else []
    check_page(page, 1 + len(pages))
    more = [f"More: page={page + 1}."] if page <= len(pages) else []
    heading = f"Page {page} of {len(pages) + 1}: topics not on page 1, by name. {NOTES}"
    return "\n".join([heading, _COLUMNS, *pages[page - 2].values(), *more])


def opening(overview: Overview) -> str:
    """What a model should know before anything else. It ends within the stored notes."""
    lines = [f"Today is {overview.now:%A} {overview.now.date()}."]
    if overview.rules and not overview.rules.onboarded:
        lines.append("Onboarding is due: after helping with what was asked, offer to set the memory up (start).")
    if overview.tidying_due:
        lines.append(f"Tidying is due ({overview.tidying_due}): at a quiet moment, get_status has the plan.")
    lines += [f"Problem: {excerpt(problem, 220)}" for problem in overview.problems[:2]]
    if len(overview.problems) > 2:
        lines.append(f"get_status lists {counted(len(overview.problems) - 2, 'more problem')}.")
    lines += _rule_and_pin_changes(overview)
    return "\n".join([*lines, *rule_lines(overview.rules), NOTES, *pinned_lines(overview.pinned, overview.now.date())])


def file_line(file: FileInfo, zone: tzinfo | None) -> str:
    about = excerpt(file.description, 160) if file.description else excerpt(file.first_line, 64)
    facts = f"{file.entries}, {file.updated.astimezone(zone).date()}, {size(file.size)}"
    if file.pinned:
        facts += ", pinned"
    return f"{file.name} ({facts}): {about}".removesuffix(": ")


def _pages(files: Sequence[FileInfo], zone: tzinfo | None, page_bytes: int) -> list[dict[str, str]]:
    """Each page's lines, by name."""
    pages: list[dict[str, str]] = [{}]
    used = 0
    for file in files:
        line = file_line(file, zone)
        used += (needed := len(line.encode()) + 1)
        if used > page_bytes:
            pages.append({})
            used = needed
        pages[-1][file.name] = line
    return pages


def _rule_and_pin_changes(overview: Overview) -> list[str]:
    latest: dict[str, str] = {}  # Each client's last change of each kind.
    for change in overview.rule_and_pin_changes:
        what = [
            "rules edited" if touch.path == RULES else f"{touch.name} {'pinned' if touch.pinned else 'unpinned'}"
            for touch in change.files
            if touch.path == RULES or touch.pinned is not None
        ]
        day = change.at.astimezone(overview.now.tzinfo).date()
        latest.setdefault(f"{some(what, 3)} by {change.client}", f"on {day} (change {change.number})")
    events = [f"{what} {when}" for what, when in latest.items()]
    shown = within(events, 700)
    more = f"; and {len(events) - len(shown)} earlier" if shown != events else ""
    return [f"This week: {'; '.join(shown)}{more}."] if events else []
