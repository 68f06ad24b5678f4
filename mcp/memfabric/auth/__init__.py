"""Who may use a memory over HTTP. Nothing here imports fastmcp, so commands can use it."""

from memfabric.settings import addresses

__all__ = ["addresses"]
