"""Moving in: a format parses the source, a plan checks it, and a batch of small changes applies it."""
