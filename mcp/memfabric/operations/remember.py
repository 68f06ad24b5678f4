"""Adding an entry: once, under its date, retiring what it replaces."""

from datetime import date

from memfabric.errors import Invalid, Message, TooLarge
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document, Entry, outline
from memfabric.markdown.identity import normalize, wording
from memfabric.operations import guards, supersede
from memfabric.operations.advice.similar_entries import similar_entries
from memfabric.operations.view.view import View
from memfabric.results.limits import MAX_DESCRIPTION_CHARACTERS, PINNED_CHARACTERS
from memfabric.results.writing import Placed, Remembered
from memfabric.store.file import StoredFile

_ROOM_FOR_A_NAME = 50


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
) -> Remembered:
    view.require_write_access()
    names.check_length(name)
    guards.check_entry(content)
    day = view.day(entry_date, "entry_date") or view.today()
    expiry = view.day(expires, "expires")
    description = _one_line(description)
    # Before the lock is taken, as hints need not be exact.
    similar = similar_entries(view, names.fold(name), content, day)
    likely = view.text.likely_holders(replaces) if replaces else set()

    with view.change("remember") as draft:
        path = draft.path_for(name)
        existing = draft.get(path)
        file = existing or StoredFile(path, f"# {names.title(path)}\n")
        text = _entry_text(content, file, day)
        if not text and (replaces or expiry or not existing or (description, pinned) == (None, None)):
            raise Invalid(Message("writing.empty_entry"))
        repeats = _repeats(file, text)
        same_day = [entry for entry in repeats if entry.date == day]
        known = next((entry for entry in same_day if not entry.superseded), None)
        retired = []
        if replaces:
            found = supersede.others_quoted(view.files, replaces, likely, path, known)
            retired = supersede.retire(draft, found, replaces, path, text, known, day)
        if same_day and not (known or retired):  # A call sent again must not bring back what was superseded since.
            known = same_day[0]

        document = (draft.get(path) or file).document
        if text and not known:
            document = Document(edits.append(document, [edits.new_entry(text, day, expiry)]))
        elif known and expiry and expiry != known.expires:
            moved = document.entries[file.document.entries.index(known)]
            document = Document(edits.set_expiry(document, moved, expiry))
        result = draft.write(path, edits.set_header(document, description=description, pinned=pinned))

    name = view.files.name_of(result.path)
    superseded = tuple(Placed(view.files.name_of(each.file.path), each.entry) for each in retired)
    shown = {(name, normalize(text))} | {(each.name, wording(each.entry)) for each in superseded}
    return Remembered(
        name=name,
        change=draft.number,
        date=day,
        added=bool(text) and not known,
        known=bool(known),
        outdated=bool(known and known.superseded),
        created=not existing,
        entries=len(result.document.entries),
        size=result.size,
        version=result.version,
        said_before=next((entry for entry in reversed(repeats) if entry.date != day), None),
        superseded=superseded,
        superseded_before=bool(replaces) and not retired,
        overfills_pin=result.document.header.pinned and _overfills_pin(result.document, view.today()),
        similar=tuple(each for each in similar if (each.name, wording(each.entry)) not in shown)[:3],
        close_names=() if existing else tuple(view.files.close_names(name)),
        namesakes=() if existing else _namesakes(view, path),
    )


def _namesakes(view: View, path: str) -> tuple[str, ...]:
    found = view.files.namesakes(names.stem(names.fold(path)))
    return tuple(each.name for each in found if names.folder_of(each.path) != names.folder_of(path))[:3]


def _overfills_pin(document: Document, today: date) -> bool:
    shown = (f"{entry.date}: {entry.content}" for entry in document.entries if entry.holds(today))
    return len("\n".join(shown)) > PINNED_CHARACTERS - _ROOM_FOR_A_NAME


def _one_line(description: str | None) -> str | None:
    if description is not None and len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise TooLarge(Message("writing.description_too_long", limit=MAX_DESCRIPTION_CHARACTERS))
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
