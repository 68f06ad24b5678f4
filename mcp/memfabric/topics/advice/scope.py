"""Which files advice may touch. In a vault most are the owner's own work, filed as the owner likes."""

from functools import cache, cached_property

from memfabric.markdown import names
from memfabric.search.catalog.queries import Catalog
from memfabric.search.catalog.tidying import Untidy, has_subfolders
from memfabric.view.view import View

_WRITES = ("remember", "update", "forget", "reorganize")
_OWNERS_CLIENT = "console"


class Scope:
    def __init__(self, view: View, catalog: Catalog | None = None) -> None:
        self.view, self._catalog = view, catalog or view.catalog
        self._is_tended = cache(self._look_up)

    @cached_property
    def is_vault(self) -> bool:
        """Otherwise it is one flat folder, which is there for the AIs to keep."""
        return self.view.access.is_confined or has_subfolders(self._catalog) or bool(self.view.files.editor)

    @cached_property
    def untidy(self) -> Untidy:
        return Untidy(self._catalog, only_plain=self.is_vault)

    def covers(self, path: str) -> bool:
        """Whether the view may change the file, and an AI has written to its folder."""
        return self._is_tended(names.folder_of(path))

    def _look_up(self, folder: str) -> bool:
        directory = self.view.folders.directory(folder)
        if directory is None or not self.view.access.may(directory):
            return False
        return not self.is_vault or self.view.history.has_written(directory, _WRITES, _OWNERS_CLIENT)
