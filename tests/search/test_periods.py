from datetime import date

import pytest

from memfabric.search.periods import mentions

WEDNESDAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("on October 13, 2023?", "2023-10-13", "2023-10-13"),
        ("2023-10-13", "2023-10-13", "2023-10-13"),
        ("in May 2023", "2023-05-01", "2023-05-31"),
        ("im März 2024", "2024-03-01", "2024-03-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("2023年5月", "2023-05-01", "2023-05-31"),
        ("winter of 2022", "2022-12-01", "2023-02-28"),
        ("back in 2019", "2019-01-01", "2019-12-31"),
        ("on the 3rd of February", "2026-02-03", "2026-02-03"),
        ("in January", "2026-01-01", "2026-01-31"),
        ("last June", "2025-06-01", "2025-06-30"),
        ("last summer", "2025-06-01", "2025-08-31"),
        ("this winter", "2025-12-01", "2026-02-28"),
        ("this summer", "2026-06-01", "2026-08-31"),
        ("before 2020", "2019-01-01", "2019-12-31"),
        ("before January 2024", "2023-12-01", "2023-12-31"),
        ("before March 3, 2024", "2024-03-03", "2024-03-03"),
        ("between January and February", "2026-01-01", "2026-02-28"),
        ("from November to February 2024", "2023-11-01", "2024-02-29"),
        ("from 2019 to 2021", "2019-01-01", "2021-12-31"),
        ("the last week of January", "2026-01-01", "2026-01-31"),
        ("aujourd’hui", "2026-03-04", "2026-03-04"),
        ("Yesterday", "2026-03-03", "2026-03-03"),
        ("last Wednesday", "2026-02-25", "2026-02-25"),
        ("last week", "2026-02-23", "2026-03-01"),
        ("last weekend", "2026-02-28", "2026-03-01"),
        ("letzte Woche", "2026-02-23", "2026-03-01"),
        ("el mes pasado", "2026-02-01", "2026-02-28"),
        ("this year", "2026-01-01", "2026-12-31"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("il y a 2 jours", "2026-03-02", "2026-03-02"),
        ("the past 10 days", "2026-02-22", "2026-03-04"),
    ],
)
def test_a_time_is_read_as_a_period(query, first, last):
    (mention,) = mentions(query, WEDNESDAY)
    assert (str(mention.periods[0].first), str(mention.periods[0].last)) == (first, last)


@pytest.mark.parametrize(
    "query",
    [
        *("May I ask?", "the last one", "31 February", "2023-44", "room 12345"),
        *("Edge of Tomorrow", "a week from tomorrow", "the last day of school"),
    ],
)
def test_other_words_are_no_time(query):
    assert mentions(query, WEDNESDAY) == []
