from memfabric.results.search import Progress

__all__ = ["Progress"]
