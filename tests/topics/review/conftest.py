import pytest


@pytest.fixture
def life(memory):
    memory.remember("home", "Lives in Lyon, and has a cat.", description="Where she lives")
    memory.remember("news", "Moved to Ghent.")
    memory.remember("health", "Is allergic to nuts.", kind="always")
    memory.remember("profile", "Is called Ana.", pinned=True)
    return memory
