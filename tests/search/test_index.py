import random
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from memfabric import Memory
from memfabric.search import indexing, neighbours
from memfabric.search.corpus import Corpus
from memfabric.search.index import Index
from memfabric.search.search import search
from memfabric.store.store import Store

WORDS = ("tea", "cake", "teapot", "garden", "gardener", "mum", "mother", "rain", "you?")
QUERIES = ("tea", "mother garden", "cake in January 2026", "teapt rain")


def answers(memory):
    return [memory.search(query, limit=1000) for query in QUERIES]


def index_file(memory):
    (path,) = (memory.data_dir / "cache").glob("*.sqlite")
    return path


@pytest.fixture
def grown(memory, write, files):
    """A memory whose index has followed it through appends, rewrites and deletions, in no order."""
    dice = random.Random(4)
    contents = {}
    for step in range(90):
        name = f"{dice.choice(['', 'archive/'])}file-{dice.randrange(8)}"
        kept = contents.get(name, [])[dice.random() < 0.2 :]
        told = f"2026-01-0{dice.randint(1, 3)}"
        contents[name] = kept + [(told, " ".join(dice.sample(WORDS, 2))) for _ in range(dice.randint(1, 25))]
        write(name, *contents[name], header="tags: [cake]" * (step % 7 == 0))
        if step % 20 == 19:
            (files / f"{name}.md").unlink()
        memory.search("tea", limit=1)
    return memory


def test_a_deleted_index_gives_the_same_answers(grown):
    before = answers(grown)
    assert before[0].total > 200
    grown.close()
    shutil.rmtree(grown.data_dir / "cache")
    assert answers(grown) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"gardener", b"\xffardener"),
        lambda data: data.replace(b"CREATE TABLE totals", b"CREATE TABLE tutals"),
        lambda data: data[:60] + b"\x07" * 4 + data[64:],
        lambda data: b"not a database" * 100,
        lambda data: data[:8192] + bytes(len(data) - 8192),
    ],
)
def test_a_damaged_index_gives_the_same_answers(grown, damage):
    before = answers(grown)
    grown.close()
    index_file(grown).write_bytes(damage(index_file(grown).read_bytes()))
    assert answers(grown) == before


@pytest.mark.parametrize("purge", [lambda m: m.purge("health"), lambda m: m.purge_text("zyxomatosis")])
def test_a_purge_leaves_nothing_in_the_index(memory, find, purge):
    def cache():
        return b"".join(path.read_bytes() for path in (memory.data_dir / "cache").iterdir()).lower()

    memory.remember("health", "Diagnosed with zyxomatosis.")
    memory.remember("food", "Prefers tea.")
    assert find("zyxomatosis") and b"zyxom" in cache()
    purge(memory)
    assert b"zyxom" not in cache()
    assert (find("zyxomatosis"), find("tea")) == ([], ["Prefers tea."])


def test_an_editors_save_is_found_once(memory, write, files, find):
    write("books", "Reading Emma.")
    assert find("reading") == ["Reading Emma."]
    (files / "books.md").rename(files / "books.md~")
    (files / ".books.md.swp").write_text("Reading swap.")
    write("books", "Reading Dune.")
    assert find("reading") == ["Reading Dune."]


def test_a_broken_header_is_searched_as_text(files, find):
    (files / "trip.md").write_text("---\ndescription: Trip: Lisbon\n\nBooked the hotel.\n")
    assert find("lisbon") and find("hotel")


def test_a_file_that_cannot_be_read_stops_no_search(write, files, find):
    write("cafes", "Tea at Nord.")
    write("drinks", "Prefers tea.")
    assert len(find("tea")) == 2
    (files / "cafes.md").write_bytes(b"Tea at Caf\xe9 Nord")
    assert find("tea") == ["Prefers tea."]


def test_an_append_indexes_only_the_new_entry(memory, write, find, monkeypatch):
    write("log", *(f"Entry {number}." for number in range(50)))
    find("entry")
    written, apply = [], indexing.apply
    monkeypatch.setattr(indexing, "apply", lambda db, new: (written.extend(new[0].rows), apply(db, new)))
    memory.remember("log", "Met Sam.")
    assert find("sam") == ["Met Sam."]
    assert len(written) == 1


def test_retiring_an_entry_indexes_only_the_one_that_replaces_it(memory, find, monkeypatch):
    for number in range(5):
        memory.remember("home", f"Lives at number {number}.")
    written, apply = [], indexing.apply
    monkeypatch.setattr(indexing, "apply", lambda db, new: (written.extend(new[0].rows), apply(db, new)))
    memory.remember("home", "Lives in Ghent.", replaces="Lives at number 2.")
    assert len(written) == 1
    assert [hit.entry.text for hit in memory.search("lives").hits if hit.entry.superseded] == ["Lives at number 2."]


def test_a_nonblocking_search_never_finds_what_a_long_file_has_since_lost(write, nonblocking, memory):
    filler = ["Filler " * 100] * 200
    write("log", "Prefers tea.", *filler)
    assert memory.search("tea").total == 1
    memory.update("log", "Prefers coffee.", old_text="Prefers tea.")
    assert nonblocking("tea") == ()


def test_a_write_during_a_build_goes_through_and_is_found(memory, write, monkeypatch, find):
    write("archive/chat", "Old tea.", *["Filler " * 100] * 50)
    prepare = indexing.prepare

    def interrupted(*arguments):
        monkeypatch.setattr(indexing, "prepare", prepare)
        with Memory(memory.data_dir) as other:
            other.remember("archive/chat", "New tea.")
        return prepare(*arguments)

    monkeypatch.setattr(indexing, "prepare", interrupted)
    assert sorted(find("tea")) == ["New tea.", "Old tea."]


def test_a_build_reports_its_progress(memory, write):
    for number in range(600):
        write(f"topic-{number}", "Tea.")
    steps = []
    assert memory.search("tea", progress=lambda *step: steps.append(step)).total == 600
    assert steps == [(500, 600), (600, 600)]


@pytest.fixture
def nonblocking(memory):
    """Searches as a hook does, and gives the names of the files found."""
    index = Index(Store(memory.data_dir, None), nonblocking=True)

    def prepare():
        index.refresh()
        index.make_searchable()

    yield lambda query: index.ask(lambda db: search(Corpus(db), query, today=date.min), prepare=prepare).files
    index.close()


def test_a_nonblocking_search_takes_in_small_changes_and_leaves_large_ones(write, nonblocking, memory):
    write("archive/long", *["Tea " * 100] * 400)
    write("drinks", "Prefers tea.")
    assert nonblocking("tea") == ("drinks",)
    memory.search("tea")
    assert nonblocking("tea") == ("drinks", "archive/long")


def test_a_nonblocking_search_does_not_wait_for_a_writer(write, nonblocking, memory):
    write("drinks", "Prefers tea.")
    memory.search("tea")
    write("more", "More tea.")
    with closing(sqlite3.connect(index_file(memory))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert nonblocking("tea") == ("drinks",)
    assert len(nonblocking("tea")) == 2


def test_neighbours_are_topic_entries_with_the_rarest_words(memory, write):
    write("people", "Sarah lives in Lyon.", *(f"Someone lives at {number}." for number in range(500)))
    write("archive/chat", "Sarah lives in Lyon.")
    memory.search("sarah")
    with closing(sqlite3.connect(index_file(memory))) as db:
        (hit,) = neighbours.candidates(Corpus(db), "Sarah now lives in Paris. " * 2000)
        assert (hit.name, hit.entry.text) == ("people", "Sarah lives in Lyon.")
        assert len(neighbours.candidates(Corpus(db), "Someone lives", limit=5)) == 5
