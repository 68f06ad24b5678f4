from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.markdown.dates import day_in_name, day_of_note
from memfabric.markdown.document import Document
from memfabric.search.days import in_text
from memfabric.search.periods import mentions

TUESDAY = date(2026, 11, 10)
WORDS = "0 29 31 Feb may 9999 2026 to - / . next last in days ago birthday on Friday"


def read(text, told=TUESDAY, in_chat=True):
    def spelled(period, repeats):
        ends = dict.fromkeys(f"{day:%m-%d}" if repeats else str(day) for day in (period.first, period.last))
        return "..".join(ends)

    return " ".join(spelled(about.period, about.repeats) for about in in_text(text, told, in_chat=in_chat))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Exam on 3 March 2027.", "2027-03-03"),
        ("Exam: March 3rd, 2027 at 9", "2027-03-03"),
        ("Exam **2027-03-03**", "2027-03-03"),
        ("due: 2027-03-03T09:00", "2027-03-03"),
        ("Exam 25/03/2027, resit 03-Apr-2027", "2027-03-25 2027-04-03"),
        ("Prüfung am 3. März 2027", "2027-03-03"),
        ("Zahnarzt am 29.12. um 9", "2026-12-29"),
        ("Examen el 3 de marzo de 2027", "2027-03-03"),
        ("2027年3月3日に試験", "2027-03-03"),
        ("Dentist on 29 December", "2026-12-29"),
        ("Dentist 29 Dec 10:30", "2026-12-29"),
        ("dentist dec 29th", "2026-12-29"),
        ("Dentist on the 5th of January at 3 pm", "2027-01-05"),
        ("Bought tickets for the concert on 12 January", "2027-01-12"),
        ("Went to Rome on 12 September", "2026-09-12"),
        ("Dentist on 2 November", "2026-11-02"),
        ("Moved in on 1 December last year", "2025-12-01"),
        ("In Lisbon from 21 to 28 December", "2026-12-21..2026-12-28"),
        ("Lisbon 21–28 Dec 2026", "2026-12-21..2026-12-28"),
        ("Lisbon December 21-28, 2026", "2026-12-21..2026-12-28"),
        ("Away between 21 and 28 December", "2026-12-21..2026-12-28"),
        ("Away from 28 December until 3 January 2027", "2026-12-28..2027-01-03"),
        ("Away 2026-12-28 to 2027-01-03", "2026-12-28..2027-01-03"),
        ("Classes on 3 and 17 December", "2026-12-03 2026-12-17"),
        ("Moved the dentist from 3 December to 10 December", "2026-12-10"),
        ("The lease runs from 1 January 2027 to 31 December 2027", "2027-01-01 2027-12-31"),
        ("Japan in April 2027", "2027-04-01..2027-04-30"),
        ("Ana's birthday is 17 April", "04-17"),
        ("17 April is Ana's birthday", "04-17"),
        ("birthday: 1992-02-29", "02-29"),
        ("Birthdays:\n- Ana 17 April\n- Bo May 2", "04-17 05-02"),
        ("Her birthday is 17 December, and the party is on 19 December", "12-17 2026-12-19"),
        ("Birthday dinner on 19 December", "2026-12-19"),
        ("Born on 17 April 1990", "1990-04-17 04-17"),
        ("Date of birth: 1992-02-29", "1992-02-29 02-29"),
        ("Born in Porto, married on 17 April 2010", "2010-04-17"),
        ("Born on 17 April 1910, and died on 2 May 1990", "1910-04-17 1990-05-02"),
        ("Meeting on 8 December, not 5 December", "2026-12-08"),
        ("Meeting on 8 December instead of the 5th of December", "2026-12-08"),
        ("Moved the dentist to 10 December from 3 December", "2026-12-10"),
        ("The exam is on 5 January, in 2027", "2027-01-05"),
        ("Dentiste le 5 janv. 2027", "2027-01-05"),
        ("Tomorrow I fly", "2026-11-11"),
        ("The insurance renews every year on 1 March", "03-01"),
        ("I saw the flat last Friday", "2026-11-06"),
        ("Interview this Friday", "2026-11-13"),
        ("Interview next Monday", "2026-11-16"),
        ("Vet tomorrow, and the bank the day after tomorrow", "2026-11-11 2026-11-12"),
        ("Sold it three days ago", "2026-11-07"),
        ("Off work next week", "2026-11-16..2026-11-22"),
        ("Camping this weekend", "2026-11-14..2026-11-15"),
    ],
)
def test_the_days_of_a_text(text, expected):
    assert sorted(read(text).split()) == sorted(expected.split())


@pytest.mark.parametrize(
    "text",
    [
        "Due 3/4",
        "Due 03/04/2027",
        "Open 24/7",
        "Upgraded to 1.2.10, then 2026.8.31",
        "Needs version 10.12.2026 or release 2026-12-01",
        "The model is gpt-4o-2024-08-06",
        "See https://example.org/2026/12/01/post and `2026-12-02`",
        "Costs 12.05, or $15 May included",
        "Rent in March 1,250; in April 12.50; in June 5%",
        "Option 2 may be better",
        "We march 5 km",
        "Gave Jan 3 books",
        "Mum lives at 12 December Street",
        "Post it to 5 January Rd, Ely",
        "The office is at 3 rue du 11 Novembre 1918",
        "Wohnt in der Straße des 17. Dezember",
        "Vive en la Avenida 6 de Diciembre",
        "Meet on 31 February 2027",
        "Call 555-12-2026",
        "Bins go out on Friday",
        "Interview next Friday",
        "Built it in 3 days",
        "The last week of term, and the next day",
        "Today I learned a lot",
        "Sold it a few days ago",
        "Worried about the exam on 12 April",
        "The red shed is on sale since 12 April",
        "I saw the flat on Friday",
        "Recital a week from tomorrow",
        "Favourite film is Edge of Tomorrow",
        "Favourite film is Tomorrow Never Dies",
        "I watch Last Week Tonight",
        "Spends like there is no tomorrow",
        "Recital two days after tomorrow",
        "Recital a week tomorrow",
        "Fell the week before last Friday",
        "It was last day of school",
        "Exam two weeks after 5 December",
        "In 2019 we married on 5 December",
        "Dad died on 5 December, in 2019",
        "Fell on 5 December two years ago",
    ],
)
def test_what_is_no_date_or_reads_two_ways_is_left_out(text):
    assert read(text) == ""


@pytest.mark.parametrize("text", ["Vet tomorrow", "Saw it last Friday", "Off work next week"])
def test_a_day_that_is_not_written_out_counts_only_in_a_chat(text):
    assert read(text) and not read(text, in_chat=False)


@pytest.mark.parametrize(
    "written",
    [
        *("12月3日", "12월 3일", "December the 3rd", "1er décembre", "21 to 28 December", "December 21-28, 2026"),
        *("28 December until 3 January 2027", "2026-12-28 to 2027-01-03", "2027年3月", "25/03/2027", "am 29.12."),
    ],
)
def test_a_query_reads_a_date_as_an_entry_does(written):
    (days,) = in_text(f"Away {written}", TUESDAY)
    (mention,) = mentions(f"what is on {written}", TUESDAY)
    assert mention.periods[0] == days.period


@pytest.mark.parametrize("written", ["March the 3rd, 2027", "3rd of March 2027", "03-Mar-2027", "2027년 3월 3일"])
def test_a_heading_reads_a_date_as_an_entry_does(written):
    assert Document(f"## {written}\nText.").entries[0].date == date(2027, 3, 3)
    assert read(f"Exam on {written}.") == "2027-03-03"


def test_an_undated_text_gives_only_what_needs_no_day_to_count_from():
    assert read("Vet tomorrow. Exam 3 March. Birthday 17 April. Wedding 3 July 2027.", None) == "04-17 2027-07-03"


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(WORDS.split())),
    st.dates(),
)
def test_any_words_on_any_day_give_periods_that_run_forwards(words, told):
    assert all(about.period.first <= about.period.last for about in in_text(" ".join(words), told, in_chat=True))


@pytest.mark.parametrize(
    "name",
    ["daily/2026-03-04", "2026/03/04", "journals/mar-4th-2026", "4-march-2026-call", "call-20260304", "2026-03-04/a"],
)
def test_a_files_name_gives_its_day(name):
    assert day_in_name(name) == date(2026, 3, 4)


@pytest.mark.parametrize("name", ["03-04-2026", "japan-2027", "2026-03", "invoice-12345678"])
def test_a_name_with_no_clear_day_gives_none(name):
    assert day_in_name(name) is None


@pytest.mark.parametrize(
    "line",
    [
        *("dateCreated: 2025-04-02", "Created time: April 2, 2025 9:00 AM", '"created": 2025-04-02'),
        *("created: 1743584400000", "created: 1743584400", "created: 202504020900", "created: 20250402T090000Z"),
    ],
)
def test_a_header_gives_the_day_on_which_a_note_was_made(line):
    assert day_of_note("note", f"---\n{line}\n---\n") == date(2025, 4, 2)
