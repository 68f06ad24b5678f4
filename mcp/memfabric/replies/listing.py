"""The listing, and the lines before it that open a conversation."""

from collections.abc import Iterator, Sequence
from datetime import date, tzinfo

from memfabric.markdown.names import RULES
from memfabric.memory import Memory
from memfabric.operations.guards import PINNED_CHARACTERS
from memfabric.operations.quotes import excerpt
from memfabric.operations.read import File, Overview
from memfabric.replies.phrasing import NOTES, check_page, counted, dated, size, some, within
from memfabric.search.catalog.tables import FileInfo

_FIRST_PAGE_TOPICS = 100
_FIRST_PAGE_BYTES = 16_000
_PAGE_BYTES = 28_000
_RULES_CHARACTERS = 1500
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
    if added := overview.rules.added_lines if overview.rules else []:
        shown = within(added, _RULES_CHARACTERS)
        lines += ["The user's rules:", *shown]
        if shown != added:
            lines.append("(get_rules has the rest.)")
    return "\n".join([*lines, NOTES, *_pinned(overview.pinned, overview.now.date())])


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


def _pinned(files: Sequence[File], today: date) -> Iterator[str]:
    """The current entries of pinned files. Short files go first, and leave their unused room to longer ones."""
    room, by_size = PINNED_CHARACTERS, sorted(files, key=lambda file: file.size)
    for position, file in enumerate(by_size):
        if room < len(file.name) + 80:
            yield f"Also pinned, to be read: {some([each.name for each in by_size[position:]], 8)}."
            return
        current = (entry for entry in file.entries if entry.holds(today))
        facts = [f"{dated(entry, today)}: {' '.join(entry.content.split())}" for entry in current]
        share = max(room // (len(files) - position), min(room, 200))
        heading = f"Pinned, {file.name}:"
        if len("\n".join([heading, *facts])) >= share:
            heading = f"Pinned, {file.name} (read it for the rest):"
            space = share - len(heading) - 2
            facts = _both_ends(facts, space) or [excerpt(fact, space - 1) for fact in facts[-1:] if space > 30]
        for line in within([heading, *facts], room):
            room -= len(line) + 1
            yield line


def _both_ends(facts: Sequence[str], room: int) -> list[str]:
    """As many as fit, from the outside in: a profile opens with the basics, and ends with the latest."""
    kept = []
    for place in sorted(range(len(facts)), key=lambda place: min(place + 0.5, len(facts) - 1 - place)):
        if len(facts[place]) < room:
            kept.append(place)
            room -= len(facts[place]) + 1
    return [facts[place] for place in sorted(kept)]
