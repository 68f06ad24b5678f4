"""Readers of other products' files. They yield the shapes in `importing/sources.py`, and know nothing of the memory.

To add a format, define a `Format` in this folder, and list it in `FORMATS` in `detect.py`. `memory_servers.py` has
short examples for JSON, and `coding_agents.py` has examples for other kinds of file.
"""
