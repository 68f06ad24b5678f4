"""A file's text, as it was read or as it will be written."""

from dataclasses import dataclass
from functools import cached_property

from memfabric.markdown.document import Document
from memfabric.markdown.identity import version_of


@dataclass(frozen=True)
class StoredFile:
    path: str
    text: str
    modified: float = 0.0
    stamp: str = ""

    @cached_property
    def document(self) -> Document:
        return Document(self.text)

    @cached_property
    def version(self) -> str:
        return version_of(self.text)

    @cached_property
    def size(self) -> int:
        return len(self.text.encode())
