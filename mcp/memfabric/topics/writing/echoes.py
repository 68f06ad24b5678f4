"""Telling that what a model asks to remember is an entry that it has just been shown."""

import re

from memfabric.markdown import marks
from memfabric.markdown.document import Entry
from memfabric.markdown.identity import wording
from memfabric.topics.advice.similar_entries import close_entries
from memfabric.topics.advice.subjects import Subjects
from memfabric.view.view import View

# An entry as a search, a listing, a hint or a read shows it: perhaps its file, then its date and marks.
_AS_SHOWN = re.compile(
    r"\s*(?:# .*\n+)?(?:[-*] |## )?(?:[\w/-]+, )?(?P<told>\d{4}-\d\d-\d\d|undated)(?: \([^()\n]*\))*:?\s+(?=\S)"
)


def echoed(content: str) -> Entry | None:
    """The entry that the content is, if a model has copied it from a reply."""
    shown = _AS_SHOWN.match(content)
    return Entry(content[shown.end() :], marks.read(shown["told"]).date) if shown else None


def is_echo(echo: Entry | None, entry: Entry) -> bool:
    return echo is not None and echo.date == entry.date and wording(echo) == wording(entry)


def source(view: View, echo: Entry, name: str) -> str | None:
    """The topic that it was copied from, unless that is `name` itself or about someone else."""
    holders = [each.name for each in close_entries(view, echo.text, echo.date) if is_echo(echo, each.entry)]
    if view.files.find(name) in map(view.files.find, holders):
        return None
    return next((each for each in holders if not Subjects(view).differ(name, each)), None)
