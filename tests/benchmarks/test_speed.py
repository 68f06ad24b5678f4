import pytest

from benchmarks.speed import measuring, servers
from benchmarks.speed.corpus import Corpus


@pytest.fixture
def corpus(memory):
    corpus = Corpus(5)
    corpus.write(memory.memory_dir)
    return corpus


def test_the_invented_memory_answers_its_own_queries(corpus, memory):
    assert [file.entries for file in memory.list()] == [10] * 5
    assert memory.search(corpus.query()).hits[0].coverage == pytest.approx(1)


def test_every_call_that_is_timed_does_its_work(corpus, memory):
    measuring.first_build(memory.data_dir)
    times, costs = measuring.over_http(corpus, memory.data_dir, rounds=2)
    assert list(times) == ["no-op", "read", "remember", "list", "search", *measuring.rarer_calls(corpus)]
    assert "calls/s" in costs["32 clients, the four calls in turn"]
    assert sum(file.entries for file in memory.list()) >= 50 + 5 + 16
    assert len(memory.list()) == 5 + 5
    assert sum(entry.superseded for name in corpus.files for entry in memory.read(name).entries) == 5


def test_the_appends_to_a_long_topic_that_are_timed_are_stored(corpus, memory):
    assert list(measuring.long_topic(corpus, memory.data_dir, 2, entries=20)) == ["remember, in a topic of 20 entries"]
    assert len(memory.read("long-topic").entries) == 20 + 3 + 2


def test_a_refused_call_is_never_timed_as_a_success(memory):
    with (
        servers.over_stdio([servers.MEMFABRIC, "stdio"], servers.variables(memory.data_dir)) as client,
        pytest.raises(RuntimeError, match="no file named"),
    ):
        client.call("read_memory", {"filename": "absent"})


def test_a_confined_token_is_timed_on_its_own_folders(memory):
    (corpus := Corpus(8, folders=4)).write(memory.memory_dir)
    columns = measuring.confined(corpus, memory.data_dir, rounds=2)
    assert list(columns) == ["all", "half", "1%"]
    written = {
        touch.name.partition("/")[0]
        for each in memory.changes(limit=None)
        if each.client == "for 1%"
        for touch in each.files
    }
    assert written == {"client-0"}
