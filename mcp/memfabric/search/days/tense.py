"""Whether a sentence looks back or ahead, and so which year a date means that has none."""

import re
from contextlib import suppress
from datetime import date

from memfabric.search.days.periods import WEEKDAYS
from memfabric.search.days.written import Written

# In days from when it was told.
_JUST_NOW, _RECENT, _SOON, _A_WHILE = 14, 60, 92, 120

_AHEAD = (
    r"\b(?:will|won['’]t|going to|next|upcoming|due|until|deadline|plans?|planning|planned|scheduled|booked|"
    r"(?:need|needs|have|has|want|wants) to|expires?|starts|begins|leaves|flies|arrives|wird)\b|['’]ll\b|"
    r"\b(?:am|is|are|i['’]m|we['’]re) \w+ing\b|\bis (?:on|in)\b"
)
_OVER = r"\b(?:was|were|went|did|since|ago|happened|took place|died|war|seit)\b(?! (?:\w+ed|told|set)\b)"
# These may tell of preparing too: "bought tickets for 12 April".
_PAST_VERB = (
    r"\b(?:(?!need|speed|feed|wed\b)\w{2,}ed|had|got|met|saw|ran|won|lost|left|took|made|came|gave|flew|paid|"
    r"sold|bought|broke|began|found|spent|drove|wrote|ate)\b"
)
_NAMED_YEAR = {"last": -1, "this": 0, "next": 1}


def direction(sentence: str) -> int:
    """1 for ahead, -1 for back, and 0 where it is both or neither."""
    return _has(_AHEAD, sentence) - (_has(_OVER, sentence) or _has(_PAST_VERB, sentence))


def year_of(written: Written, told: date, sentence: str) -> int | None:
    before, after = sentence[: written.start].lower(), sentence[written.end :].lower()
    if named := re.match(r",? (?:of )?(last|this|next) year", after) or re.search(r"(last|this|next) year", before):
        return told.year + _NAMED_YEAR[named[1]]
    days = []
    for year in range(told.year - 1, told.year + 2):
        with suppress(ValueError):
            days.append(date(year, written.month, written.day or 1))
    if weekday := re.search(rf"({'|'.join(WEEKDAYS)}),? (?:the )?\Z", before):
        days = [day for day in days if WEEKDAYS[day.weekday()] == weekday[1]] or days
    last = max((day for day in days if day <= told), default=None)
    coming = min((day for day in days if day > told), default=None)
    chosen = _either(last, coming, told, sentence) if last and coming else last or coming
    return chosen.year if chosen else None


def _either(last: date, coming: date, told: date, sentence: str) -> date | None:
    behind, ahead = (told - last).days, (coming - told).days
    looks_ahead = _has(_AHEAD, sentence)
    if behind <= _JUST_NOW or (_has(_OVER, sentence) and not looks_ahead):
        return last
    if ahead <= _SOON:
        return coming
    if behind <= _RECENT:
        return None if looks_ahead else last
    if way := direction(sentence):
        return coming if way > 0 else last
    return coming if behind > _A_WHILE or looks_ahead else None


def _has(pattern: str, sentence: str) -> bool:
    return re.search(pattern, sentence, re.I) is not None
