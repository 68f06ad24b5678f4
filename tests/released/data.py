"""Data dirs that releases wrote. Their databases are kept as SQL, so that they can be read."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path


def unpack(commit, target):
    shutil.copytree(Path(__file__).with_name(f"data-{commit}"), target)
    for dump in target.glob("system/*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as db:
            db.executescript(dump.read_text(encoding="utf-8"))
        dump.unlink()
    return target
