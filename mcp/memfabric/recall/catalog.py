from memfabric.results.files import Order

__all__ = ["Order"]
