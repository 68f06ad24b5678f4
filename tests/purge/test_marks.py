import sqlite3
from contextlib import closing

import pytest

from memfabric import StorageError
from memfabric.purge.marks import Mark, PurgeMarks, key_of


def test_marks_are_kept_by_file_until_they_are_sent_and_afterwards(tmp_path):
    mark = Mark(key_of("safe.md"), "1")
    with PurgeMarks(tmp_path) as marks:
        assert marks.all() == [] and not (tmp_path / "system").exists()
        marks.put([mark], unsent=True)
        assert (
            marks.unsent() == [mark]
            and key_of("safe.md") in marks.by_key()
            and key_of("other.md") not in marks.by_key()
        )
        marks.put([mark, Mark(mark.key, "2")])
        assert marks.unsent() == [] and marks.by_key() == {mark.key: ("1", "2")}


def test_the_marks_of_sync_s_first_state_are_taken_over(tmp_path):
    (tmp_path / "system").mkdir()
    with closing(sqlite3.connect(tmp_path / "system/sync.sqlite")) as db, db:
        db.execute("CREATE TABLE purges (key TEXT NOT NULL, nonce TEXT NOT NULL, unsent INTEGER NOT NULL)")
        db.execute("INSERT INTO purges VALUES (?1, 'a', 0), (?1, 'b', 1)", (key_of("safe.md"),))
    with PurgeMarks(tmp_path) as marks:
        assert key_of("safe.md") in marks.by_key()
    (tmp_path / "system/sync.sqlite").unlink()
    with PurgeMarks(tmp_path) as marks:
        assert [mark.nonce for mark in marks.all()] == ["a", "b"]
        assert [mark.nonce for mark in marks.unsent()] == ["b"]


def test_damage_is_reported_once(tmp_path):
    (tmp_path / "system").mkdir()
    (tmp_path / "system/purges.sqlite").write_bytes(b"damage" * 100)
    with PurgeMarks(tmp_path) as marks:
        with pytest.raises(StorageError, match="damaged"):
            marks.all()
        assert marks.all() == []
