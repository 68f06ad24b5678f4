"""The three-way merge: the header by fields, the body by entries, and hand-written text by lines."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from memfabric.markdown.document import Document, outline
from memfabric.markdown.edits import mark_conflict, plain_newlines
from memfabric.markdown.header import BOM
from memfabric.markdown.merge_blocks import END, START, Block, Row, in_order, pair

Keep = Literal["both", "ours", "theirs"]
Kind = Literal["field", "entry", "line"]

_T = TypeVar("_T")
_FIELD_START = re.compile(r"^(?=[^\s#:-][^:\n]*:|(?:---|\.\.\.)[ \t]*\r?\n?\Z)", re.M)


@dataclass(frozen=True, slots=True)
class Conflict:
    """Something that both sides changed, each in its own way. A side that lacks it has an empty text."""

    number: int  # From 0, and the same whenever the same three texts are merged.
    kind: Kind
    base: str
    ours: str
    theirs: str


@dataclass(frozen=True, slots=True)
class Merged:
    text: str
    conflicts: tuple[Conflict, ...] = ()


def merge(
    base: str,
    ours: str,
    theirs: str,
    *,
    keep: Keep | Callable[[Conflict], Keep] = "both",
    mark: bool = False,
    additions: Collection[str] = (),
    theirs_first: bool = False,
) -> Merged:
    """Apply to `base` what each side changed. A file that is missing is an empty text.

    `keep` settles the conflicts, all alike or one by one. A header cannot hold a field twice, so to keep both turns
    theirs into a comment. With `mark`, an entry in which both were kept is marked `(conflict)`.
    `additions` holds the content of entries that are known to be new, and so are not taken for corrections.
    What both added in one place is put in order of date, unless `theirs_first`.
    """
    if base in (ours, theirs) or ours == theirs:
        return Merged(_changed(base, ours, theirs))
    texts = base, ours, theirs
    bom = BOM if _changed(*(text.startswith(BOM) for text in texts)) else ""
    newline = _changed(*(Document(text or ours or theirs).newline for text in texts))
    documents = [_with_newline(text.removeprefix(BOM), newline) for text in texts]
    merger = _Merger(keep, mark, newline, additions, theirs_first)
    header = merger.header(*(document.text[: document.header.end] for document in documents))
    body = merger.rows(*map(Row.of_entries, documents), kind="entry")
    if header and body and header[-1] not in "\r\n":
        header += newline
    return Merged(bom + header + body, tuple(merger.conflicts))


def _changed(base: _T, ours: _T, theirs: _T) -> _T:
    return theirs if ours == base else ours


def _with_newline(text: str, newline: str) -> Document:
    document = Document(text)
    return document if document.newline == newline else Document(plain_newlines(text).replace("\n", newline))


@dataclass
class _Merger:
    keep: Keep | Callable[[Conflict], Keep]
    mark: bool
    newline: str
    additions: Collection[str] = ()
    theirs_first: bool = False
    conflicts: list[Conflict] = field(default_factory=list)
    times_both_kept: int = 0

    def header(self, base: str, ours: str, theirs: str) -> str:
        if base in (ours, theirs) or ours == theirs:
            return _changed(base, ours, theirs)
        opening, *_, closing = _FIELD_START.split(_changed(base, ours, theirs) or ours or theirs)
        versions = [_fields(text) for text in (base, ours, theirs)]
        keys = versions[1] | versions[2]
        fields = "".join(self._field(*(version.get(key, "") for version in versions)) for key in keys)
        return opening + fields + closing if fields else ""

    def _field(self, base: str, ours: str, theirs: str) -> str:
        if base in (ours, theirs) or ours == theirs:
            return _changed(base, ours, theirs)
        if ours.splitlines()[:1] == theirs.splitlines()[:1]:  # A list, with an item on each line.
            trial = _Merger("both", False, self.newline)
            lines = trial.rows(*map(Row.of_lines, (base, ours, theirs)), kind="line")
            if not trial.conflicts and len(set(re.findall(r"^ *- ", lines, re.M))) == 1:
                return lines
        kept = self._settle("field", base, ours, theirs)
        return "".join(kept[:1] + [f"# {line}" for text in kept[1:] for line in text.splitlines(keepends=True)])

    def rows(self, base: Row, ours: Row, theirs: Row, *, kind: Kind) -> str:
        pair(base, ours, theirs, self.additions)
        versions = [row.by_id() for row in (base, ours, theirs)]
        texts = {
            id_: self._block(*(version.get(id_) for version in versions), kind=kind)
            for id_ in versions[1] | versions[2]
        }
        kept = [[block for id_, block in side.items() if texts[id_]] for side in versions[1:]]
        blocks = in_order(base, kept[0], kept[1], theirs_first=self.theirs_first)
        if kind == "entry":
            blocks = _paragraphs_first(blocks)
        gaps = [row.gaps() for row in (base, ours, theirs)]
        apart = self.newline * (2 if kind == "entry" else 1)
        parts: list[str] = []
        before = START
        for id_ in *(block.id for block in blocks if block.id is not None), END:
            old, mine, other = (known.get((before, id_)) for known in gaps)
            gap = mine if other is None else other if mine is None else _changed(old, mine, other)
            if gap is None:  # They were neighbours on neither side.
                gap = "" if before == START else apart if id_ != END else self.newline if kind == "entry" else ours.tail
            if parts and id_ != END:
                parts[-1] = self._closed(parts[-1])
            parts.append(gap + apart.join([*map(self._closed, texts[id_][:-1]), texts[id_][-1]] if id_ != END else []))
            before = id_
        return "".join(parts)

    def _block(self, base: Block | None, ours: Block | None, theirs: Block | None, *, kind: Kind) -> list[str]:
        """What becomes of one block: nothing, one text, or two wordings."""
        old, mine, other = (block.text if block else "" for block in (base, ours, theirs))
        if old in (mine, other) or mine == other:
            return [text] if (text := _changed(old, mine, other)) else []
        if ours and theirs and ours.wording == theirs.wording:
            return [min(ours, theirs, key=lambda block: (not block.superseded, -len(block.text), block.text)).text]
        for one, another in (ours, theirs), (theirs, ours):
            # A change of marks alone gives way, except that a new wording must not be taken for superseded.
            if base and one and one.wording == base.wording and (not another or one.superseded == base.superseded):
                return [another.text] if another else []
        if ours and theirs and _merges_by_lines(base, ours, theirs):
            before = self.times_both_kept
            text = self.rows(*map(Row.of_lines, (old, mine, other)), kind="line")
            return [self._marked(text) if self.times_both_kept > before else text]
        before = self.times_both_kept
        kept = sorted(self._settle(kind, old, mine, other))
        return [self._marked(text) for text in kept] if kind == "entry" and self.times_both_kept > before else kept

    def _settle(self, kind: Kind, base: str, ours: str, theirs: str) -> list[str]:
        conflict = Conflict(len(self.conflicts), kind, base, ours, theirs)
        self.conflicts.append(conflict)
        keep = self.keep if isinstance(self.keep, str) else self.keep(conflict)
        self.times_both_kept += keep == "both"
        return [text for text in {"both": (ours, theirs), "ours": (ours,), "theirs": (theirs,)}[keep] if text]

    def _closed(self, text: str) -> str:
        fence = outline(text).open_fence if "```" in text or "~~~" in text else ""
        return text + self.newline + fence if fence else text

    def _marked(self, text: str) -> str:
        document = Document(self._closed(text) if self.mark else "")
        current = [entry for entry in document.entries[:1] if not entry.superseded]
        return mark_conflict(document, current) if current else text


def _fields(header: str) -> dict[str, str]:
    """Each key's lines, with the comments that follow them."""
    fields: dict[str, str] = {}
    for lines in _FIELD_START.split(header)[1:-1]:
        key = lines.partition(":")[0].rstrip()
        fields[key] = fields.get(key, "") + lines
    return fields


def _merges_by_lines(base: Block | None, ours: Block, theirs: Block) -> bool:
    """Whether it is hand-written text, of which both sides still have a line in common or one heading."""
    if not (ours.entry and theirs.entry) or ours.is_fact or theirs.is_fact or ours.superseded != theirs.superseded:
        return False
    old, mine, other = (block.text.splitlines() if block else [""] for block in (base, ours, theirs))
    if "headed" in (ours.kind, theirs.kind):
        return ours.kind == theirs.kind and len({old[0], mine[0], other[0]}) < 3
    return len(old) > 1 or old[0] in (*mine, *other) or mine[0] == other[0]


def _paragraphs_first(blocks: list[Block]) -> list[Block]:
    """A paragraph that came to stand after a `##` heading would be read as a part of that entry."""
    section, keys = 0, {}
    for block in blocks:
        section += block.kind == "section"
        keys[block] = section, block.kind == "headed"
    return sorted(blocks, key=keys.__getitem__)
