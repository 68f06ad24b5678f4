"""The few shapes that every source is read into before it is taken in."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:  # Hooks import this module, and have no time for these.
    from memfabric.purge.marks import Mark
    from memfabric.store.records import Record

KEYS_MASKED = "API keys, tokens and private keys of a known shape are masked. Passwords are not."
CHAT_OMITS = (
    f"Thinking, tool calls, pictures, and messages that an edit or a retry replaced are not imported. {KEYS_MASKED}"
)


@dataclass(frozen=True, slots=True)
class Passage:
    """A turn, a fact or a section. It becomes one entry, or several if it is long."""

    text: str
    label: str = ""  # Who said it, or what it falls under.
    when: date | str | None = None  # A date, a datetime, or either in ISO form.
    expires: date | None = None
    id: str = ""  # The source's id for a fact that it may reword. The passages with one id are replaced together.


@dataclass(frozen=True, slots=True)
class Facts:
    """Entries for the topic of this name."""

    name: str
    description: str
    passages: Sequence[Passage]
    can_recur: bool = True  # With this, the same words on another date are another fact.
    source: str = ""  # What identifies the topic, if the source may give it another name another time.


@dataclass(frozen=True, slots=True)
class Transcript:
    """A chat or a document, for a file of its own in the archive."""

    source: str  # What identifies it for good, whatever it or its file is called later.
    title: str
    description: str
    passages: Sequence[Passage]
    outline: str = ""  # Only a document has one. It goes into a topic that links to the file.
    captured_as: str = ""  # How the file's name ends if the hooks have archived this session already.


@dataclass(frozen=True, slots=True)
class Note:
    """A markdown file that stays whole. It is read when it is needed, as there may be thousands."""

    origin: str  # Its path in the source, by which links and later imports know it.
    path: str  # Where it goes if the source's folders are flattened.
    nested: str  # Where it goes if they are kept.
    size: int
    modified: float | None
    read: Callable[[], str]
    has_bom: bool = False  # A restore writes the byte order mark too.


@dataclass(frozen=True, slots=True)
class Notebook:
    """Notes that may link to each other by name."""

    notes: Sequence[Note]
    source: str = ""  # What identifies the collection, if its format says. Otherwise the file or folder given does.
    documents: Mapping[str, str] = field(default_factory=dict)  # The names of attachments' outlines, by their paths.
    project: str = ""  # The repository whose agent kept the notes. Their names start with this.


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file of a backup that is not text, and so comes back without history."""

    path: str
    size: int
    modified: float | None
    open: Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, slots=True)
class Backup:
    """A copy of a memory."""

    notes: Sequence[Note]
    rules: Sequence[Note]
    attachments: Sequence[Attachment]
    directories: Sequence[str]
    removals: "Sequence[Record]"
    purges: "Sequence[Mark]"
    snapshot: str  # It says which memory this is and how late, if that is known and none of its notes is missing.


@dataclass(frozen=True, slots=True)
class Skip:
    """Something in the source that was left out."""

    what: str
    reason: str


Item = Facts | Transcript | Notebook | Backup | Skip
