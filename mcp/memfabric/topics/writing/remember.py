"""Adding an entry: once, under its date, retiring what it replaces."""

from datetime import date
from typing import Any

from memfabric.errors import Invalid, TooLarge
from memfabric.markdown import edits, ids, names
from memfabric.markdown.document import Document, Entry, outline
from memfabric.markdown.identity import normalize, wording
from memfabric.store.file import StoredFile
from memfabric.store.limits import MAX_DESCRIPTION_CHARACTERS
from memfabric.store.spaces import Level
from memfabric.topics import pins
from memfabric.topics.advice.close_topics import close_topics
from memfabric.topics.advice.similar_entries import similar_entries
from memfabric.topics.results.writing import Listed, Placed, Remembered
from memfabric.topics.writing import echoes, guards, supersede
from memfabric.view.view import View


def remember(
    view: View,
    name: str,
    content: str,
    *,
    entry_date: date | str | None,
    description: str | None,
    pinned: bool | None,
    replaces: str | None,
    expires: date | str | None,
    superseded: bool = False,
) -> Remembered:
    view.require_write_access()
    names.check_length(name)
    guards.check_entry(content)
    today = view.today()
    day = view.day(entry_date, "entry_date") or today
    expiry = view.day(expires, "expires")
    description = _one_line(description)
    echo = echoes.echoed(content)
    # Before the lock is taken, as hints need not be exact.
    similar = similar_entries(view, view.files.likely_name(name), echo.text if echo else content, day)
    likely = view.text.likely_holders(replaces) if replaces else set()
    if echo and not (replaces or pinned or expiry or superseded) and (source := echoes.source(view, echo, name)):
        name, description = source, None

    with view.change("remember") as draft:
        path = draft.path_for(name)
        existing = draft.get(path)
        file = existing or StoredFile(path, f"# {names.title(path)}\n")
        text = _entry_text(content, file, day)
        if not text and (replaces or expiry or superseded or not existing or (description, pinned) == (None, None)):
            raise Invalid("The content is empty. Give the fact to remember, in a sentence or two.")
        repeats = _repeats(file, text)
        same = [entry for entry in file.document.entries if echoes.is_echo(echo, entry)]
        text = same[0].content if same else text
        same = same or [entry for entry in repeats if entry.date == day]
        known = next((entry for entry in same if not entry.superseded), None)
        retired, new_id = [], ids.new_id()
        if replaces:
            found = supersede.others_quoted(view, replaces, likely, path, known)
            retired = supersede.outdated(found, replaces, path, text, known, day)
            supersede.retire(draft, retired, day, today, known.id if known else new_id)
        if same and not (known or retired):  # A call sent again must not bring back what was superseded since.
            known = same[0]

        document = (draft.get(path) or file).document
        settles = bool(known and known.conflict and view.access.may(path))
        if known:
            # Nobody said when the fact ended, so the mark has no day. Only a paragraph's must have one.
            mark = superseded and (known.has_heading or today)
            document = _confirmed(document, known, expiry, mark, settles=settles)
        elif text:
            entry = edits.new_entry(text, day, entry_id=new_id, expires=expiry, superseded=superseded)
            document = Document(edits.append(document, [entry]))
        result = draft.write(path, edits.set_header(document, description=description, pinned=pinned))

    name = view.files.name_of(result.path)
    placed = tuple(Placed(view.files.name_of(each.file.path), each.entry) for each in retired)
    old = [each.entry for each in retired]
    listed = Listed(
        cut_pins=pins.cut_pins(view, [result]) if draft.number else (),
        outdated_pins=pins.still_pinned(view, old, text),
        outdated_descriptions=pins.still_described(view, old, text, draft.written),
    )
    shown = {(name, normalize(text))} | {(each.name, wording(each.entry)) for each in listed.outdated_pins}
    shown |= {(view.files.name_of(each.file.path), wording(each.whole or each.entry)) for each in retired}
    return Remembered(
        name=name,
        change=draft.number,
        date=(known and known.date) or day,
        added=bool(text) and not known,
        known=bool(known),
        outdated=bool(known and known.superseded),
        created=not existing,
        entries=len(result.document.entries),
        size=result.size,
        version=result.version,
        said_before=next((entry for entry in reversed(repeats) if entry.date != day), None),
        superseded=placed,
        superseded_before=bool(replaces) and not retired,
        overfills_pin=name in listed.cut_pins,
        similar=()
        if superseded
        else tuple(each for each in similar if (each.name, wording(each.entry)) not in shown)[:3],
        close_names=() if existing else close_topics(view, name, description),
        namesakes=() if existing else _namesakes(view, path),
        known_as=known,
        settled=settles,
        superseded_item=any(each.entry != each.whole for each in retired),
        as_history=superseded and not (known and known.superseded),
        told_ahead=_told_ahead(result.document, today),
        listed=listed,
    )


def _confirmed(
    document: Document, known: Entry, expiry: date | None, superseded: date | bool, *, settles: bool
) -> Document:
    """With the marks that a call gives to an entry that was there already."""
    changes: dict[str, Any] = {"conflict": False} if settles else {}
    if expiry and expiry != known.expires:
        changes["expires"] = expiry
    if superseded and not known.superseded:
        changes |= {"superseded": True, "superseded_on": None if superseded is True else superseded}
    entry = document.by_id.get(known.id)
    return Document(edits.set_marks(document, [entry], **changes)) if entry and changes else document


def _told_ahead(document: Document, today: date) -> Entry | None:
    last = document.last_told
    return last if last and last.date and (last.date - today).days > 1 else None  # Tomorrow is today somewhere.


def _namesakes(view: View, path: str) -> tuple[str, ...]:
    found = view.files.namesakes(names.stem(names.fold(path)))
    elsewhere = (each for each in found if names.folder_of(each.path) != names.folder_of(path))
    return tuple(each.name for each in elsewhere if view.access.may(each.path, Level.APPEND))[:3]


def _one_line(description: str | None) -> str | None:
    if description is not None and len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise TooLarge(f"A description may have {MAX_DESCRIPTION_CHARACTERS} characters. Make it one line.")
    return description and " ".join("".join(c if c.isprintable() else " " for c in description).split())


def _entry_text(content: str, file: StoredFile, day: date) -> str:
    """The content without the headings that the file and the entry have of their own."""
    content = edits.trimmed(content.removeprefix("\ufeff"))
    content = content if "\n" in content else content.strip()
    title = file.document.title
    titles = {names.kebab(names.title(file.path)), names.kebab(title.text if title else "")} - {""}
    position = 0
    for heading in outline(content).headings[:2]:
        as_entry = Document(f"## {heading.text}\nx").entries[0]
        is_own_date = as_entry.date == day and not (as_entry.label or as_entry.expires or as_entry.superseded)
        is_title = heading.level == 1 and names.kebab(heading.text) in titles
        if content[position : heading.start].strip() or not (is_own_date or is_title):
            break
        position = heading.end
    return edits.as_entry_text(content[position:])


def _repeats(file: StoredFile, text: str) -> list[Entry]:
    wanted = normalize(text)
    return [entry for entry in file.document.entries if wording(entry) == wanted]
