"""The programs that use a memory: setting them up, checking them, their hooks, and having one tidy."""
