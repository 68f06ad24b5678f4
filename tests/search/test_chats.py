import re

import pytest

from tests.texts import no_ids

ADVICE = "When you view a property, check the roof of the property and view it twice. " * 30
FILLER = "Nothing much happened on that front. "


def turns(day, *said):
    return [(f"{day} {('User', 'ChatGPT')[place % 2]}", text) for place, text in enumerate(said)]


def entries(reply):
    return re.findall(r"^\d{4}-.*", reply, re.M)


@pytest.fixture
def viewings(write):
    for month in 1, 2:
        asked = (f"Which properties should I view, and how do I view property number {n}?" for n in range(60))
        write(
            f"archive/long-{month}", *turns(f"2026-0{month}-01", *(turn for each in asked for turn in (each, ADVICE)))
        )
    write("archive/flat", *turns("2025-11-01", "I viewed a flat in Leith, my first property.", ADVICE))
    write("archive/barn", *turns("2025-12-01", "Then I viewed a barn.", ADVICE))


def test_a_page_has_the_users_words_and_little_advice(viewings, ai):
    reply = ai.list_memories(query="How many properties did I view?")
    assert {"archive/flat", "archive/barn"} < set(re.search("Best files: (.*)", reply)[1].split(", "))
    advice = [line for line in entries(reply) if "ChatGPT:" in line]
    assert len(advice) < len(entries(reply)) / 4
    assert all(len(line) < 330 for line in advice)


def test_a_timeline_spans_the_subject_oldest_first_without_the_advice(viewings, ai):
    reply = ai.list_memories(query="view property", timeline=True)
    days = [line[:10] for line in entries(reply)]
    assert days == sorted(days)
    assert set(days) == {"2025-11-01", "2025-12-01", "2026-01-01", "2026-02-01"}
    assert "of 122, oldest first. More: page=2." in reply and "ChatGPT" not in reply
    assert not set(entries(reply)) & set(entries(ai.list_memories(query="view property", timeline=True, page=2)))


def test_a_timeline_of_a_period_has_the_steps_that_a_query_misses(write, ai):
    write("archive/wires", *turns("2026-01-05", "The renovation began with the wiring.", ADVICE))
    write("archive/walls", *turns("2026-02-05", "Plastering ends on 9 February.", ADVICE))
    write("archive/bath", *turns("2026-03-05", "The bath ends the renovation.", ADVICE))
    by_words = ai.list_memories(query="renovation", timeline=True)
    assert len(entries(by_words)) == 2 and "other words would be missing" in by_words
    by_days = ai.list_memories(since="2026-01-05", until="2026-03-05", timeline=True)
    assert [line[:10] for line in entries(by_days)] == ["2026-01-05", "2026-02-05", "2026-03-05"]
    assert "missing" not in by_days


def test_a_timeline_of_more_equal_entries_than_fit_has_both_its_ends(write, ai):
    write("runs", *((f"{2000 + n // 50}-01-{1 + n % 50 // 2:02}", f"Ran lap {n} {FILLER}") for n in range(1000)))
    reply = ai.list_memories(query="lap", timeline=True)
    years = [line[:4] for line in entries(reply)]
    assert (years[0], years[-1]) == ("2000", "2019")
    assert len(set(years)) >= 10 and len(reply) <= 8000


@pytest.mark.parametrize(
    ("entry", "speaker"),
    [
        (("2026-01-10 Claude", "{}"), "Claude"),
        (("2026-01-10 ChatGPT (continued)", "{}"), "ChatGPT"),
        (("2026-01-10", "Assistant: {}"), "Assistant"),
        (("2026-01-10", "**Maya Okafor:** {}"), "Maya Okafor"),
        (("2026-01-10", "User: Any tips?\nAssistant: {}"), "Assistant"),
        (("2026-01-10", "Ana: Any tips?\nBo: {}"), "Bo"),
    ],
)
def test_a_cut_turn_keeps_its_speaker_its_day_and_the_rarest_word(write, ai, entry, speaker):
    text = f"Walk the dog daily. {FILLER * 40}Try glucosamine. {FILLER * 40}"
    write("archive/chat", (entry[0], entry[1].format(text)))
    write("other", "Walk the dog daily.", *(f"Filler {number}." for number in range(30)))
    (line,) = [each for each in entries(ai.list_memories(query="walk dog daily glucosamine")) if "…" in each]
    assert line.startswith(f"2026-01-10 {speaker}: …") and "glucosamine" in line


def test_a_later_paragraph_of_a_pasted_turn_has_its_speaker(files, ai):
    (files / "archive").mkdir(exist_ok=True)
    (files / "archive" / "2026-01-10 chat.md").write_text("User: Any tips?\n\nAssistant: Two.\n\nTry glucosamine.\n")
    assert "2026-01-10 Assistant: Try glucosamine." in ai.list_memories(query="glucosamine")


def test_a_word_that_only_the_assistant_used_is_named_and_still_found(write, ai):
    write(
        "archive/chat", *turns("2026-01-10", "I tried a Thai restaurant.", "Next, try an Italian restaurant: Da Enzo.")
    )
    assert """No entry of the user's has "Italian\"""" in ai.list_memories(
        query="Which Italian restaurants have I tried?"
    )
    asked = ai.list_memories(query="Which Italian restaurant did you recommend to me?")
    assert "Da Enzo" in asked and "of the user's" not in asked


def test_the_assistant_comes_first_only_when_it_is_asked_for(write, memory):
    write("archive/chat", *turns("2026-01-10", "My budget for the trip is small.", "Set a budget for the trip."))
    assert memory.search("What is my trip budget?").hits[0].role == "user"
    assert memory.search("What did you say about the trip budget?").hits[0].role == "assistant"


def test_a_hit_opens_with_the_turns_around_it(write, ai):
    write("archive/chat", *turns("2026-01-10", *(f"Turn {n} is here. {FILLER * 30}" for n in range(40))))
    reply = ai.read_memory(filename="archive/chat", around="2026-01-10 User: …Turn 20 is here…")
    assert "(entries 19 to 23 of 40)" in reply
    assert re.findall(r"Turn (\d+)", reply) == ["18", "19", "20", "21", "22"]
    assert f"## 2026-01-10 User\nTurn 20 is here. {FILLER * 30}".strip() in no_ids(reply)
    assert "Entry 1 of the 40 that have these words. Next: page=2." in ai.read_memory(filename="chat", around="is here")
    assert "has those words" in ai.refusal("read_memory", filename="archive/chat", around="not said at all")
    assert "one file" in ai.refusal("read_memory", filenames=["a", "b"], around="Turn 20")


def test_an_excerpt_ends_with_a_sentence_and_keeps_its_number(write, ai):
    rambling = "and after going back and forth with the bank about it for what felt like most of the spring " * 2
    said = f"{FILLER * 20}We had the mortgage rate lowered, {rambling}from 5% to 2%. {FILLER * 20}"
    for chat in range(40):
        write(f"archive/chat-{chat}", *turns("2026-01-10", said))
    lines = entries(ai.list_memories(query="mortgage rate"))
    assert len(lines) > 15 and all("from 5% to 2%." in line and ".… " in line for line in lines)


def test_a_reply_that_is_cut_beside_a_hit_says_how_to_get_the_rest(write, ai):
    write("archive/chat", *turns("2026-01-10", "Any tips for the roof?", f"{FILLER * 200}Use slate."))
    reply = ai.read_memory(filename="archive/chat", around="tips for the roof")
    assert "Use slate." not in reply
    assert "Use slate." in ai.read_memory(filename="archive/chat", around=re.search('around="(.*)"', reply)[1])
