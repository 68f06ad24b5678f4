import shutil
from pathlib import Path

from memfabric import Memory


def test_the_sample_memory_is_in_good_order(tmp_path, clock):
    shutil.copytree(Path(__file__).parents[1] / "memory", tmp_path / "memory", copy_function=shutil.copy)
    clock.set("2026-12-24T12:00Z")
    with Memory(tmp_path, clock=clock) as memory:
        status = memory.status()
        assert (status.topics.files, status.archive.files) == (9, 1)
        assert (status.problems, list(status.tidy_plan)) == ((), [])
        assert "Birch" in memory.search("works at").hits[0].entry.text
        assert "Book Miso's check-up." in memory.opening().partition("Open to-dos")[2].partition("Coming up")[0]

        entries = memory.read("family-and-friends").entries
        assert all(entry.has_id for entry in entries)
        (retired,) = [entry for entry in entries if entry.superseded]
        assert "Ghent" in next(entry.text for entry in entries if entry.id == retired.successor)
