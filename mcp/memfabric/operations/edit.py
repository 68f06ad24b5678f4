"""Correcting, forgetting and rewriting, in a file or in the rules."""

from contextlib import suppress
from dataclasses import dataclass, field

from memfabric.errors import Invalid, NotFound, TooLarge, Unreadable
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document
from memfabric.markdown.similar_names import plain
from memfabric.operations import guards as limits
from memfabric.operations.losses import Losses, losses
from memfabric.operations.quotes import entries_quoted, excerpt
from memfabric.operations.view.view import Workspace
from memfabric.results import rules
from memfabric.store.draft import check_text
from memfabric.store.folder import StoredFile


@dataclass(frozen=True)
class Updated:
    name: str
    change: int | None  # None if the text was like this already.
    version: str
    entries: int
    size: int
    description: str
    lost: Losses = field(default_factory=Losses)
    still_in: tuple[str, ...] | None = None  # After forgetting: the files in which the text still occurs.


def update(workspace: Workspace, name: str, content: str, *, old_text: str | None, version: str | None) -> Updated:
    forgetting = bool(old_text) and not content
    with workspace.change("forget" if forgetting else "update") as draft:
        try:
            file = workspace.open(name, draft)
        except NotFound as error:
            raise NotFound(f"{error} To start a new file, use remember.") from None
        name = workspace.name_of(file)
        limits.check_version(name, file, version)
        text = _replace(name, file, old_text, content) if old_text else _rewrite(name, file, content, version)
        result = draft.write(file.path, text)
    lost = Losses() if old_text else losses([file.text], [text])
    still_in = _occurrences(workspace, old_text) if old_text and forgetting else None
    return _updated(name, draft.number, result, lost, still_in)


def save(workspace: Workspace, name: str, text: str, version: str) -> Updated:
    """Store what a person made of the whole text in an editor."""
    limits.check_content(text)
    with workspace.change("update") as draft:
        file = workspace.open(name, draft)
        limits.check_version(workspace.name_of(file), file, version)
        result = draft.write(file.path, edits.rewrite(file.document, text, keep_header=False))
    return _updated(workspace.name_of(file), draft.number, result)


def edit_entry(workspace: Workspace, name: str, position: int, text: str, version: str) -> Updated:
    """Change one entry's text, or with none forget the entry."""
    limits.check_entry(text)
    with workspace.change("update" if text.strip() else "forget") as draft:
        file = workspace.open(name, draft)
        limits.check_version(workspace.name_of(file), file, version)
        if not 0 <= position < len(file.document.entries):
            raise NotFound(f"{workspace.name_of(file)} has no entry {position}. Read it again.")
        entry = file.document.entries[position]
        edited = edits.set_text(file.document, entry, text) if text.strip() else edits.remove(file.document, [entry])
        result = draft.write(file.path, edited)
    still_in = None if text.strip() else _occurrences(workspace, entry.content)
    return _updated(workspace.name_of(file), draft.number, result, still_in=still_in)


def delete(workspace: Workspace, name: str, version: str | None) -> int:
    with workspace.change("delete") as draft:
        file = workspace.open(name, draft)
        limits.check_version(workspace.name_of(file), file, version)
        draft.delete(file.path)
    assert draft.number
    return draft.number


def edit_rules(workspace: Workspace, content: str, *, old_text: str | None, version: str | None) -> Updated:
    check_text(content)
    with workspace.change("rules") as draft:
        file = draft.get(names.RULES) or StoredFile(names.RULES, rules.default_rules())
        limits.check_version("The rules file", file, version)
        if old_text:
            text = _replace("the rules", file, old_text, content)
        elif not content.strip():
            raise Invalid("The new content is empty. Remove only the rules that should go.")
        else:
            if version is None:
                limits.check_seen_whole("The rules file", file)
                to_add = "To add a rule, give a line of the rules as old_text, and it plus the new rule as content."
                limits.check_not_gutted("the rules", file, content, to_add=to_add)
            text = edits.rewrite(file.document, content, keep_header=False)
        result = draft.write(names.RULES, _checked_rules(text, file, whole=not old_text))
    return _updated(names.RULES, draft.number, result)


def _rewrite(name: str, file: StoredFile, content: str, version: str | None) -> str:
    limits.check_content(content)
    if version is None:
        to_add = "To add a fact, use remember. If you do mean to shorten the file, read it and pass its version."
        limits.check_not_gutted(name, file, content, to_add=to_add)
    limits.check_seen_whole(name, file)
    return edits.rewrite(file.document, content, keep_header=True)


def _replace(name: str, file: StoredFile, old_text: str, content: str) -> str:
    limits.check_entry(content)
    spans = edits.find_exactly(file.text, old_text)
    if not spans:
        near = entries_quoted([file], old_text) if old_text.strip() else []
        hint = f"It is stored as {excerpt(near[0].entry.content, 300)!r}." if near else "Read it again."
        raise Invalid(f"old_text does not occur in {name}. {hint} Copy the text exactly.")
    if len(spans) > 1:
        raise Invalid(f"old_text occurs more than once in {name}. Give more of the text around it.")
    ((start, end),) = spans
    if content:
        text = file.text[:start] + edits.in_style_of(file.document, content) + file.text[end:]
    else:
        text = edits.cut(file.document, start, end)
    if Document(text).outline.open_fence and not file.document.outline.open_fence:
        raise Invalid("That would leave a code fence open, which swallows the entries after it. Close it.")
    return text


def _checked_rules(text: str, old: StoredFile, *, whole: bool) -> str:
    """The new rules, with the settings that a rewrite left out."""
    if len(text.encode()) > max(limits.PAGE_BYTES, old.size):
        raise TooLarge("The rules may have 30 KB at most, as every AI reads them. Keep facts in memory files.")
    before, after = rules.settings_in(old.text), rules.settings_in(text)
    if after.get("timezone") and after["timezone"] != before.get("timezone"):
        rules.zone(after["timezone"])
    left_out = [key for key in before if key not in after and (whole or key == "is_onboarded")]
    lines = "".join(f"{key}: {before[key]}\n" for key in left_out)
    return edits.append(Document(text), [lines]) if lines else text


def _occurrences(workspace: Workspace, text: str) -> tuple[str, ...]:
    as_entries = Document(text).entries
    wanted = plain(as_entries[0].content if len(as_entries) == 1 else text).rstrip(".")
    files = workspace.store.folder.read_each(archive=True)
    found = [workspace.name_of(file) for file in files if wanted and wanted in plain(file.text)]
    with suppress(Unreadable):
        if wanted and wanted in plain(workspace.rules().text):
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
