"""What the tools do with topics: the opening, reading, remembering, editing, reorganizing, undoing and reviewing."""
