from benchmarks.speed import history
from memfabric import Memory
from memfabric.purge import targets


def test_the_made_up_history_is_one_that_the_calls_could_have_left(tmp_path):
    history._write(tmp_path, 20, 40)
    with Memory(tmp_path) as memory:
        assert len(memory.changes(limit=None, name="log")) == 40
        assert memory.view.history.edits(1)[0].after.count("## ") == 1
        assert [text.partition(",")[0] for text in targets.forgotten(memory.view, 6)] == ["Fact 4 of the log"]
        assert all(len(targets.forgotten(memory.view, number)) == 1 for number in range(22, 41))
