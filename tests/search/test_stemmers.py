import subprocess
import sys

SEARCH = """
import sys
sys.modules["Stemmer"] = None  # As on a Python that PyStemmer has no wheel for.
from memfabric import Memory
with Memory(sys.argv[1]) as memory:
    print(*(hit.name for query in ("runs", "книга") for hit in memory.search(query).hits))
"""


def test_the_pure_python_stemmer_finds_the_same_words_in_an_index_of_its_own(memory):
    memory.remember("sport", "Goes running on Sundays.")
    memory.remember("reading", "Любит книги.")
    assert [hit.name for hit in memory.search("runs").hits] == ["sport"]

    command = [sys.executable, "-X", "utf8", "-c", SEARCH, memory.data_dir]
    found = subprocess.run(command, capture_output=True, text=True, check=True)

    assert found.stdout.split() == ["sport", "reading"]
    assert list(memory.data_dir.rglob("index-*python-*.sqlite"))
