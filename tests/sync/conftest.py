import pytest

from tests.sync.network import Node, Replica


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.fixture
def no_editor(monkeypatch):
    """An empty file is taken as it is, and not as one that an editor is halfway through saving."""
    monkeypatch.setattr("memfabric.store.placing.SAVE_SECONDS", 0)


@pytest.fixture
def hub(tmp_path):
    hub = Node(tmp_path / "hub")
    yield hub
    hub.close()


@pytest.fixture
def replica_of(tmp_path, hub):
    made = []

    def make(name, **options):
        made.append(Replica(tmp_path / name, hub, **options))
        return made[-1]

    yield make
    for replica in made:
        replica.close()


@pytest.fixture
def laptop(hub, replica_of):
    """In step with a hub that has one file."""
    hub.remember("pets", "Rex is 3.")
    hub.remember("pets", "Tom is a cat.")
    laptop = replica_of("laptop")
    laptop.sync()
    return laptop


@pytest.fixture
def synced(hub, laptop):
    """Makes a round, and checks that it leaves both sides the same, with nothing for another."""

    def sync(**options):
        result = laptop.sync(**options)
        assert laptop.files() == hub.files() and not result.waiting
        assert not laptop.sync().moved
        return result

    return sync
