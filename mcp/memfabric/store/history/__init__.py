"""Every change, with what it takes to undo it."""
