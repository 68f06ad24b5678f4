"""The memory on disk: the folder, the lock, durable changes and their history. It knows no feature."""
