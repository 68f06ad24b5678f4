import pytest


@pytest.fixture
def write(files):
    """Put a file in the memory dir. An entry is its text, or its heading and its text."""

    def write(name, *entries, header=""):
        headed = (("2026-01-10", entry) if isinstance(entry, str) else entry for entry in entries)
        body = "\n".join(f"## {heading}\n{text}\n" for heading, text in headed)
        path = files / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\n{header}\n---\n{body}" if header else body, encoding="utf-8", newline="\n")

    return write


@pytest.fixture
def find(memory):
    """The texts of the entries that a search finds, best first."""
    return lambda query="", **options: [hit.entry.text for hit in memory.search(query, **options).hits]
