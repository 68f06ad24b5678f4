"""The listing, and the lines before it that open a conversation."""

from collections.abc import Mapping, Sequence
from datetime import date, tzinfo

from memfabric.markdown.names import is_rules
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.search.results import FileInfo
from memfabric.store.limits import COMING_UP_DAYS
from memfabric.topics import projects
from memfabric.topics.agenda import Upcoming
from memfabric.topics.lookup import ShortIds
from memfabric.topics.replies import folders
from memfabric.topics.replies.phrasing import NOTES, check_page, counted, size, some, within
from memfabric.topics.replies.pins import pinned_lines, rule_lines
from memfabric.topics.results.files import Overview
from memfabric.topics.tidying import digest_offer
from memfabric.view.view import View

_FIRST_PAGE_TOPICS = 100
_FIRST_PAGE_BYTES = 16_000
_PAGE_BYTES = 28_000
_COMING_UP_CHARACTERS = 900
_COLUMNS = "name (entries, last update, size): description, or else just its first line"


def listing(memory: Memory, page: int = 1, folder: str = "") -> str:
    """The home, or another folder. A large one has its pinned and newest topics first, then the rest by name."""
    overview = memory.overview(recent=_FIRST_PAGE_TOPICS, folder=folder.strip())
    zone = overview.now.tzinfo
    first = _pages({file.name: file_line(file, zone) for file in overview.recent}, _FIRST_PAGE_BYTES)[0]
    shown, later = folders.first_and_later(overview.folders)
    if page != 1:
        files = memory.list(folder=folder.strip() or None, below=False)
        rest = {file.name: file_line(file, zone) for file in files if file.name not in first}
        return _later_page(rest | {f"{each.name}/": folders.line(each) for each in later}, page)

    lines = [NOTES] if folder.strip() else [opening(memory.view, overview)]
    lines += _coming_up(memory.view, overview.coming_up, overview.now.date())
    lines += _topic_lines(overview, first)
    if shown:
        lines += [folders.HEADING, *map(folders.line, shown)]
    if later:
        lines.append(f"{counted(len(later), 'more folder')}: later pages have them.")
    if overview.archived and not folder.strip():
        lines.append(f"{counted(overview.archived, 'archived source')} can be found by query.")
        lines += [] if overview.topics else digest_offer(memory.count_undigested())
    return "\n".join(lines)


def _coming_up(view: View, upcoming: Sequence[Upcoming], today: date) -> list[str]:
    short = ShortIds(view, (each.id for each in upcoming))
    shown = within((_upcoming_line(each, short) for each in upcoming), _COMING_UP_CHARACTERS)
    if left := upcoming[len(shown) :]:
        since, until = max(today, left[0].days.first), max(each.days.first for each in left)
        shown.append(f"{len(left):,} more: since={since}, until={max(since, until)}.")
    return [f"Coming up within {COMING_UP_DAYS} days:", *shown] if shown else []


def _upcoming_line(upcoming: Upcoming, short: ShortIds) -> str:
    first, last = upcoming.days.first, upcoming.days.last
    days = f"{first:%a} {first}" + (f" to {last}" if last > first else "")
    line = f"{days}: {excerpt(upcoming.text, 110)} ({upcoming.name})"
    return f"{line} ^{short.start(upcoming.id)}" if upcoming.id else line


def _topic_lines(overview: Overview, first: Mapping[str, str]) -> list[str]:
    has_folders = overview.folder or overview.folders
    where = f" in {folders.name(overview.folder or '')}" if has_folders else ""
    if not first:
        return [f"No topics{where}." if overview.topics else f"No topics{where} yet: remember creates them."]
    count = counted(overview.topics_here, "topic") + where
    if not (left := overview.topics_here - len(first)):
        return [f"{count}, as {_COLUMNS}", *(first[name] for name in sorted(first))]
    return [
        f"The pinned and newest {len(first)} of {count}, as {_COLUMNS}",
        *first.values(),
        f"{counted(left, 'more topic')}: pass a query to find one, or page=2 to go through them by name.",
    ]


def _later_page(rest: Mapping[str, str], page: int) -> str:
    pages = _pages(rest, _PAGE_BYTES) if rest else []
    check_page(page, 1 + len(pages))
    more = [f"More: page={page + 1}."] if page <= len(pages) else []
    heading = f"Page {page} of {len(pages) + 1}: topics not on page 1, by name. {NOTES}"
    return "\n".join([heading, _COLUMNS, *pages[page - 2].values(), *more])


def opening(view: View, overview: Overview) -> str:
    """What a model should know before anything else. It ends within the stored notes."""
    lines = [f"Today is {overview.now:%A} {overview.now.date()}.", *folders.own_spaces(overview.spaces)]
    if overview.project:
        lines.append(projects.introduction(overview.project))
    if overview.rules and not overview.rules.onboarded:
        lines.append("Onboarding is due: after helping with what was asked, offer to set the memory up (start).")
    if overview.cut_off_since:
        from memfabric.sync.replies import cut_off_line  # A hook has no time for it otherwise.

        lines.append(cut_off_line(overview.cut_off_since.astimezone(overview.now.tzinfo)))
    if overview.tidying_due:
        lines.append(overview.tidying_due)
    lines += [f"Problem: {excerpt(problem, 220)}" for problem in overview.problems[:2]]
    if len(overview.problems) > 2:
        lines.append(f"get_status lists {counted(len(overview.problems) - 2, 'more problem')}.")
    lines += _rule_and_pin_changes(overview)
    return "\n".join([*lines, *rule_lines(overview.rules), NOTES, *pinned_lines(view, overview.pinned)])


def file_line(file: FileInfo, zone: tzinfo | None) -> str:
    about = excerpt(file.description, 160) if file.description else excerpt(file.first_line, 64)
    facts = f"{file.entries}, {file.told or file.updated.astimezone(zone).date()}, {size(file.size)}"
    if file.pinned:
        facts += ", pinned"
    return f"{file.name} ({facts}): {about}".removesuffix(": ")


def _pages(lines: Mapping[str, str], page_bytes: int) -> list[dict[str, str]]:
    """Each page's lines, by name."""
    pages: list[dict[str, str]] = [{}]
    used = 0
    for name, line in lines.items():
        used += (needed := len(line.encode()) + 1)
        if used > page_bytes:
            pages.append({})
            used = needed
        pages[-1][name] = line
    return pages


def _rule_and_pin_changes(overview: Overview) -> list[str]:
    latest: dict[str, str] = {}  # Each client's last change of each kind.
    for change in overview.rule_and_pin_changes:
        what = [
            "rules edited" if is_rules(touch.path) else f"{touch.name} {'pinned' if touch.pinned else 'unpinned'}"
            for touch in change.files
            if is_rules(touch.path) or touch.pinned is not None
        ]
        day = change.at.astimezone(overview.now.tzinfo).date()
        latest.setdefault(f"{some(what, 3)} by {change.client}", f"on {day} (change {change.number})")
    events = [f"{what} {when}" for what, when in latest.items()]
    shown = within(events, 700)
    more = f"; and {len(events) - len(shown)} earlier" if shown != events else ""
    return [f"This week: {'; '.join(shown)}{more}."] if events else []
