from memfabric.search.index import Progress

__all__ = ["Progress"]
