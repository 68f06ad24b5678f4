import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.errors import Invalid
from memfabric.markdown.names import fold, new_path


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Garden Plan", "garden-plan"),
        ("garden_plan.md", "garden-plan"),
        ("C++ tips", "c-plus-plus-tips"),
        ("C#", "c-sharp"),
        ("#1 + 2", "1-2"),
        ("CI/CD notes", "ci/cd-notes"),
        ("a\\b", "a-b"),
        ("../x", "x"),
        ("Archive/Old Chat", "archive/old-chat"),
        ("archive/../../x", "archive/x"),
        ("旅行计划", "旅行计划"),
        ("Здоровье", "здоровье"),
        ("काम", "काम"),
        ("कम", "कम"),
        (unicodedata.normalize("NFD", "Café"), "café"),
    ],
)
def test_spellings_fold_to_a_name(spelling, name):
    assert fold(spelling) == name


@pytest.mark.parametrize("spelling", ["🌱", "❤️", "---", "", "archive/", "con", "COM1.md", "é" * 101])
def test_unusable_names_are_refused(spelling):
    with pytest.raises(Invalid):
        new_path(spelling)


@settings(derandomize=True, database=None)
@given(st.text())
def test_a_folded_name_folds_to_itself(text):
    assert fold(fold(text)) == fold(text)
