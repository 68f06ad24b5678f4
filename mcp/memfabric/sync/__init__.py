"""Keeping a replica and its hub the same memory. `service` is the way in."""
