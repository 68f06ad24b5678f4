"""Bringing text into the memory and taking it out: imports, backups, captured sessions, and the digest of chats.

`formats/` reads a source into the shapes in `sources.py`, and `importer.py` writes them in a `batch.py` of small
changes. Each import records what it brought (`origins.py`), and the next one applies only the difference:

- A note stays a whole file, and is merged three ways against the text that it last brought (`notes.py`).
- Facts, chats and documents become entries, and those that were not brought before are appended (`entries.py`).
- A backup adds what the memory has never had, and removes what it knows to be gone (`restore.py`).
"""
