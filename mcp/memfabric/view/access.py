"""What a view may see and change, path by path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from memfabric.errors import Invalid, ReadOnly
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document
from memfabric.markdown.identity import version_of
from memfabric.store.changes import Edit
from memfabric.store.ignoring import Ignored
from memfabric.store.spaces import Level, Spaces, most_specific
from memfabric.text import for_model


@dataclass(frozen=True)
class Access:
    spaces: Spaces
    read_only: bool
    _ignored: Callable[[], Ignored]
    _grants: Sequence[Mapping[str, float]] = ()  # For each grant that it acts under, when each folder was given.

    @property
    def is_confined(self) -> bool:
        return self.spaces.is_confined

    @property
    def is_owner(self) -> bool:
        """Tell whether the view may change everything."""
        return not (self.read_only or self.is_confined) and all(
            each.level == Level.WRITE for each in self.spaces.entries
        )

    @property
    def signature(self) -> str:
        """Return a fingerprint that changes whenever what the view may see or change does."""
        return version_of(f"{self.spaces} {self.read_only} {self._ignored().signature}")

    def level(self, path: str) -> Level:
        """Return the access to a path, whether or not a file is there. A directory's path ends in a slash."""
        if self._ignored().hides(path):
            return Level.NONE
        level = self.spaces.level("" if path == names.RULES else names.folder_of(path))
        return min(level, Level.READ) if self.read_only else level

    def given_at(self, path: str) -> float:
        """Return the time from which the view sees a file's history. A grant does not open a folder's past."""
        folder = "" if path == names.RULES else names.folder_of(path)
        return max((most_specific(times, folder) or 0 for times in self._grants), default=0)

    def sees(self, path: str) -> bool:
        return self.level(path) >= Level.READ

    def may(self, path: str, level: Level = Level.WRITE) -> bool:
        return self.level(path) >= level

    def require(self, path: str, level: Level = Level.WRITE) -> None:
        name = self.spaces.shown(names.label(path))
        match self.level(path):
            case given if given >= level:
                return
            case Level.APPEND:
                raise ReadOnly(
                    f"In the folder of {name} this connection may only add entries and files. It may not change, "
                    "retire, move, pin or remove anything, or edit rules."
                )
            case Level.READ:
                raise ReadOnly(f"{name} is in a folder that this connection may only read.")
        is_granted = self.spaces.level(names.folder_of(path)) and path != names.RULES
        raise Invalid(
            f"{name} is hidden by .memfabricignore, so it cannot be written. "
            f"Choose another name{for_model(', or tell the user')}."
            if is_granted
            else f"{name} is outside this connection's spaces."
        )

    def missing_home(self) -> Invalid:
        """Return the refusal for a connection whose home folder cannot be used."""
        return Invalid(
            f"This connection's home, the folder {self.spaces.home}, is missing or is hidden by .memfabricignore."
            + for_model(" Tell the user, who can restore it or give the connection another.")
        )

    def check(self, edit: Edit) -> None:
        """Refuse an edit that goes beyond what the view may do."""
        if not self.may(edit.path):
            self.require(edit.path, Level.APPEND if only_adds(edit) or only_marks_digested(edit) else Level.WRITE)


def only_adds(edit: Edit) -> bool:
    """Tell whether an edit leaves every entry and the header as they are, pins nothing and adds no `always`."""
    if names.is_rules(edit.path) or edit.after is None or not edit.after.startswith(edit.before or ""):
        return False
    before, after = Document(edit.before or ""), Document(edit.after)
    if any(entry.kind == "always" for entry in after.entries[len(before.entries) :]):
        return False
    if edit.before is None:
        return not after.header.pinned

    def said(document: Document) -> list[object]:
        # An append first closes a code fence that was left open.
        fence = before.outline.open_fence
        return [
            (entry.date, entry.label, entry.mark_fields(), entry.has_id, entry.text.removesuffix(fence).rstrip())
            for entry in document.entries[: len(before.entries)]
        ]

    return before.header == after.header and said(before) == said(after)


def only_marks_digested(edit: Edit) -> bool:
    """Tell whether an edit does nothing but note that turns of a chat have been read."""
    if not (edit.before and edit.after and names.is_archived(edit.path)):
        return False
    before, after = Document(edit.before), Document(edit.after)
    read = [old for old, new in zip(before.entries, after.entries, strict=False) if new.digested and not old.digested]
    return edit.after == edits.set_marks(before, read, stamp=False, digested=True)
