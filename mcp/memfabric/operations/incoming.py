"""The released import path of the types that `Memory.take_in` and `Memory.archive_turns` take."""

from memfabric.results.sources import Facts, Item, Note, Notebook, Passage, Skip, Transcript

__all__ = ["Facts", "Item", "Note", "Notebook", "Passage", "Skip", "Transcript"]
