"""Replies to writes: what changed, what that cost, and what the model might do about it."""

import re
from datetime import date

from memfabric.markdown import marks
from memfabric.markdown.names import RULES, folder_of
from memfabric.markdown.passages import excerpt
from memfabric.topics.lookup import Placed, ShortIds, short_ids
from memfabric.topics.opening.standing import cut_pin_lines
from memfabric.topics.phrasing import counted, dated, size, some
from memfabric.topics.writing import outdating
from memfabric.topics.writing.edit import Updated
from memfabric.topics.writing.losses import how_to_undo, lost_lines
from memfabric.topics.writing.remember import Remembered
from memfabric.view.view import View

_SEVERAL_FACTS = re.compile(r"[.;!?。]\s*\S|\n|, | and ")


def remembered(view: View, result: Remembered) -> str:
    today = view.today()
    own = [Placed(result.name, result.entry)] if result.entry else []
    short = short_ids(view, [*own, *result.may_outdate, *filter(None, [result.kept])])
    lines = [_what_was_saved(result, short), *_about_the_entry(result, today), *_retired(result, short, today)]
    if result.close_names:
        lines.append(
            f"The new name is close to {', '.join(result.close_names)}. If it is the same topic, merge them with "
            "reorganize."
        )
    if result.namesakes:
        lines.append(
            f"There is also {', '.join(result.namesakes)}. If you meant that, undo this and use its full name."
        )
    lines += cut_pin_lines(result.cut_pins)
    if result.added and result.should_split and result.name not in result.cut_pins:
        lines.append("The file is large enough to split: move a subtopic's entries to a new file with reorganize.")
    return "\n".join(lines + _may_outdate(result, short, today))


def _what_was_saved(result: Remembered, short: ShortIds) -> str:
    new = "new file, " if result.created else ""
    where = f"{result.name} ({new}{counted(result.entries, 'entry')}, {size(result.size)})"
    if not result.entry:
        done = f"set: change {result.change}" if result.change else "like that already. Nothing changed"
        return f"The header of {where} is {done}."
    told = f"{result.entry.date or marks.UNDATED} {marks.written(result.entry, marks.KIND_AND_DAYS)}".rstrip()
    place = f"under {told} in {where} as {short.of(result.name, result.entry)}"
    if result.added:
        return f"Saved {place}: change {result.change}."
    rest = f"The rest of the call is change {result.change}." if result.change else "Nothing changed."
    return f"Already known {place}, so not stored again. {rest}"


def _about_the_entry(result: Remembered, today: date) -> list[str]:
    lines = []
    if result.outdated:
        lines.append("It is marked superseded. If it is true again, set replaces to the entry that took its place.")
    elif result.entry and result.entry.superseded:
        lines.append("It is kept as history, marked superseded.")
    if result.added and result.superseded_before:
        lines.append("What replaces names was superseded already. If a current entry is outdated, name that one.")
    if result.settled:
        lines.append("It is no longer marked as in conflict.")
    if result.added and result.told_ahead:
        lines.append(
            f"{excerpt(result.told_ahead.content, 120)!r} is dated {result.told_ahead.date}, which is in the future. "
            "An entry's date is the day it was told: correct it with update_memory."
        )
    if result.added and result.said_before:
        lines.append(f"The same text is also there under {dated(result.said_before, today)}.")
    return lines


def _retired(result: Remembered, short: ShortIds, today: date) -> list[str]:
    lines = []
    if result.superseded:
        apart = ", apart from the rest of its note" if result.superseded_item else ""
        lines.append(f"Now marked superseded{apart}:")
        lines += [
            f"- {each.name}, {dated(each.entry, today)}: {excerpt(each.entry.content, 8000)}"
            for each in result.superseded
        ]
    if kept := result.kept:
        lines.append(f"What still holds of it is kept in {kept.name} as {short.of(kept.name, kept.entry)}.")
    elif result.superseded and _SEVERAL_FACTS.search(result.superseded[0].entry.text):
        what = "that item" if result.superseded_item else "that"
        lines.append(f"ALL of {what} is retired. If part of it still holds, send this call again with that in keep.")
    return lines


def _may_outdate(result: Remembered, short: ShortIds, today: date) -> list[str]:
    """List stored entries under their files' names. Only one that was told after the new entry shows its date."""
    if not (result.entry and result.may_outdate):
        return []

    def told_later(each: Placed) -> bool:
        return bool(each.entry.date and result.date < each.entry.date <= today)

    lines = [
        "Stored notes that may be related. If the new fact makes any untrue, or completes a plan or to-do, call "
        f'reorganize with [{{"type":"supersede","entries":[their ids],"by":"{short.of(result.name, result.entry)}"}}], '
        "and keep for any part that still holds. Otherwise do nothing."
    ]
    if any(map(told_later, result.may_outdate)):
        lines.append("If one that was told later outdates the new entry, send this call again with superseded true.")
    for name in dict.fromkeys(each.name for each in result.may_outdate):
        lines.append(f"{name}:")
        for each in (each for each in result.may_outdate if each.name == name):
            told = f"(told later, {each.entry.date}) " if told_later(each) else ""
            lines.append(f"- {told}{excerpt(each.entry.content, outdating.LONGEST_LINE)} {short.of(name, each.entry)}")
    return lines


def updated(result: Updated) -> str:
    if not result.change:
        return f"{result.name} has that text already (version {result.version}). Nothing changed."
    facts = f"{counted(result.entries, 'entry')}, {size(result.size)}, version {result.version}"
    if result.still_in is None:
        costs = [*lost_lines(result.lost), how_to_undo(result.change)] if result.lost else []
        opening = f"Updated {result.name} ({facts}): change {result.change}."
        return "\n".join([opening, *costs, *cut_pin_lines(result.cut_pins)])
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
    return "\n".join(lines + lost_lines(result.lost) + cut_pin_lines(result.cut_pins))


def rules_edited(result: Updated) -> str:
    if not result.change:
        return "The rules have that text already. Nothing changed."
    whose = "all the user's AIs" if result.name == RULES else f"the AIs that were given {folder_of(result.name)}/"
    lines = [f"Rules updated for {whose}: change {result.change}."]
    if result.cut_rules:
        missed = some([repr(excerpt(line)) for line in result.cut_rules], 5)
        lines.append(
            f"They no longer all fit in a listing, so an AI may miss {missed}. Tell the user, and offer to shorten or "
            "merge rules."
        )
    return "\n".join(lines)
