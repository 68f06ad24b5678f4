"""A hub and its replica as aa301ea left them, upgraded together.

The hub had purged an entry of `bank`, both had corrected the rent in `home`, and then each was edited without a round.
"""

import pytest

from tests.released.data import unpack
from tests.sync.network import Node, Replica, reasons


@pytest.fixture
def hub(tmp_path):
    hub = Node(unpack("aa301ea-hub", tmp_path / "hub"))
    yield hub
    hub.close()


@pytest.fixture
def laptop(tmp_path, hub):
    laptop = Replica(unpack("aa301ea-replica", tmp_path / "laptop"), hub)
    yield laptop
    laptop.close()


def test_the_edits_that_were_waiting_on_both_sides_are_merged(hub, laptop):
    untouched = {path: hub.files()[path] for path in ("bank.md", "home.md")}
    result = laptop.sync()
    assert not (result.first or result.waiting or result.conflicts) and laptop.files() == hub.files()
    assert hub.texts("pets") == ["Rex is 4.", "Fish."] and hub.texts("car") == ["A Volvo."]
    assert hub.texts("holiday") == ["Porto in May.", "The hotel is booked."] and "trip.md" not in hub.files()
    assert hub.files()["list.md"] == "\ufeff# List\n\n- rope\n- map\n- stove\n"
    assert untouched.items() <= hub.files().items() and not laptop.sync().moved


def test_the_conflict_can_still_be_settled(hub, laptop):
    laptop.sync()
    assert [entry.text for entry in hub.read("home").entries if entry.conflict] == ["Rent is 1300.", "Rent is 1350."]
    laptop.edit("home", "1300")
    # Its marks do not name a pair, so the other wording is confirmed by itself.
    laptop.memory.update("home", "Rent is 1350.", old_text="Rent is 1350.")
    laptop.sync()
    assert hub.texts("home") == ["Rent is 1350.", "Parking is 50."] and "conflict" not in hub.files()["home.md"]


def test_the_earlier_purge_still_holds_back_an_old_copy(hub, tmp_path):
    old = Replica(tmp_path / "old", hub)
    old.put("bank.md", hub.files()["bank.md"] + "\n## 2026-03-02\nThe PIN is 44718293.\n")
    assert reasons(old.sync()) == {"bank.md": "purged_on_hub"} and not hub.traces("44718293")
    old.close()
