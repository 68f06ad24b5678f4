"""Which entries match, and in what order: a cheap pass over all, a close look at the best, then breadth."""
