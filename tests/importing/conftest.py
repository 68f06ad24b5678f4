import io

import pytest

from tests.importing.samples import as_bytes, write


@pytest.fixture
def upload(memory):
    """Import from an open file, as the console does."""

    def upload(name, content, to=memory, **options):
        return to.import_file(io.BytesIO(as_bytes(content)), name=name, **options)

    return upload


@pytest.fixture
def folder(memory, tmp_path):
    """Write files into one folder, and import it."""
    return lambda files, **options: memory.import_file(write(tmp_path / "source", files), **options)
