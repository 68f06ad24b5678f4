"""Adding, retiring and changing entries, files and rules."""
