"""The rules: changing them for a model or a person, and showing them in full."""

from collections.abc import Callable
from dataclasses import replace

from memfabric.errors import Invalid, TooLarge
from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document
from memfabric.markdown.identity import normalize
from memfabric.markdown.items import BULLET
from memfabric.markdown.names import RULES, folder_of
from memfabric.markdown.passages import excerpt
from memfabric.settings import time_zone
from memfabric.store import rules
from memfabric.store.draft import check_text
from memfabric.store.file import StoredFile
from memfabric.store.limits import PAGE_BYTES
from memfabric.store.rules import SETTING, Rules
from memfabric.topics.opening import standing
from memfabric.topics.phrasing import some
from memfabric.topics.writing import guards
from memfabric.topics.writing.edit import Choices, Updated, as_saved, replaced
from memfabric.view.view import View


def edit_rules(view: View, content: str, *, old_text: str | None, version: str | None) -> Updated:
    def edited(file: StoredFile) -> str:
        guards.check_version("The rules file", file, version)
        guards.check_no_key(content, stored=file.text)
        if old_text:
            return _with_settings(replaced(view, "the rules", file, old_text, content), file, whole=False)
        _check_not_empty(content)
        if version is None:
            guards.check_seen_whole("The rules file", file)
            guards.check_not_gutted(
                "the rules",
                file,
                content,
                to_add="To add a rule, give a line of the rules as old_text, and it plus the new rule as content.",
            )
        return _with_settings(guards.as_file_text(file.document, content), file, whole=True)

    check_text(content)
    return _change_rules(view, edited)


def save_rules(view: View, text: str, version: str, *, base: str | None = None, keep: Choices = None) -> Updated:
    """Store a person's whole text for the rules, as `save` does. A setting that they leave out stays out."""
    check_text(text)
    _check_not_empty(text)
    result = _change_rules(view, lambda file: as_saved("The rules file", file, text, version, base, keep), version)
    return replace(result, merged=result.merged or bool(keep))


def add_rule(view: View, text: str) -> Updated:
    def added(file: StoredFile) -> str:
        lines = file.text.rstrip().splitlines()
        if normalize(rule) in (normalize(_unbulleted(line)) for line in lines):
            return file.text
        gap = "\n" if lines and BULLET.match(lines[-1]) else "\n\n"
        return file.text.rstrip() + edits.in_style_of(file.document, f"{gap if lines else ''}- {rule}\n")

    check_text(text)
    if not (rule := _unbulleted(" ".join(text.split()))):
        raise Invalid("The rule is empty.")
    return _change_rules(view, added)


def _change_rules(view: View, edited: Callable[[StoredFile], str], opened: str | None = None) -> Updated:
    """Edit the home's rules. `opened` is the version that an editor started from."""
    with view.change("rules") as draft:
        home = view.rules()
        view.access.require(home.path)
        file = draft.get(home.path) or StoredFile(home.path, home.text)
        text = conflicts.settle_edited(file.document, edited(file))
        if len(text.encode()) > max(PAGE_BYTES, file.size):
            raise TooLarge("The rules may have 30 KB at most, as every AI reads them. Keep facts in memory files.")
        if (zone := rules.settings_in(text).get("timezone")) and zone != home.timezone:
            time_zone(zone)
        result = draft.write(home.path, text)
    updated = Updated.of(home.path, draft.number, result)
    return replace(updated, merged=opened not in (None, file.version), cut_rules=standing.cut_rules(view))


def _check_not_empty(text: str) -> None:
    if not text.strip():
        raise Invalid("The new content is empty. Remove only the rules that should go.")


def _unbulleted(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _with_settings(text: str, old: StoredFile, *, whole: bool) -> str:
    """Return the new rules with the settings that a model's rewrite left out."""
    before, after = rules.settings_in(old.text), rules.settings_in(text)
    left_out = [key for key in before if key not in after and (whole or key == "is_onboarded")]
    lines = "".join(f"{key}: {before[key]}\n" for key in left_out)
    return edits.append(Document(text), [lines]) if lines else text


def rules_text(rules: Rules) -> str:
    """Word the reply to `get_rules`: the rules that the connection only follows, and then those that it may edit."""
    own = rules.text.strip() or "The rules are empty."
    others = [_followed(each) for each in rules.others if each.added_lines or not each.folder]
    if not others:
        return own
    return "\n\n".join([*others, f"=== edit_rules changes only what follows ===\n{own}"])


def _followed(rules: Rules) -> str:
    """Leave out the settings, and the heading that `edit_rules` is told to quote, which must occur once."""
    lines = rules.text.splitlines()
    return "\n".join(line for line in lines if not (SETTING.match(line) or line == "## The user's own rules")).strip()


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
