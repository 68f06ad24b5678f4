"""Changing an entry, a file or the rules. Whatever is refused, the page that says so keeps what was typed."""

from starlette.responses import Response

from memfabric.errors import Invalid, MemFabricError, Stale, TooLarge
from memfabric.replies.pages import diffs
from memfabric.replies.pages.urls import file_url, url
from memfabric.results.files import RULES, File, is_archived
from memfabric.results.limits import MAX_TOPIC_BYTES
from memfabric.web.console import timeline
from memfabric.web.console.timeline import KNOWN, NOTHING
from memfabric.web.console.visit import Visit, go

_MOST_COPIES_NAMED = 10
_MOST_CONFLICT_LINES = 300


def add_or_pin(visit: Visit) -> Response:
    name = visit.text("name")
    if pin := visit.text("pinned"):
        result = visit.memory.remember(name, "", pinned=pin == "yes")
        return go(file_url(result.name, done=result.change or NOTHING))
    result = visit.memory.remember(name, visit.text("text"))
    return go(file_url(result.name, done=KNOWN if result.known else result.change, at=result.size))


def delete(visit: Visit) -> Response:
    name = visit.text("name")
    try:
        change = visit.memory.delete(name, version=visit.text("version"))
    except Stale:
        raise Stale(f"{name} has changed since you opened it, so it is not deleted. Look at it again.") from None
    return go(url("/archive" if is_archived(name) else "/", done=change))


def file(visit: Visit) -> Response:
    file = visit.memory.read(visit.text("name"), links=False)
    if file.size > MAX_TOPIC_BYTES:
        raise TooLarge(f"{file.name} is over 1 MB, too long to edit as a whole here. Edit its entries instead.")
    return _editor(visit, file.name, file.text, file.version)


def save_file(visit: Visit) -> Response:
    name = visit.text("name")
    try:
        result = visit.memory.save(name, visit.text("text"), visit.text("version"))
    except Stale as stale:
        file = visit.memory.read(name, links=False)
        return _conflict(visit, file.name, file.text, file.version, stale)
    except Invalid as refusal:
        return _editor(visit, name, visit.text("text"), visit.text("version"), refusal)
    return go(file_url(result.name, done=result.change or NOTHING))


def add_rule(visit: Visit) -> Response:
    rules, rule = visit.memory.rules(), " ".join(visit.text("text").split())
    if not rule:
        raise Invalid("The rule is empty. Write it in a sentence.")
    result = visit.memory.edit_rules(f"{rules.text.rstrip()}\n- {rule}\n", version=rules.version)
    return go(url("/rules", done=result.change or NOTHING))


def rules(visit: Visit) -> Response:
    rules = visit.memory.rules()
    return _editor(visit, RULES, rules.text, rules.version)


def save_rules(visit: Visit) -> Response:
    try:
        result = visit.memory.edit_rules(visit.text("text"), version=visit.text("version"))
    except Stale as stale:
        rules = visit.memory.rules()
        return _conflict(visit, RULES, rules.text, rules.version, stale)
    except Invalid as refusal:
        return _editor(visit, RULES, visit.text("text"), visit.text("version"), refusal)
    return go(url("/rules", done=result.change or NOTHING))


def entry(visit: Visit) -> Response:
    file = visit.memory.read(visit.text("name"), links=False)
    entry = file.entries[_position(visit, file)]
    return visit.show("entry", name=file.name, entry=entry, text=entry.text, latest=None)


def save_entry(visit: Visit) -> Response:
    file = visit.memory.read(visit.text("name"), links=False)
    text, entry = visit.text("text"), None
    try:
        position = _position(visit, file)
        entry = file.entries[position]
        if visit.text("forget"):
            text = ""
        elif not text.strip():
            raise Invalid("The entry is empty. To remove it, choose Forget.")
        result = visit.memory.edit_entry(file.name, position, text, file.version)
    except Stale as stale:
        if "text" not in visit.form:
            raise
        latest = timeline.latest(visit, file.name)
        return visit.show("entry", refusal=stale, name=file.name, entry=None, text=text, latest=latest)
    except Invalid as refusal:
        return visit.show("entry", refusal=refusal, name=file.name, entry=entry, text=text, latest=None)
    copies = (result.still_in or ())[:_MOST_COPIES_NAMED]
    return go(
        file_url(result.name, done=result.change or NOTHING, at=entry.start, still_in=copies) + f"#at-{entry.start}"
    )


def _position(visit: Visit, file: File) -> int:
    key, shown_at = visit.text("key"), visit.number("position")
    alike = [position for position, entry in enumerate(file.entries) if file.key_of(entry) == key]
    if not alike:
        raise Stale("This entry was changed or removed after you opened it. Nothing was overwritten.")
    return min(alike, key=lambda position: abs(position - shown_at))


def _editor(
    visit: Visit,
    name: str,
    text: str,
    version: str,
    refusal: MemFabricError | None = None,
    conflict: object = None,
) -> Response:
    return visit.show(
        "editor",
        refusal=refusal,
        name=name,
        is_rules=name == RULES,
        text=text.removeprefix("\ufeff"),
        version=version,
        conflict=conflict,
    )


def _conflict(visit: Visit, name: str, stored: str, version: str, stale: Stale) -> Response:
    typed = visit.text("text")
    lines = diffs.lines(stored, typed)
    last = visit.memory.changes(limit=1, name=name)
    conflict = {
        "lines": lines[:_MOST_CONFLICT_LINES],
        "more": max(0, len(lines) - _MOST_CONFLICT_LINES),
        "by": next(iter(last), None),
    }
    return _editor(visit, name, typed, version, stale, conflict)
