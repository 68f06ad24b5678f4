import io

import pytest

from memfabric.importers import import_file
from tests.importing.samples import as_bytes, write


@pytest.fixture
def upload(memory):
    """Import from an open file, as the console does."""

    def upload(name, content, to=memory, **options):
        return import_file(to, io.BytesIO(as_bytes(content)), name=name, **options)

    return upload


@pytest.fixture
def folder(memory, tmp_path):
    """Write files into one folder, and import it."""
    return lambda files, **options: import_file(memory, write(tmp_path / "source", files), **options)
