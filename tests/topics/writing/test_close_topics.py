import pytest

from benchmarks.vault.following import call


def remember(memory, name, content, **more):
    return call(memory, "remember", filename=name, content=content, **more)


def test_nothing_is_offered_that_the_connection_may_not_change(memory):
    remember(memory, "sarah-career", "Works at Acme.")
    reply = remember(memory.as_client("guest", spaces="main:append"), "sarah-careers", "Works at Birch.")
    assert "related" not in reply and "close to" not in reply


def test_a_close_name_is_no_slip_if_each_file_has_a_description_of_its_own(memory):
    for name in "ana-dog-care", "ana-dog-training", "ana-dogs":
        assert "close to" not in remember(memory, name, f"On {name}.", description=f"All on {name}")
    assert "close to ana-dog-care" in remember(memory, "ana-dog-cares", "Brushed daily.")
    assert "close to ana-dog-training" in remember(
        memory, "ana-dog-trainig", "Sits.", description="All on ana-dog-training."
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("2026-03-04", "2026-04-03"), ("2026-03-03", "2026-03-04"), ("shop-architecture", "shop-api-architecture")],
)
def test_names_of_other_days_or_projects_are_not_close(memory, old, new):
    remember(memory, old, "Rain.")
    assert "close to" not in remember(memory, new, "Sun.")
