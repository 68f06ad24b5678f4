"""Correcting, forgetting and rewriting in a file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from memfabric.errors import Invalid, NotFound, Unreadable
from memfabric.markdown import edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.merge import merge
from memfabric.markdown.passages import excerpt
from memfabric.store.file import StoredFile
from memfabric.topics import pins
from memfabric.topics.lookup import entries_quoted
from memfabric.topics.results.merging import Clash, Keep
from memfabric.topics.results.writing import Listed, Losses, Updated
from memfabric.topics.writing import guards
from memfabric.topics.writing.losses import losses
from memfabric.view.view import View

Choices = Mapping[int, Keep] | None

_MOST_COMPARED = 5  # More lines than this are a rewrite, rather than the correction of a fact.


def update(view: View, name: str, content: str, *, old_text: str | None, version: str | None) -> Updated:
    forgotten = "" if content else old_text or ""
    with view.change("forget" if forgotten else "update") as draft:
        try:
            file = view.files.open(name, draft)
        except NotFound as error:
            raise NotFound(f"{error} To start a new file, use remember.") from None
        name = view.files.name_of(file.path)
        guards.check_version(name, file, version)
        text = replaced(name, file, old_text, content) if old_text else _rewrite(name, file, content, version)
        result = draft.write(file.path, edits.settle_edited(file.document, text))
    unpinned = file.document.header.pinned and not result.document.header.pinned
    lost = Losses(unpinned=unpinned) if old_text else losses([file.text], [text])
    return replace(outcome(view, draft.number, file, result, forgotten=forgotten), lost=lost)


def save(view: View, name: str, text: str, version: str, *, base: str | None = None, keep: Choices = None) -> Updated:
    """Store what a person made of the whole text in an editor, merged with what others did since it was `base`."""
    guards.check_content(text)
    with view.change("update") as draft:
        file = view.files.open(name, draft)
        saved = as_saved(view.files.name_of(file.path), file, text, version, base, keep)
        result = draft.write(file.path, edits.settle_edited(file.document, saved))
    return replace(outcome(view, draft.number, file, result), merged=version != file.version or bool(keep))


def delete(view: View, name: str, version: str | None) -> int:
    with view.change("delete") as draft:
        file = view.files.open(name, draft)
        guards.check_version(view.files.name_of(file.path), file, version)
        draft.delete(file.path)
    assert draft.number
    return draft.number


def outcome(view: View, change: int | None, old: StoredFile, new: StoredFile, *, forgotten: str = "") -> Updated:
    """What an edit of a file comes to."""
    gone, come = _lines_only_in(old, new, view), "\n".join(entry.text for entry in _lines_only_in(new, old, view))
    gone = gone if len(gone) <= _MOST_COMPARED else []
    listed = Listed(
        cut_pins=pins.cut_pins(view, [new]) if change else (),
        outdated_pins=pins.still_pinned(view, gone, come),
        outdated_descriptions=() if forgotten else pins.still_described(view, gone, come, [new]),
    )
    still_in = _occurrences(view, forgotten) if forgotten else None
    return replace(as_updated(view.files.name_of(new.path), change, new, listed), still_in=still_in)


def _lines_only_in(one: StoredFile, other: StoredFile, view: View) -> list[Entry]:
    """The current lines that the other does not have, each as an entry."""
    today = view.today()
    own, others = (
        [line for entry in file.document.entries if entry.holds(today) for line in entry.content.splitlines()]
        for file in (one, other)
    )
    return [Entry(line) for line in sorted(set(own) - set(others))]


def as_saved(name: str, file: StoredFile, text: str, version: str, base: str | None, keep: Choices) -> str:
    ours = edits.rewrite(file.document, text, keep_header=False)
    if base is None or (version == file.version and keep is None):
        guards.check_version(name, file, version)
        return ours
    chosen = keep if keep and version == file.version else {}
    opened = edits.rewrite(file.document, base, keep_header=False)
    merged = merge(opened, ours, file.text, keep=lambda conflict: chosen.get(conflict.number, "both"))
    if any(conflict.number not in chosen for conflict in merged.conflicts):
        raise Clash(
            f"{name} was changed meanwhile, in the same place. Choose which version to keep.",
            merged.conflicts,
            file.version,
        )
    return merged.text


def _rewrite(name: str, file: StoredFile, content: str, version: str | None) -> str:
    guards.check_content(content)
    if version is None:
        to_add = "To add a fact, use remember. If you do mean to shorten the file, read it and pass its version."
        guards.check_not_gutted(name, file, content, to_add=to_add)
    guards.check_seen_whole(name, file)
    return edits.rewrite(file.document, content, keep_header=True)


def replaced(name: str, file: StoredFile, old_text: str, content: str) -> str:
    guards.check_entry(content)
    spans = edits.find_exactly(file.text, old_text)
    if not spans:
        near = entries_quoted([file], old_text) if old_text.strip() else []
        hint = (f"It is stored as {excerpt(near[0].entry.content, 300)!r}.") if near else ("Read it again.")
        raise Invalid(f"old_text does not occur in {name}. {hint} Copy the text exactly.")
    if len(spans) > 1:
        raise Invalid(f"old_text occurs more than once in {name}. Give more of the text around it.")
    ((start, end),) = spans
    if content == old_text:  # That is how a wording in conflict is confirmed.
        quoted = (entry for entry in file.document.entries if entry.start < end and start < entry.end)
        text = edits.settle(file.document, [entry for entry in quoted if entry.conflict])
    elif content:
        text = file.text[:start] + edits.in_style_of(file.document, content) + file.text[end:]
    else:
        text = edits.cut(file.document, start, end)
    guards.check_structure(file.document, Document(text), old_text)
    return text


def _occurrences(view: View, text: str) -> tuple[str, ...]:
    as_entries = Document(text).entries
    wanted = normalize(as_entries[0].content if len(as_entries) == 1 else text).rstrip(".")
    files = view.files.read_each(archive=True)
    found = [view.files.name_of(file.path) for file in files if wanted and wanted in normalize(file.text)]
    with suppress(Unreadable):
        if wanted and wanted in normalize(view.rules().text):
            found.append("the rules")
    return tuple(found)


def as_updated(name: str, change: int | None, file: StoredFile, listed: Listed) -> Updated:
    entries, description = len(file.document.entries), file.document.header.description
    return Updated(name, change, file.version, entries, file.size, description, listed=listed)
