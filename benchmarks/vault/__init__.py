"""Serves a copy of a folder of notes in place, and checks what its owner would."""
