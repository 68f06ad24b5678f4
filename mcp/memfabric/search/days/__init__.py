"""The days that a query asks for, and those that an entry is about."""
