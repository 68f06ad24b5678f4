"""The types that cross `Memory`, a module for each subject. Their fields are the commands' JSON."""
