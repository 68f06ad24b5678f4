"""`Memory`'s methods that change files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from memfabric.topics.results.files import Day
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.markdown.merge import Keep
    from memfabric.topics.reorganize.operation import Operation
    from memfabric.topics.reorganize.outcome import Preview, Reorganized
    from memfabric.topics.writing.edit import Updated
    from memfabric.topics.writing.remember import Remembered


class Writing:
    view: View

    def remember(
        self,
        name: str,
        content: str,
        *,
        entry_date: Day = None,
        description: str | None = None,
        pinned: bool | None = None,
        replaces: str | None = None,
        expires: Day = None,
        superseded: bool = False,
        keep: str | None = None,
        kind: str | None = None,
        when: Day = None,
        repeats: str | None = None,
        allow_keys: bool = False,
    ) -> Remembered:
        """Append a dated entry, creating the file if needed. With no content, set the header alone.

        `replaces` is an id or a quote, and `keep` is what still holds of that entry. `superseded` stores an old fact
        as outdated already. An API key or a private key is refused, unless `allow_keys` says that the owner typed it.
        """
        from memfabric.topics.writing import remember

        return remember.remember(
            self.view,
            name,
            content,
            entry_date=entry_date,
            description=description,
            pinned=pinned,
            replaces=replaces,
            expires=expires,
            superseded=superseded,
            keep=keep,
            kind=kind,
            when=when,
            repeats=repeats,
            allow_keys=allow_keys,
        )

    def update(self, name: str, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        """Replace `old_text`, or the whole file, with the guards that a model's text needs."""
        from memfabric.topics.writing import edit

        return edit.update(self.view, name, content, old_text=old_text, version=version)

    def save(
        self, name: str, text: str, version: str, *, base: str | None = None, keep: Mapping[int, Keep] | None = None
    ) -> Updated:
        """Replace the whole file, header included, for an editor that has shown all of this version.

        Given `base`, the text that it showed, what others have changed since is merged in. Where both changed the same
        lines that raises `Clash`, which says how to answer with `keep`.
        """
        from memfabric.topics.writing import edit

        return edit.save(self.view, name, text, version, base=base, keep=keep)

    def settle(self, name: str, position: int, version: str) -> Updated:
        """Keep this wording of an entry that is marked as in conflict, and forget the other."""
        from memfabric.topics import conflicts

        return conflicts.keep_entry(self.view, name, position, version=version)

    def delete(self, name: str, *, version: str | None = None) -> int:
        """Delete a file, whose text history keeps. Returns the change's number."""
        from memfabric.topics.writing import edit

        return edit.delete(self.view, name, version)

    def reorganize(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Reorganized:
        from memfabric.topics.reorganize import steps
        from memfabric.topics.reorganize.operation import Operation

        return steps.reorganize(self.view, [Operation.of(each) for each in operations])

    def preview(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Preview:
        """What `reorganize` would do, or its refusal. Nothing is written."""
        from memfabric.topics.reorganize import steps
        from memfabric.topics.reorganize.operation import Operation

        return steps.preview(self.view, [Operation.of(each) for each in operations])

    def edit_rules(self, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        from memfabric.topics import rules as edit_rules

        return edit_rules.edit_rules(self.view, content, old_text=old_text, version=version)

    def save_rules(
        self, text: str, version: str, *, base: str | None = None, keep: Mapping[int, Keep] | None = None
    ) -> Updated:
        """As `save`, for the rules. Unlike `edit_rules`, it does not put back a setting that is left out."""
        from memfabric.topics import rules as edit_rules

        return edit_rules.save_rules(self.view, text, version, base=base, keep=keep)

    def add_rule(self, text: str) -> Updated:
        """Add a line at the end of the rules, unless they have it."""
        from memfabric.topics import rules as edit_rules

        return edit_rules.add_rule(self.view, text)
