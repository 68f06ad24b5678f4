"""A module for each kind of source. They parse, and know nothing of the memory."""
