import io
import sys

import pytest

from memfabric.cli.app import run


@pytest.fixture
def cli(capfd, monkeypatch):
    def cli(*arguments, stdin="", code=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        assert run(arguments) == code
        sys.stdout.flush()
        printed = capfd.readouterr()
        assert not (code and printed.out)
        return printed.err if code else printed.out

    return cli
