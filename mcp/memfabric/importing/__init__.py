"""Bringing text into the memory and taking it out: imports, backups, captured sessions, and the digest of chats.

`formats/` reads a source into the shapes in `sources.py`. `importer.py` hands those to `entries.py`, `notes.py` or
`restore.py`, which write them in a batch of small changes. `origins.py` records what each import brought, so that the
next one brings only what has changed.
"""
