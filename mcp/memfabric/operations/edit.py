"""Correcting, forgetting and rewriting, in a file or in the rules."""

from contextlib import suppress

from memfabric.errors import Invalid, Message, NotFound, TooLarge, Unreadable
from memfabric.markdown import edits
from memfabric.markdown.document import Document
from memfabric.markdown.identity import normalize
from memfabric.markdown.passages import excerpt
from memfabric.operations import guards
from memfabric.operations.losses import losses
from memfabric.operations.quotes import entries_quoted
from memfabric.operations.view.view import View
from memfabric.results import rules
from memfabric.results.limits import PAGE_BYTES
from memfabric.results.writing import Losses, Updated
from memfabric.settings import time_zone
from memfabric.store.draft import check_text
from memfabric.store.file import StoredFile


def update(view: View, name: str, content: str, *, old_text: str | None, version: str | None) -> Updated:
    forgetting = bool(old_text) and not content
    with view.change("forget" if forgetting else "update") as draft:
        try:
            file = view.files.open(name, draft)
        except NotFound as error:
            raise NotFound(Message("writing.not_for_new_files", error=error)) from None
        name = view.files.name_of(file.path)
        guards.check_version(name, file, version)
        text = _replace(name, file, old_text, content) if old_text else _rewrite(name, file, content, version)
        result = draft.write(file.path, text)
    lost = Losses() if old_text else losses([file.text], [text])
    still_in = _occurrences(view, old_text) if old_text and forgetting else None
    return _updated(name, draft.number, result, lost, still_in)


def save(view: View, name: str, text: str, version: str) -> Updated:
    """Store what a person made of the whole text in an editor."""
    guards.check_content(text)
    with view.change("update") as draft:
        file = view.files.open(name, draft)
        guards.check_version(view.files.name_of(file.path), file, version)
        result = draft.write(file.path, edits.rewrite(file.document, text, keep_header=False))
    return _updated(view.files.name_of(file.path), draft.number, result)


def edit_entry(view: View, name: str, position: int, text: str, version: str) -> Updated:
    """Change one entry's text, or with none forget the entry."""
    guards.check_entry(text)
    with view.change("update" if text.strip() else "forget") as draft:
        file = view.files.open(name, draft)
        guards.check_version(view.files.name_of(file.path), file, version)
        if not 0 <= position < len(file.document.entries):
            raise NotFound(Message("writing.no_such_entry", name=view.files.name_of(file.path), position=position))
        entry = file.document.entries[position]
        edited = edits.set_text(file.document, entry, text) if text.strip() else edits.remove(file.document, [entry])
        result = draft.write(file.path, edited)
    still_in = None if text.strip() else _occurrences(view, entry.content)
    return _updated(view.files.name_of(file.path), draft.number, result, still_in=still_in)


def delete(view: View, name: str, version: str | None) -> int:
    with view.change("delete") as draft:
        file = view.files.open(name, draft)
        guards.check_version(view.files.name_of(file.path), file, version)
        draft.delete(file.path)
    assert draft.number
    return draft.number


def edit_rules(view: View, content: str, *, old_text: str | None, version: str | None) -> Updated:
    check_text(content)
    with view.change("rules") as draft:
        home = view.rules()
        view.access.require(home.path)
        file = draft.get(home.path) or StoredFile(home.path, home.text)
        guards.check_version(Message("writing.the_rules"), file, version)
        if old_text:
            text = _replace("the rules", file, old_text, content)
        elif not content.strip():
            raise Invalid(Message("writing.empty_rules"))
        else:
            if version is None:
                guards.check_seen_whole(Message("writing.the_rules"), file)
                to_add = Message("writing.to_add_a_rule")
                guards.check_not_gutted("the rules", file, content, to_add=to_add)
            text = edits.rewrite(file.document, content, keep_header=False)
        result = draft.write(home.path, _checked_rules(text, file, whole=not old_text))
    return _updated(home.path, draft.number, result)


def _rewrite(name: str, file: StoredFile, content: str, version: str | None) -> str:
    guards.check_content(content)
    if version is None:
        to_add = Message("writing.to_add_a_fact")
        guards.check_not_gutted(name, file, content, to_add=to_add)
    guards.check_seen_whole(name, file)
    return edits.rewrite(file.document, content, keep_header=True)


def _replace(name: str, file: StoredFile, old_text: str, content: str) -> str:
    guards.check_entry(content)
    spans = edits.find_exactly(file.text, old_text)
    if not spans:
        near = entries_quoted([file], old_text) if old_text.strip() else []
        hint = (
            Message("writing.stored_as", text=excerpt(near[0].entry.content, 300))
            if near
            else Message("writing.read_again")
        )
        raise Invalid(Message("writing.old_text_missing", name=name, hint=hint))
    if len(spans) > 1:
        raise Invalid(Message("writing.old_text_repeated", name=name))
    ((start, end),) = spans
    if content:
        text = file.text[:start] + edits.in_style_of(file.document, content) + file.text[end:]
    else:
        text = edits.cut(file.document, start, end)
    if Document(text).outline.open_fence and not file.document.outline.open_fence:
        raise Invalid(Message("writing.open_fence"))
    return text


def _checked_rules(text: str, old: StoredFile, *, whole: bool) -> str:
    """The new rules, with the settings that a rewrite left out."""
    if len(text.encode()) > max(PAGE_BYTES, old.size):
        raise TooLarge(Message("writing.rules_too_large"))
    before, after = rules.settings_in(old.text), rules.settings_in(text)
    if after.get("timezone") and after["timezone"] != before.get("timezone"):
        time_zone(after["timezone"])
    left_out = [key for key in before if key not in after and (whole or key == "is_onboarded")]
    lines = "".join(f"{key}: {before[key]}\n" for key in left_out)
    return edits.append(Document(text), [lines]) if lines else text


def _occurrences(view: View, text: str) -> tuple[str, ...]:
    as_entries = Document(text).entries
    wanted = normalize(as_entries[0].content if len(as_entries) == 1 else text).rstrip(".")
    files = view.files.read_each(archive=True)
    found = [view.files.name_of(file.path) for file in files if wanted and wanted in normalize(file.text)]
    with suppress(Unreadable):
        if wanted and wanted in normalize(view.rules().text):
            found.append("the rules")
    return tuple(found)


def _updated(
    name: str,
    change: int | None,
    file: StoredFile,
    lost: Losses | None = None,
    still_in: tuple[str, ...] | None = None,
) -> Updated:
    entries, description = len(file.document.entries), file.document.header.description
    return Updated(name, change, file.version, entries, file.size, description, lost or Losses(), still_in)
