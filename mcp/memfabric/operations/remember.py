"""Adding an entry: once, under its date, retiring what it replaces."""

from dataclasses import dataclass
from datetime import date

from memfabric.errors import Invalid, TooLarge
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document, Entry, outline
from memfabric.markdown.similar_names import close_names, plain
from memfabric.operations import guards as limits
from memfabric.operations import supersede
from memfabric.operations.advice.similar_entries import Placed, similar_entries
from memfabric.operations.view.view import Workspace
from memfabric.store.folder import StoredFile

_ROOM_FOR_A_NAME = 50


@dataclass(frozen=True)
class Remembered:
    name: str
    change: int | None  # None if nothing had to change.
    date: date
    added: bool
    known: bool  # The file had this text on this date already.
    outdated: bool  # What it had is superseded, and stays so.
    created: bool
    entries: int
    size: int
    version: str
    said_before: Entry | None  # The same text in the same file, on another date.
    superseded: tuple[Placed, ...]
    superseded_before: bool  # `replaces` found only what was superseded already.
    overfills_pin: bool  # The file is pinned, and too long for a listing to show whole.
    similar: tuple[Placed, ...]
    close_names: tuple[str, ...]

    @property
    def should_split(self) -> bool:
        return self.size > limits.COMFORTABLE_BYTES and self.entries > 1 and not names.is_archived(self.name)


def remember(
    workspace: Workspace,
    name: str,
    content: str,
    *,
    entry_date: date | str | None,
    description: str | None,
    pinned: bool | None,
    replaces: str | None,
    expires: date | str | None,
) -> Remembered:
    workspace.require_write_access()
    names.check_length(name)
    limits.check_entry(content)
    day = workspace.day(entry_date, "entry_date") or workspace.today()
    expiry = workspace.day(expires, "expires")
    description = _one_line(description)
    # Before the lock is taken, as hints need not be exact.
    similar = similar_entries(workspace, names.fold(name), content, day)
    likely = supersede.likely_holders(workspace, replaces) if replaces else set()

    with workspace.change("remember") as draft:
        path = draft.path_for(name)
        existing = draft.get(path)
        file = existing or StoredFile(path, f"# {names.title(path)}\n")
        text = _entry_text(content, file, day)
        if not text and (replaces or expiry or not existing or (description, pinned) == (None, None)):
            raise Invalid("The content is empty. Give the fact to remember, in a sentence or two.")
        repeats = _repeats(file, text)
        same_day = [entry for entry in repeats if entry.date == day]
        known = next((entry for entry in same_day if not entry.superseded), None)
        retired = []
        if replaces:
            found = supersede.others_quoted(draft.folder, replaces, likely, path, known)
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

    name = workspace.name_of(result)
    superseded = tuple(Placed(workspace.name_of(each.file), each.entry) for each in retired)
    shown = {(name, plain(text))} | {(each.name, plain(each.entry.content)) for each in superseded}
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
        overfills_pin=result.document.header.pinned and _overfills_pin(result.document, workspace.today()),
        similar=tuple(each for each in similar if (each.name, plain(each.entry.content)) not in shown)[:3],
        close_names=() if existing else tuple(close_names(name, workspace.store.folder.known_names())),
    )


def _overfills_pin(document: Document, today: date) -> bool:
    shown = (f"{entry.date}: {entry.content}" for entry in document.entries if entry.holds(today))
    return len("\n".join(shown)) > limits.PINNED_CHARACTERS - _ROOM_FOR_A_NAME


def _one_line(description: str | None) -> str | None:
    if description is not None and len(description) > limits.MAX_DESCRIPTION_CHARACTERS:
        raise TooLarge(f"A description may have {limits.MAX_DESCRIPTION_CHARACTERS} characters. Make it one line.")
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
    wanted = plain(text)
    return [entry for entry in file.document.entries if plain(entry.content) == wanted]
