"""The status, for a model or a terminal."""

from datetime import timedelta

from memfabric.search.results import Totals
from memfabric.sync import replies as sync
from memfabric.topics.replies.history import event_line
from memfabric.topics.replies.phrasing import counted, size, within
from memfabric.topics.replies.tidy import plan_lines
from memfabric.topics.results.status import Status


def status(status: Status) -> str:
    zone = status.now.tzinfo
    since = (
        f"the last reorganize, on {status.last_reorganize}"
        if status.last_reorganize
        else "the start (never reorganized)"
    )
    downloaded = f"{_age(status.now - status.last_download)} ago" if status.last_download else "never"
    backup = "" if status.is_confined else f" Last backup download: {downloaded}."
    lines = [
        f"Today is {status.now.date()}. Topics: {_totals(status.topics)}. Archive: {_totals(status.archive)}.",
        f"New files since {since}: {status.files_since_reorganize}.{backup}",
    ]
    if status.sync:
        lines += sync.status_lines(status.sync)
    if status.largest:
        largest = (f"{file.name} ({size(file.size)})" for file in status.largest)
        oldest = (f"{file.name} ({file.told or file.updated.astimezone(zone).date()})" for file in status.oldest)
        lines += [f"Largest: {', '.join(largest)}.", f"Longest untouched: {', '.join(oldest)}."]
    if status.recent_events:
        lines += ["Recent changes:", *(f"- {event_line(event, zone)}" for event in status.recent_events)]
    if status.problems:
        shown = within((f"- {problem}" for problem in status.problems), 4000)
        left = len(status.problems) - len(shown)
        lines += ["Problems to tell the user about:", *shown]
        if left:
            lines.append(f"- and {left} more, which `memfabric status --json` lists")
    return "\n".join([*lines, *digest_offer(status.chats_to_digest), *plan_lines(status)])


def _totals(totals: Totals) -> str:
    if not totals.files:
        return "none"
    return f"{counted(totals.files, 'file')}, {counted(totals.entries, 'entry')}, {size(totals.size)}"


def _age(age: timedelta) -> str:
    minutes = max(0, int(age.total_seconds() // 60))
    if minutes < 120:
        return counted(minutes, "minute")
    return counted(minutes // 60, "hour") if age.days < 2 else f"{age.days} days"


def digest_offer(due: int) -> list[str]:
    """Return a line for the status, the listing or onboarding, if any chat is unread."""
    line = f"Not digested yet: {counted(due, 'archived chat')}. Offer to save what lasts in them: start(digest=true)."
    return [line] if due else []
