from memfabric.search.catalog import Order

__all__ = ["Order"]
