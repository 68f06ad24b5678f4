"""The rules of reading, remembering, editing, reorganizing, advising and purging."""
