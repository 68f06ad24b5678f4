"""`remember`: adding an entry once, under its date, retiring what it replaces, and the reply that says so."""

import datetime
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from memfabric.errors import Conflict, Invalid, MemFabricError
from memfabric.markdown import edits, ids, marks, names, schedule
from memfabric.markdown.document import Document, Entry, outline
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import split_quote
from memfabric.store.file import StoredFile
from memfabric.store.limits import COMFORTABLE_BYTES
from memfabric.store.spaces import Level
from memfabric.text import STOPS, WIDE_STOPS, for_model
from memfabric.topics import projects
from memfabric.topics.lookup import Finder, Placed, Reference, ShortIds, short_ids
from memfabric.topics.opening import standing
from memfabric.topics.opening.standing import cut_pin_lines
from memfabric.topics.phrasing import counted, dated, size
from memfabric.topics.writing import guards, supersede
from memfabric.topics.writing.hints import LONGEST_LINE, close_topics, may_outdate
from memfabric.view.view import View

# How a reply starts an entry: perhaps with its file, then with its date and marks.
_AS_SHOWN = re.compile(
    r"\s*(?:# .*\n+)?(?:[-*] |## )?(?:[\w/-]+, )?(?P<told>\d{4}-\d\d-\d\d|undated)(?: \([^()\n]*\))*:?\s+(?=\S)"
)

_SEVERAL_FACTS = re.compile(rf"[{STOPS}{WIDE_STOPS};]\s*\S|\n|, | and ")


@dataclass(frozen=True)
class Remembered:
    """What `remember` did, and what it noticed."""

    name: str
    change: int | None  # None if nothing had to change.
    entry: Entry | None  # As it is stored now. None if only the header was set.
    date: datetime.date
    added: bool
    known: bool  # The file had this text on this date already.
    outdated: bool  # What it had was superseded before this call, and stays so.
    created: bool
    entries: int
    size: int
    version: str
    said_before: Entry | None  # The same text in the same file, on another date.
    superseded: tuple[Placed, ...]
    superseded_item: bool  # What was superseded was one item of an entry, whose others still hold.
    superseded_before: bool  # `replaces` found only what was superseded already.
    kept: Placed | None  # The entry that `keep` became.
    settled: bool  # What it had was marked as in conflict, and no longer is.
    may_outdate: tuple[Placed, ...]  # The live entries that it is likeliest to outdate. Nothing is claimed of them.
    close_names: tuple[str, ...]
    namesakes: tuple[str, ...]  # The files of other folders that have the new file's name.
    told_ahead: Entry | None  # An entry of the file with a date that is still to come.
    cut_pins: tuple[str, ...]  # If it wrote to a pinned file, those that a listing cannot show whole.

    @property
    def id(self) -> str | None:
        return self.entry.id if self.entry else None

    @property
    def should_split(self) -> bool:
        return self.size > COMFORTABLE_BYTES and self.entries > 1 and not names.is_archived(self.name)


def remember(
    view: View,
    name: str,
    content: str,
    *,
    entry_date: datetime.date | str | None = None,
    description: str | None = None,
    pinned: bool | None = None,
    replaces: str | None = None,
    keep: str | None = None,
    expires: datetime.date | str | None = None,
    superseded: bool = False,
    kind: str | None = None,
    when: datetime.date | str | None = None,
    repeats: str | None = None,
    allow_keys: bool = False,
) -> Remembered:
    """Append a dated entry, creating the file if needed. With no content, set the header alone."""
    view.require_write_access()
    names.check_length(name)
    guards.check_entry(content)
    if not allow_keys:
        guards.check_no_key(name, content, keep, description)
    if keep and not replaces:
        raise Invalid(
            "keep is what still holds of the entry that replaces retires. Give replaces too, or leave it out."
        )
    today = view.today()
    day = view.day(entry_date, "entry_date") or today
    description = guards.as_description(description)
    fields = guards.as_marks(kind, when, repeats)
    if expiry := view.day(expires, "expires"):
        fields["expires"] = expiry
    if superseded:  # Nobody said when the fact ended, so the mark has no day.
        fields["superseded"] = True
    if replaces or "^m-" in content:
        view.refresh()
    if (copied := _copied_entry(view, content)) and not (replaces or pinned or fields):
        name, description = copied.name, description if view.files.find(name) == view.files.find(copied.name) else None
    check_folder_is_clear(view, name)
    view = projects.for_topic(view, name)

    with view.change("remember") as draft:
        path = draft.path_for(name)
        existing = draft.get(path)
        file = existing or StoredFile(path, f"# {names.title(path, name)}\n")
        text = _entry_text(content, file, day)
        if not text and (replaces or fields or not existing or (description, pinned) == (None, None)):
            raise Invalid("The content is empty. Give the fact to remember, in a sentence or two.")
        with_its_words = _with_words(file, text)
        same = _shown_as(content, file, copied) or [entry for entry in with_its_words if entry.date == day]
        text = same[0].content if same else text
        known = next((entry for entry in same if not entry.superseded), None)
        entry_id = known.id if known else ids.new_id()

        meant = supersede.replaced_by(Finder(view, draft), replaces, path, text, known, day) if replaces else []
        advice = for_model(
            "To keep the older fact as history, send this call again with superseded true and no replaces."
        )
        supersede.check_not_newer(meant, day, today, advice=advice)
        if not keep:
            supersede.check_not_partly_quoted(view, meant, advice="Put whatever of it still holds in keep.")
        retired = supersede.retire(view, draft, meant, day=day, successor=entry_id, keep=keep)
        if same and not (known or retired.entries):  # A call sent again must not bring back what was superseded since.
            known, entry_id = same[0], same[0].id

        document = (draft.get(path) or file).document
        settles = bool(known and known.conflict and view.access.may(path))
        guards.check_repeats(fields, known)
        if known:
            changes = fields | {"conflict": False} if settles else fields
            is_named = bool(retired.entries) and view.access.may(path)
            document = _marked(document, entry_id, changes, is_named=is_named)
        elif text:
            document = document.with_text(
                edits.append(document, [edits.new_entry(text, day, entry_id=entry_id, **fields)])
            )
        result = draft.write(path, edits.set_header(document, description=description, pinned=pinned))

    name, entry = view.files.name_of(result.path), result.document.by_id.get(entry_id)
    shown: tuple[Placed, ...] = ()
    if entry and not entry.superseded and not known and not names.is_archived(path):
        # Another copy of the retired fact, such as a pinned one, is found by the retired words.
        words = "\n".join([text, *(each.entry.content for each in retired.entries)])
        besides = {entry_id, *(each.whole.id for each in meant), retired.kept.entry.id if retired.kept else ""}
        shown = may_outdate(view, result, words, besides=besides)
    return Remembered(
        name=name,
        change=draft.number,
        entry=entry,
        date=(known and known.date) or day,
        added=bool(text) and not known,
        known=bool(known),
        outdated=bool(known and known.superseded),
        created=not existing,
        entries=len(result.document.entries),
        size=result.size,
        version=result.version,
        said_before=next((entry for entry in reversed(with_its_words) if entry.date != day), None),
        superseded=retired.entries,
        superseded_item=retired.is_item,
        superseded_before=bool(replaces) and not retired.entries,
        kept=retired.kept,
        settled=settles,
        may_outdate=shown,
        close_names=() if existing else close_topics(view, name, description),
        namesakes=() if existing else _namesakes(view, path),
        told_ahead=_told_ahead(result.document, today),
        cut_pins=standing.cut_pins(view, draft.written) if draft.number else (),
    )


def _copied_entry(view: View, content: str) -> Placed | None:
    """Return the entry that the content is, if a model has copied it from a reply with its id."""
    start, _, quote = Reference.parse(content)
    if not start:
        return None
    finder = Finder(view)
    try:
        found = finder.whole_entry(content)
    except MemFabricError:
        return None
    shown = _AS_SHOWN.match(quote)
    readings = {normalize(quote), normalize(quote.removeprefix("- ")), normalize(quote[shown.end() :] if shown else "")}
    return finder.placed(found) if wording(found.entry) in readings else None


def _shown_as(content: str, file: StoredFile, copied: Placed | None) -> list[Entry]:
    """Return the file's entries that the content is a copy of, as its id or the date before its words shows."""
    if copied and copied.entry in file.document.entries:
        return [copied.entry]
    shown = _AS_SHOWN.match(content)
    if not shown:
        return []
    told = marks.read(shown["told"]).date
    return [entry for entry in _with_words(file, content[shown.end() :]) if entry.date == told]


def _with_words(file: StoredFile, text: str) -> list[Entry]:
    wanted = normalize(text)
    return [entry for entry in file.document.entries if wording(entry) == wanted]


def _marked(document: Document, entry_id: str, fields: dict[str, Any], *, is_named: bool) -> Document:
    """Give a call's marks to an entry that was there already. One that another entry names gets its id written."""
    entry = document.by_id.get(entry_id)
    changes = {field: value for field, value in fields.items() if entry and getattr(entry, field) != value}
    return (
        document.with_text(edits.set_marks(document, [entry], **changes))
        if entry and (changes or is_named)
        else document
    )


def _told_ahead(document: Document, today: datetime.date) -> Entry | None:
    last = document.last_told
    return last if last and last.date and (last.date - today).days > 1 else None  # Tomorrow is today somewhere.


def check_folder_is_clear(view: View, name: str) -> None:
    """Refuse a bare name that would start a topic in the home folder while another folder has that topic.

    Others may read the home folder, so a fact that was meant for the other topic must not land there.
    """
    if not view.spaces.home or "/" in name or view.files.find(name):
        return
    path = view.files.path_for(name)
    if others := [other for other in _namesakes(view, path) if not names.is_archived(other)]:
        raise Conflict(
            f"{name} could mean {' or '.join(others)}, or a new topic {names.fold(path)}. "
            "Send the call again with the one that you mean, in full."
        )


def _namesakes(view: View, path: str) -> tuple[str, ...]:
    found = view.files.namesakes(names.stem(names.fold(path)))
    elsewhere = (each for each in found if names.folder_of(each.path) != names.folder_of(path))
    return tuple(each.name for each in elsewhere if view.access.may(each.path, Level.APPEND))[:3]


def _entry_text(content: str, file: StoredFile, day: datetime.date) -> str:
    """Return the content without the headings that the file and the entry have of their own."""
    content = edits.trimmed(content)
    content = content if "\n" in content else content.strip()
    title = file.document.title
    titles = {names.kebab(names.title(file.path)), names.kebab(title.text if title else "")} - {""}
    position = 0
    for heading in outline(content).headings[:2]:
        reading = marks.read(split_quote(heading.text)[0])
        is_own_date = reading.date == day and not (reading.label or reading.fields)
        is_title = heading.level == 1 and names.kebab(heading.text) in titles
        if content[position : heading.start].strip() or not (is_own_date or is_title):
            break
        position = heading.end
    return guards.as_entry_text(content[position:])


def remember_reply(view: View, result: Remembered) -> str:
    today = view.today()
    own = [Placed(result.name, result.entry)] if result.entry else []
    short = short_ids(view, [*own, *result.may_outdate, *filter(None, [result.kept])])
    lines = [_what_was_saved(result, short), *_about_the_entry(result, today), *_retired_lines(result, short, today)]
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
    return "\n".join(lines + _may_outdate_lines(result, short, today))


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
            f"An entry's date is the day it was told: correct it{for_model(' with update_memory')}."
        )
    if result.added and result.said_before:
        lines.append(f"The same text is also there under {dated(result.said_before, today)}.")
    return lines


def _retired_lines(result: Remembered, short: ShortIds, today: date) -> list[str]:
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
        advice = for_model(" If part of it still holds, send this call again with that in keep.")
        lines.append(f"ALL of {what} is retired.{advice}")
    return lines


def _may_outdate_lines(result: Remembered, short: ShortIds, today: date) -> list[str]:
    """List stored entries under their files' names. Only one that was told after the new entry shows its date."""
    if not (result.entry and result.may_outdate):
        return []

    def told_later(each: Placed) -> bool:
        return bool(each.entry.date and result.date < each.entry.date <= today)

    advice = (
        " If the new fact makes any untrue, or completes a plan or to-do, call "
        f'reorganize with [{{"type":"supersede","entries":[their ids],"by":"{short.of(result.name, result.entry)}"}}], '
        "and keep for any part that still holds. Otherwise do nothing."
    )
    if any(each.entry.repeats for each in result.may_outdate):
        advice += " Supersede one that repeats only if it has ended for good. To tick off one occurrence, use mark."
    if any(map(told_later, result.may_outdate)):
        advice += "\nIf one that was told later outdates the new entry, send this call again with superseded true."
    lines = [f"Stored notes that may be related.{for_model(advice)}"]
    for name in dict.fromkeys(each.name for each in result.may_outdate):
        lines.append(f"{name}:")
        for each in (each for each in result.may_outdate if each.name == name):
            told = f"(told later, {each.entry.date}) " if told_later(each) else ""
            repeats = _repeats(each.entry, today)
            lines.append(f"- {told}{repeats}{excerpt(each.entry.content, LONGEST_LINE)} {short.of(name, each.entry)}")
    return lines


def _repeats(entry: Entry, today: date) -> str:
    """Say how often an entry repeats, and for a to-do which marks move it on to its next time."""
    if not entry.repeats:
        return ""
    words = f"repeats {schedule.repeats_in_words(entry.repeats)}"
    if entry.kind == "todo" and entry.when and (following := schedule.after_next(entry.when, entry.repeats, today)):
        when, repeats = following
        due = next(schedule.occurrences(entry.when, entry.repeats, today))
        marks = f"when={schedule.format_when(when)}" + (f", repeats={repeats}" if repeats != entry.repeats else "")
        words += for_model(f"; once the one due {due.first} is done, mark {marks}")
    return f"({words}) "
