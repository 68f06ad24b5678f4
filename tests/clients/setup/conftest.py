import pytest

from memfabric.cli.app import run


@pytest.fixture
def setup(capsys):
    def setup(*arguments, code=0):
        assert run(["setup", *arguments]) == code
        return "".join(capsys.readouterr())

    return setup
