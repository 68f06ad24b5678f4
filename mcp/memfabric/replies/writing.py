"""Replies to writes: what changed, what that cost, and what the model might do about it."""

import re
from datetime import date

from memfabric.markdown.names import RULES, folder_of
from memfabric.markdown.passages import excerpt
from memfabric.replies.phrasing import counted, dated, size, some
from memfabric.results.writing import Losses, Placed, Remembered, Updated

_MOST_DETAILS = 40
_SEVERAL_FACTS = re.compile(r"[.;!?。]\s*\S|\n|, | and ")


def remembered(result: Remembered, today: date) -> str:
    new = "new file, " if result.created else ""
    where = f"{result.name} ({new}{counted(result.entries, 'entry')}, {size(result.size)})"
    if result.added:
        lines = [f"Saved under {result.date} in {where}: change {result.change}."]
    elif result.known:
        also = f" The rest of the call is change {result.change}." if result.change else " Nothing changed."
        lines = [f"Already known under {result.date} in {where}, so not stored again.{also}"]
    else:
        done = f"set: change {result.change}" if result.change else "like that already. Nothing changed"
        lines = [f"The header of {where} is {done}."]
    if result.outdated:
        lines.append("It is marked superseded. If it is true again, set replaces to a quote from what took its place.")
    elif result.added and result.superseded_before:
        lines.append("What replaces quotes was superseded already. If a current entry is outdated, quote that one.")
    if result.added and result.said_before:
        lines.append(f"The same text is also there under {dated(result.said_before, today)}.")
    if result.superseded:
        lines.append("Now marked superseded:")
        lines += [_quote(each, today, 8000) for each in result.superseded]
        if _SEVERAL_FACTS.search(result.superseded[0].entry.content):
            lines.append("ALL of that is retired. If it says anything else that still holds, remember that again now.")
    if result.similar:
        lines.append(
            "Similar stored notes. If the new entry outdates or wholly repeats one, send this call again with "
            "replaces set to a quote from it. Otherwise do nothing:"
        )
        lines += [_quote(each, today, 240) for each in result.similar]
    if result.close_names:
        lines.append(
            f"The new name is close to {', '.join(result.close_names)}. If it is the same topic, merge them with "
            "reorganize."
        )
    if result.namesakes:
        lines.append(
            f"There is also {', '.join(result.namesakes)}. If you meant that, undo this and use its full name."
        )
    if result.change and result.overfills_pin:
        lines.append(
            "This pinned file no longer fits in a listing. Keep in it only what must shape every answer, and move the "
            "rest to other files with reorganize."
        )
    elif result.added and result.should_split:
        lines.append("The file is large enough to split: move a subtopic's entries to a new file with reorganize.")
    return "\n".join(lines)


def updated(result: Updated) -> str:
    if not result.change:
        return f"{result.name} has that text already (version {result.version}). Nothing changed."
    facts = f"{counted(result.entries, 'entry')}, {size(result.size)}, version {result.version}"
    if result.still_in is None:
        costs = [*lost_lines(result.lost), how_to_undo(result.change)] if result.lost else []
        return "\n".join([f"Updated {result.name} ({facts}): change {result.change}.", *costs])
    lines = [
        f"Removed from {result.name} ({facts}): change {result.change}.",
        f"It still occurs in {some(result.still_in, 10)}."
        if result.still_in
        else "No file has these exact words now. A query finds any other wording.",
        "History keeps it, for an undo, until the user purges it (`memfabric purge`, or its web console). No tool can.",
    ]
    if not result.entries:
        lines.append(
            "The file has no entries left, but its name and description still show: delete it with reorganize."
        )
    elif result.description:
        lines.append(f"If the description ({result.description!r}) gives it away, change that with remember.")
    return "\n".join(lines)


def rules_edited(result: Updated) -> str:
    if not result.change:
        return "The rules have that text already. Nothing changed."
    if result.name != RULES:
        return f"Rules updated for the AIs that were given {folder_of(result.name)}/: change {result.change}."
    return f"Rules updated for all the user's AIs: change {result.change}."


def lost_lines(lost: Losses) -> list[str]:
    lines = [f"{counted(lost.entries, 'entry')} dropped or reworded."] if lost.entries else []
    if lost.details:
        details = [excerpt(detail, 40) for detail in lost.details]
        lines.append(f"These names, numbers and dates no longer appear: {some(details, _MOST_DETAILS)}.")
    if lost.revived:
        lines.append(f"{counted(lost.revived, 'entry')} lost a superseded or expires mark, and now count as true.")
    if lost.unpinned:
        lines.append("It is no longer pinned. To pin a file, remember with pinned and empty content.")
    return lines


def how_to_undo(change: int) -> str:
    return f'If that was not meant, undo it: reorganize with [{{"type":"undo","change":{change}}}].'


def _quote(placed: Placed, today: date, limit: int) -> str:
    return f"- {placed.name}, {dated(placed.entry, today)}: {excerpt(placed.entry.content, limit)}"
