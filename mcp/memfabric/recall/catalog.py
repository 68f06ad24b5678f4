from memfabric.search.catalog.tables import Order

__all__ = ["Order"]
