"""What a round did and what is waiting, as data and in words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memfabric.topics.phrasing import counted, some

# A problem says why one side cannot give or take a file.
Problem = Literal[
    "hidden", "read_only", "append_only", "bad_name", "clash", "unreadable", "too_large", "being_saved", "stale"
]
Reason = Literal[Problem, "unsent", "too_large_to_send", "left_grant", "purged_on_hub", "purged_here"]
Where = Literal["hub", "local"]

_SHOWN = 5
_RELEASE = "`memfabric sync --release`"
_REASONS = {
    "unsent": "changed here since the last round",
    "hidden": "ignored {where}",
    "hidden hub": "outside the token's spaces, or ignored on the hub",
    "read_only": "the token may only read there, so the change stays here",
    "append_only": "the token may only add there, so the change stays here",
    "bad_name": "not a name that a memory file can have {where}",
    "clash": "the disk {where} cannot tell the name from another that it has. Rename one of them",
    "unreadable": "cannot be read {where}",
    "too_large": "too large {where}: a topic may grow to 1 MB, and no file is read past 16 MB. Split it",
    "too_large_to_send": "refused for its size by a proxy in front of the hub. Raise that limit, or split the file",
    "being_saved": "a program is saving it {where}, so it is left for the next round",
    "left_grant": (
        "an entry that was changed here has been moved out of the token's spaces on the hub. Forget the entry here, "
        f"or send it as a new one with {_RELEASE}"
    ),
    "stale": "was being changed {where}, and is left for the next round",
    "purged_on_hub": (
        "text was purged from it on the hub, and what was written here may hold that text. Look, purge what must "
        f"not return, and run {_RELEASE}"
    ),
    "purged_here": f"the hub's copy may hold text that was purged. Purge it on the hub too, then run {_RELEASE}",
}


@dataclass(frozen=True, slots=True)
class Waiting:
    """A file that differs between the two sides, and why."""

    path: str
    reason: Reason
    side: Where  # The cause lies on this side.


@dataclass(frozen=True)
class SyncRound:
    """What a round did, or in a dry run would do. Files are given by path."""

    url: str
    received: tuple[str, ...] = ()
    sent: tuple[str, ...] = ()
    deleted_here: tuple[str, ...] = ()
    deleted_on_hub: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    waiting: tuple[Waiting, ...] = ()
    batch: str | None = None  # It names the round in the history of each side that changed.
    first: bool = False
    hub_replaced: bool = False  # Its history was replaced or rolled back, so this was a first round again.
    dry_run: bool = False
    spaces: tuple[str, ...] = ()  # It is empty if the token has all spaces.

    @property
    def moved(self) -> bool:
        return bool(self.received or self.sent or self.deleted_here or self.deleted_on_hub)


@dataclass(frozen=True)
class SyncStatus:
    url: str
    last_round: datetime | None  # The hub and this memory were last known to be in step then.
    waiting: tuple[Waiting, ...] = ()
    failure: str | None = None  # It says why the latest attempt failed.


@dataclass(frozen=True)
class HubPurge:
    """What came of a replica's purge on its hub."""

    url: str
    outcome: Literal["erased", "in_history", "not_sent"]
    failure: str | None = None


def round_lines(result: SyncRound) -> list[str]:
    lines = []
    if result.hub_replaced:
        lines.append("The hub's history was replaced or rolled back, so this round compared every file.")
    moves = (
        (result.received, "Received {}", "Would receive {}"),
        (result.sent, "Sent {}", "Would send {}"),
        (result.deleted_here, "Removed {} here", "Would remove {} here"),
        (result.deleted_on_hub, "Removed {} on the hub", "Would remove {} on the hub"),
    )
    for paths, did, would in moves:
        if paths:
            lines.append(f"{(would if result.dry_run else did).format(counted(len(paths), 'file'))}: {_named(paths)}.")
    if result.conflicts:
        lines.append(
            f"Both sides changed the same text in {_named(result.conflicts)}. Each wording is kept and marked as a "
            "conflict: forget or replace the wrong one."
        )
    lines += waiting_lines(result.waiting)
    if result.dry_run:
        return [*(lines or ["Nothing would move."]), "This was a dry run: nothing was changed."]
    return [*lines, f"The rest is in step with {result.url}." if result.waiting else f"In step with {result.url}."]


def status_lines(status: SyncStatus) -> list[str]:
    last = f"Last round: {status.last_round:%Y-%m-%d %H:%M}." if status.last_round else "No round has finished yet."
    summary = f"Syncs with {status.url or 'a hub'}. {last}"
    lines = [summary if status.waiting else f"{summary} Nothing is waiting."]
    if status.failure:
        lines.append(f"Sync fails: {status.failure}")
    return lines + waiting_lines(status.waiting)


def waiting_lines(waiting: Iterable[Waiting]) -> list[str]:
    by_reason = defaultdict(list)
    for each in waiting:
        reason = _REASONS.get(f"{each.reason} {each.side}", _REASONS[each.reason])
        by_reason[reason.format(where="on the hub" if each.side == "hub" else "here")].append(each.path)
    return [f"Waiting, {counted(len(paths), 'file')} ({_named(paths)}): {why}." for why, paths in by_reason.items()]


def cut_off_line(since: datetime) -> str:
    """Tell a model, in the opening, that this replica is out of date."""
    return f"This copy of the memory last synced on {since:%Y-%m-%d}, so it may lack what was saved elsewhere since."


def purge_line(purge: HubPurge) -> str:
    if purge.outcome == "erased":
        return (
            f"The hub at {purge.url} has erased it from the files that held it here, with their past. A purge on the "
            "hub also searches the files and history that never came here."
        )
    if purge.outcome == "in_history":
        return (
            f"The hub at {purge.url} still has it in its history, and so may other replicas. Purge it on the hub too: "
            "only the owner's secret can erase it there."
        )
    return f"The hub at {purge.url} still has it. Purge it there too. {purge.failure or ''}".rstrip()


def _named(paths: Sequence[str]) -> str:
    """A hub chooses the paths, so they are shown short and on one line."""
    return some([path[:80] if path.isprintable() else ascii(path[:80]) for path in paths], _SHOWN)
