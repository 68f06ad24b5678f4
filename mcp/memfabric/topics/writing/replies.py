"""Replies to writes: what changed, what that cost, and what the model might do about it."""

import re
from datetime import date

from memfabric.markdown.document import UNDATED
from memfabric.markdown.names import RULES, folder_of
from memfabric.markdown.passages import excerpt
from memfabric.topics.replies.phrasing import counted, dated, size, some
from memfabric.topics.replies.pins import cut_pin_lines
from memfabric.topics.results.writing import Listed, Losses, Placed, Remembered, Updated

_MOST_DETAILS = 40
_SEVERAL_FACTS = re.compile(r"[.;!?。]\s*\S|\n|, | and ")


def remembered(result: Remembered, today: date) -> str:
    new = "new file, " if result.created else ""
    where = f"{result.name} ({new}{counted(result.entries, 'entry')}, {size(result.size)})"
    if result.added:
        lines = [f"Saved under {result.date} in {where}: change {result.change}."]
    elif result.known:
        also = f" The rest of the call is change {result.change}." if result.change else " Nothing changed."
        told = result.date if result.known_as is None else result.known_as.date or UNDATED
        lines = [f"Already known under {told} in {where}, so not stored again.{also}"]
    else:
        done = f"set: change {result.change}" if result.change else "like that already. Nothing changed"
        lines = [f"The header of {where} is {done}."]
    if result.outdated:
        lines.append("It is marked superseded. If it is true again, set replaces to a quote from what took its place.")
    elif result.added and result.superseded_before:
        lines.append("What replaces quotes was superseded already. If a current entry is outdated, quote that one.")
    if result.as_history:
        lines.append("It is kept as history, marked superseded.")
    if result.settled:
        lines.append("It is no longer marked as in conflict.")
    if result.added and result.told_ahead:
        lines.append(
            f"{excerpt(result.told_ahead.content, 120)!r} is dated {result.told_ahead.date}, which is in the future. "
            "An entry's date is the day it was told: correct it with update_memory."
        )
    if result.added and result.said_before:
        lines.append(f"The same text is also there under {dated(result.said_before, today)}.")
    if result.superseded:
        lines.append(f"Now marked superseded{', apart from the rest of its note' * result.superseded_item}:")
        lines += [_quote(each, today, 8000) for each in result.superseded]
        if _SEVERAL_FACTS.search(result.superseded[0].entry.text):
            lines.append(
                f"ALL of that{' item' * result.superseded_item} is retired. "
                "If it says anything else that still holds, remember that again now."
            )
    lines += _similar_lines(result, today)
    if result.close_names:
        lines.append(
            f"The new name is close to {', '.join(result.close_names)}. If it is the same topic, merge them with "
            "reorganize."
        )
    if result.namesakes:
        lines.append(
            f"There is also {', '.join(result.namesakes)}. If you meant that, undo this and use its full name."
        )
    lines += _listed_lines(result.listed)
    if result.added and result.should_split and not result.overfills_pin:
        lines.append("The file is large enough to split: move a subtopic's entries to a new file with reorganize.")
    return "\n".join(lines)


def _similar_lines(result: Remembered, today: date) -> list[str]:
    newer = [each for each in result.similar if each.entry.date and result.date < each.entry.date <= today]
    older = [each for each in result.similar if each not in newer]
    lines = []
    if older:
        lines.append(
            "Similar stored notes. If the new entry outdates or wholly repeats one, send this call again with "
            "replaces set to a quote from it. Otherwise do nothing:"
        )
        lines += [_quote(each, today, 240) for each in older]
    if newer:
        lines.append(
            "Similar notes that were told later. If one outdates the new entry, send this call again with superseded "
            "true. Otherwise do nothing:"
        )
        lines += [_quote(each, today, 240) for each in newer]
    return lines


def _listed_lines(listed: Listed) -> list[str]:
    lines = []
    if listed.outdated_pins:
        lines.append(
            "Pinned, and so still in every listing. If it says the outdated fact, correct it with update_memory:"
        )
        lines += [f"- {each.name}: {excerpt(each.entry.content, 600)}" for each in listed.outdated_pins]
    lines += [
        f"The description of {each.name} still reads {excerpt(each.entry.text, 300)!r}. If that is outdated, change it "
        "with remember and empty content."
        for each in listed.outdated_descriptions
    ]
    return lines + cut_pin_lines(listed.cut_pins)


def updated(result: Updated) -> str:
    if not result.change:
        return f"{result.name} has that text already (version {result.version}). Nothing changed."
    facts = f"{counted(result.entries, 'entry')}, {size(result.size)}, version {result.version}"
    if result.still_in is None:
        costs = [*lost_lines(result.lost), how_to_undo(result.change)] if result.lost else []
        return "\n".join(
            [f"Updated {result.name} ({facts}): change {result.change}.", *costs, *_listed_lines(result.listed)]
        )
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
    return "\n".join(lines + lost_lines(result.lost) + _listed_lines(result.listed))


def rules_edited(result: Updated) -> str:
    if not result.change:
        return "The rules have that text already. Nothing changed."
    whose = "all the user's AIs" if result.name == RULES else f"the AIs that were given {folder_of(result.name)}/"
    lines = [f"Rules updated for {whose}: change {result.change}."]
    if cut := result.listed.cut_rules:
        lines.append(
            f"They no longer all fit in a listing, so an AI may miss {some([repr(excerpt(line)) for line in cut], 5)}. "
            "Tell the user, and offer to shorten or merge rules."
        )
    return "\n".join(lines)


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
