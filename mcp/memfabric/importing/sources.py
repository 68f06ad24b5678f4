"""The few shapes that every source is parsed into before it is taken in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

UPLOAD = "upload:"


@dataclass(frozen=True, slots=True)
class Passage:
    """A turn, a fact or a section. It becomes one entry, or several if it is long."""

    text: str
    label: str = ""  # Who said it, or what it falls under.
    when: date | str | None = None  # A date, a datetime, or either in ISO form.
    expires: date | None = None
    id: str = ""  # Of a fact that the source may reword. The passages with one id are replaced together.
    as_written: str = ""  # With the source's own markup, which earlier releases imported too.


@dataclass(frozen=True, slots=True)
class Facts:
    """Entries for the topic of this name."""

    name: str
    description: str
    passages: Sequence[Passage]
    can_recur: bool = True  # Whether the same words on another date are another fact.
    source: str = ""  # What identifies the topic, if the source may give it another name another time.
    other_names: Sequence[str] = ()  # Of topics in which an earlier release put these facts.


@dataclass(frozen=True, slots=True)
class Transcript:
    """A chat or a document, for a file of its own in the archive."""

    source: str  # What identifies it for good, whatever it or its file is called later.
    title: str
    description: str
    passages: Sequence[Passage]
    outline: str = ""  # Only a document has one. It goes into a topic that links to the file.
    other_sources: Sequence[str] = ()  # What earlier releases knew it by.


@dataclass(frozen=True, slots=True)
class Note:
    """A markdown file that stays whole. It is read when it is needed, as there may be thousands."""

    origin: str  # Where it is in the source.
    path: str  # Where it should be in the memory dir.
    size: int
    modified: float | None
    read: Callable[[], bytes]
    read_as_written: Callable[[], bytes] | None = None  # No longer used.
    other_names: Sequence[str] = ()  # What an earlier release may have named it.
    nested: str = ""  # Its path if the source's folders are kept. With this, links name it by its `origin`.


@dataclass(frozen=True, slots=True)
class Notebook:
    """Notes that may link to each other by name."""

    notes: Sequence[Note]
    is_backup: bool = False
    rules: Note | None = None
    folder_rules: Sequence[Note] = ()
    source: str = (
        ""  # What identifies the collection, such as its folder. After `UPLOAD`, a name that others may share.
    )
    documents: Mapping[str, str] = field(default_factory=dict)  # The names of attachments' outlines, by their paths.


@dataclass(frozen=True, slots=True)
class Skip:
    """Something in the source that was left out."""

    what: str
    reason: str


Item = Facts | Transcript | Notebook | Skip
