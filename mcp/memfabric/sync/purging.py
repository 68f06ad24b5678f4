"""Where purges and sync meet. No purged phrase is stored or sent, so each side only learns which files were cut."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from memfabric.markdown import edits, ids, marks, names
from memfabric.markdown.document import UNDATED, Document, Entry
from memfabric.purge.marks import Mark, key_of
from memfabric.purge.redaction import ANY_ID, Erasure, Redaction
from memfabric.sync.feed import Feed
from memfabric.sync.messages import Move
from memfabric.sync.state import SyncState
from memfabric.view.view import View

_Texts = Mapping[str, str | None]
_LINE_START = re.compile(r"^\s*(?:(?:[-*+>]|\d+[.)]|#+|\[[ xX]\])\s+)*")


def erase(view: View, erasure: Erasure) -> list[str]:
    """Take what a purge erases out of the bases, and name the replicas that it cannot reach."""

    @cache
    def survivors() -> list[str]:
        return [erasure.clean(file.text) for file in view.files.read_these(erasure.paths - erasure.deleted)]

    def cut(path: str, text: str) -> str | None:
        left = erasure.clean(text)
        if path in erasure.by_id:  # The rest of the base must stay, as it shows what else was removed here.
            return left if left != text else None
        if left == text and path not in erasure.paths:
            return None
        # `clean` knows every wording of an entry with a written id, but not the earlier wordings of other text.
        entries = _entries([left])
        written_since = view.history.holders(entry.id for entry in entries if not entry.has_id)
        known = [left[each.start : each.end] for each in entries if each.has_id or each.id in written_since]
        return only_surviving(text, [*survivors(), *known])

    with SyncState(view.data_dir) as state:
        # A purge that is followed comes from the hub, so the bases have already lost its text.
        if not erasure.followed:
            state.redact(cut, lambda path: path in erasure.deleted or erasure.clean(path) != path)
        if state.exists():
            state.keep_moves(_moves_to_keep(view, [*state.kept_moves(), *Feed(view).moves(0)], erasure))
        replicas = state.replicas() if erasure.phrase else []
    if not replicas:
        return []
    return [
        f"Each replica ({', '.join(replicas)}) loses this text at its next round. But what was saved there and never "
        "reached this hub, or was forgotten before it did, is only there: run the same purge on each."
    ]


def _moves_to_keep(view: View, moves: list[Move], erasure: Erasure) -> set[Move]:
    """A purge drops a file's past with its renames, which the other side must follow while the file has a past."""
    kept: set[Move] = set()
    sources: set[str] = set()
    with_past = set(view.history.paths()) - erasure.deleted if moves else set()
    for move in sorted(moves, key=lambda move: move.number, reverse=True):
        lives_on = move.target in sources or move.target in with_past
        is_purged_name = move.source in erasure.deleted or erasure.clean(move.source) != move.source
        if lives_on and (erasure.followed or not is_purged_name):
            kept.add(move)
            sources.add(move.source)
    return kept


def only_surviving(base: str, survivors: Iterable[str | None]) -> str:
    """Return what may be stored of a base after a purge: the entries and lines that today's files still have."""
    texts = [text for text in survivors if text]
    contents = {entry.content for entry in _entries(texts)}
    lines = {line for text in texts for line in text.splitlines()}
    kept, end = [], 0
    for entry in Document(base).entries:
        if entry.has_id or entry.date:
            kept += [line for line in base[end : entry.start].splitlines(True) if _survives(line, lines)]
            kept += [base[entry.start : entry.end]] if entry.content in contents else []
            end = entry.end
    return "".join([*kept, *(line for line in base[end:].splitlines(True) if _survives(line, lines))])


def _survives(line: str, lines: set[str]) -> bool:
    return not line.strip() or line.rstrip("\r\n") in lines


@dataclass(frozen=True)
class Purge:
    """The purges that one side has been through in a group of files, and the other side has not."""

    marks: set[Mark] = field(default_factory=set)
    texts: _Texts = field(default_factory=dict)  # The files on the side that was purged.

    def cut_ids(self) -> set[str]:
        """Return the ids of the entries that a phrase was cut from."""
        keys = {mark.key for mark in self.marks}
        entries = _entries(self.texts.values()) if keys else []
        return {entry.id for entry in entries if key_of(f"^{entry.id}") in keys}

    def without_telling_ids(self, base: _Texts, result: _Texts) -> _Texts:
        """Put a random id for each that the other side made from text which is gone here, as that may be purged."""
        if not self.marks:
            return result
        own = {entry.id for entry in _entries(self.texts.values())}
        own.update(each for text in self.texts.values() for each in ANY_ID.findall(text or ""))
        lost = {entry.id for entry in _entries(base.values()) if ids.is_derived(entry.id)} - own
        redaction = Redaction(new_ids={each: ids.new_id() for each in sorted(lost)})
        return {path: text and redaction.clean(text) for path, text in result.items()}

    def collides(self, base: _Texts | None, other: _Texts, result: _Texts) -> bool:
        """Tell whether a merge's result may hold purged text, so that the owner must look before it crosses.

        Ids and records settle what becomes of an entry that has them. For other text, all that is known is which lines
        the purged side lost since the base. The result is safe if the other side left those lines alone.
        """
        if result == self.texts:
            return False
        cut_ids = self.cut_ids()
        own_ids = {entry.id for entry in _entries(self.texts.values())}
        lost_ids = cut_ids | ({entry.id for entry in _entries((base or {}).values())} - own_ids)
        arriving = [entry for entry in _entries(result.values()) if entry.id not in own_ids]
        # An entry that the purged side has since forgotten may have been cut first.
        if any(lost_ids.intersection((entry.id, entry.source, entry.rival)) for entry in arriving):
            return True
        if any(entry.id in cut_ids and entry.conflict for entry in _entries(result.values())):
            return any(not entry.conflict for entry in _entries(self.texts.values()) if entry.id in cut_ids)
        if base is None:
            return bool(_lines(result, accounted_for=set()) - _lines(self.texts))
        if not (new_lines := _lines(result, accounted_for=own_ids) - _lines(self.texts)):
            return False
        may_be_reworded = _lines(base, accounted_for=set()) - _lines(self.texts) - _lines(other)
        return bool(new_lines & _lines(base) or may_be_reworded)


def with_additions_apart(texts: _Texts, base: _Texts, purged: Collection[str]) -> _Texts:
    """Make an entry of the lines that a side has added below a purged one, which it has otherwise left as it was.

    Whatever is typed at the end of a file is part of its last entry, and may be about something else.
    """
    old = {entry.id: entry.text for entry in _entries(base.values() if purged else ()) if entry.id in purged}

    def apart(document: Document) -> str:
        headings = {}
        for entry in document.entries:
            if entry.id in old and entry.text.startswith(f"{old[entry.id]}\n"):
                start, _ = edits.body_of(document, entry)
                _, end = min(edits.find_exactly(document.text[start : entry.end], old[entry.id]))
                headings[start + end, start + end] = edits.in_style_of(document, f"\n\n## {entry.date or UNDATED}")
        return edits.splice(document.text, headings)

    return {path: text and apart(Document(text)) for path, text in texts.items()} if old else texts


def has_text_without_id(texts: _Texts) -> bool:
    """Tell whether these files have an entry whose purge would have left no record."""
    return any(ids.is_derived(entry.id) for entry in _entries(texts.values()))


def _entries(texts: Iterable[str | None]) -> list[Entry]:
    return [entry for text in texts for entry in Document(text or "").entries]


def _lines(texts: _Texts, *, accounted_for: set[str] | None = None) -> set[str]:
    """Return the words of each line, without its list marker or a heading's date, marks and id.

    With `accounted_for`, leave out those entries, their other wordings, and entries that have a random id.
    """
    lines = set()
    for text in filter(None, texts.values()):
        for entry in reversed(Document(text).entries) if accounted_for is not None else ():
            is_accounted_for = entry.has_id and accounted_for and {entry.id, entry.rival} & accounted_for
            if is_accounted_for or not ids.is_derived(entry.id):
                text = text[: entry.start] + text[entry.end :]
        for line in text.splitlines():
            words = marks.read(line[3:]).label if line.startswith("## ") else _LINE_START.sub("", line)
            lines.add(" ".join(words.split()))
    return lines - {"", *map(names.title, texts)}  # A title that a tool wrote says only what the file's name does.
