"""`Memory`'s methods that change files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from memfabric.operations.view.view import View
from memfabric.results.files import Day

if TYPE_CHECKING:
    from memfabric.operations.operation import Operation
    from memfabric.results.reorganizing import Reorganized
    from memfabric.results.writing import Remembered, Updated


class Writing:
    _view: View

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
    ) -> Remembered:
        """Append a dated entry, creating the file if needed. With no content, set the header alone."""
        from memfabric.operations import remember

        return remember.remember(
            self._view,
            name,
            content,
            entry_date=entry_date,
            description=description,
            pinned=pinned,
            replaces=replaces,
            expires=expires,
        )

    def update(self, name: str, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        """Replace `old_text`, or the whole file, with the guards that a model's text needs."""
        from memfabric.operations import edit

        return edit.update(self._view, name, content, old_text=old_text, version=version)

    def save(self, name: str, text: str, version: str) -> Updated:
        """Replace the whole file, header included, for an editor that has shown all of this version."""
        from memfabric.operations import edit

        return edit.save(self._view, name, text, version)

    def edit_entry(self, name: str, position: int, text: str, version: str) -> Updated:
        """Change the text of `read(name).entries[position]`. Empty text forgets the entry."""
        from memfabric.operations import edit

        return edit.edit_entry(self._view, name, position, text, version)

    def delete(self, name: str, *, version: str | None = None) -> int:
        """Delete a file, whose text history keeps. Returns the change's number."""
        from memfabric.operations import edit

        return edit.delete(self._view, name, version)

    def reorganize(self, operations: Iterable[Operation | Mapping[str, Any]]) -> Reorganized:
        from memfabric.operations.operation import Operation
        from memfabric.operations.reorganize import steps

        return steps.reorganize(self._view, [Operation.of(each) for each in operations])

    def edit_rules(self, content: str, *, old_text: str | None = None, version: str | None = None) -> Updated:
        from memfabric.operations import edit

        return edit.edit_rules(self._view, content, old_text=old_text, version=version)
