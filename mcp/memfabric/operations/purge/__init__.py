"""Erasing for good. Only the owner does this: no tool can."""

from memfabric.operations.purge.files import erase_past

__all__ = ["erase_past"]
