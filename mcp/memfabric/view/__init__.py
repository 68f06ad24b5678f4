"""The one way from an operation to the files, the index and history."""
