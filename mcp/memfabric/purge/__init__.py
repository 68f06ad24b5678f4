"""Erasing for good. Only the owner does this: no tool can."""
