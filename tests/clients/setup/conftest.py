import pytest

from memfabric import network
from memfabric.cli.app import run


@pytest.fixture(autouse=True)
def programs(monkeypatch, tmp_path_factory):
    """The one folder on the PATH. Setup then finds none of the developer's clients, and none of their proxies."""
    folder = tmp_path_factory.mktemp("programs")
    monkeypatch.setenv("PATH", str(folder))
    for name in network.VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def setup(capsys):
    def setup(*arguments, code=0):
        assert run(["setup", *arguments]) == code
        return "".join(capsys.readouterr())

    return setup
