from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document
from memfabric.markdown.merge import merge, merge_files

DAY, LATER = date(2026, 3, 1), date(2026, 4, 1)


class Side:
    """Files that are edited as the tools edit them."""

    def __init__(self, files):
        self.files = dict(files)

    def find(self, words):
        documents = ((path, Document(text)) for path, text in self.files.items())
        return next((path, each, entry) for path, each in documents for entry in each.entries if words in entry.text)

    def id_of(self, words):
        return self.find(words)[2].id

    def add(self, text, path="a", **marks):
        self.files[path] = edits.append(Document(self.files.get(path, "")), [edits.new_entry(text, LATER, **marks)])
        return self

    def forget(self, words):
        path, document, entry = self.find(words)
        self.files[path] = edits.remove(document, [entry])
        return self

    def correct(self, words, text):
        path, document, entry = self.find(words)
        self.files[path] = edits.set_text(document, entry, text)
        return self

    def mark(self, words, **marks):
        path, document, entry = self.find(words)
        self.files[path] = edits.set_marks(document, [entry], **marks)
        return self

    def supersede(self, words, by):
        return self.mark(words, superseded=True, superseded_on=LATER, successor=self.id_of(by))

    def move(self, words, target):
        _, document, entry = self.find(words)
        self.forget(words)
        self.files[target] = edits.append(Document(self.files.get(target, "")), [edits.portable(document, entry)])
        return self

    def settle(self, words):
        path, document, entry = self.find(words)
        pair, keep = next(
            (pair, n)
            for pair in conflicts.find(document)
            for n, each in enumerate(pair.wordings)
            if each.entry == entry
        )
        self.files[path] = conflicts.settle(document, pair, keep)
        return self


@pytest.fixture(params=["with ids", "without ids"])
def base(request):
    text = "# A\n\n## 2026-03-01 ^m-aaaaaaaaaa\nPIN is 4471.\n\n## 2026-03-01 ^m-bbbbbbbbbb\nLives in Lyon.\n"
    return {
        "a": text if request.param == "with ids" else text.replace(" ^m-aaaaaaaaaa", "").replace(" ^m-bbbbbbbbbb", "")
    }


def said(files):
    """Each entry as `path: text`, with `~` if it is superseded and `!` if it is in conflict."""
    return sorted(
        f"{path}: {entry.text}{'~' if entry.superseded else ''}{'!' if entry.conflict else ''}"
        for path, text in files.items()
        for entry in Document(text).entries
    )


def merged(base, ours, theirs, **records):
    one, other = (
        merge_files(base, a.files, b.files, mark=True, **records) for a, b in ((ours, theirs), (theirs, ours))
    )
    assert said(one.texts) == said(other.texts)
    assert bool(one.conflicts) == any("conflict" in text for text in one.texts.values())
    return one.texts


def test_a_move_and_a_change_both_take_effect(base):
    moved = Side(base).move("Lyon", "b")
    assert said(merged(base, moved, Side(base).correct("Lyon", "Paris."))) == ["a: PIN is 4471.", "b: Paris."]
    assert said(merged(base, moved, Side(base).mark("Lyon", superseded=True)))[1] == "b: Lives in Lyon.~"
    assert merged(base, moved, Side(base).forget("Lyon")) == Side(base).forget("Lyon").files


def test_of_two_moves_theirs_wins(base):
    texts = merge_files(base, Side(base).move("Lyon", "b").files, Side(base).move("Lyon", "c").files).texts
    assert said(texts) == ["a: PIN is 4471.", "c: Lives in Lyon."]


def test_two_corrections_are_a_pair_and_settling_removes_only_the_other(base):
    ours = Side(base).correct("PIN", "PIN is 1.").correct("Lyon", "Paris.")
    theirs = Side(base).correct("PIN", "PIN is 2.").correct("Lyon", "PIN is 1, or Nice.")
    result = Side(merged(base, ours, theirs))
    assert result.id_of("PIN is 2.") == Side(base).id_of("PIN")
    assert said(result.settle("Paris").files) == ["a: PIN is 1.!", "a: PIN is 2.!", "a: Paris."]


def test_text_and_each_mark_are_separate_things(base):
    ours = Side(base).correct("Lyon", "Paris.").mark("Paris", kind="decision")
    entry = Side(merged(base, ours, Side(base).mark("Lyon", expires=LATER))).find("Paris")[2]
    assert (entry.kind, entry.expires, entry.conflict) == ("decision", LATER, False)


def test_one_mark_set_differently_is_a_pair(base):
    texts = merged(base, Side(base).mark("Lyon", expires=DAY), Side(base).mark("Lyon", expires=LATER))
    (pair,) = conflicts.find(Document(texts["a"]))
    assert [each.entry.expires for each in pair.wordings] == [LATER, DAY]


def test_a_forgotten_entry_is_gone_and_its_successor_stays(base):
    superseded = Side(base).add("Paris.").supersede("Lyon", by="Paris")
    assert said(merged(base, superseded, Side(base).forget("Lyon"))) == ["a: PIN is 4471.", "a: Paris."]


def test_words_that_were_cut_do_not_return_as_superseded_or_as_what_was_kept(base):
    superseded = Side(base).add("Paris.").supersede("Lyon", by="Paris").add("in Lyon", source=Side(base).id_of("Lyon"))
    cut = Side(base).correct("Lyon", "Lives.")
    assert said(merged(base, superseded, cut)) == ["a: Lives.~", "a: PIN is 4471.", "a: Paris."]


def test_a_correction_outlives_forgetting_as_a_conflict(base):
    texts = merged(
        base, Side(base).correct("Lyon", "Paris."), Side(base).forget("Lyon"), removed={Side(base).id_of("Lyon")}
    )
    assert said(texts) == ["a: PIN is 4471.", "a: Paris.!"]


def test_a_purge_wins_over_a_correction_and_a_move_and_takes_nothing_else(base):
    purged = {Side(base).id_of("PIN")}
    for ours in Side(base).forget("PIN"), Side(base).correct("PIN", "Code 4471."), Side(base).move("PIN", "b"):
        texts = merged(base, ours.correct("Lyon", "Paris."), Side(base).forget("PIN"), purged=purged)
        assert said(texts) == ["a: Paris."]


def test_a_purged_phrase_wins_over_a_correction(base):
    ours, theirs = Side(base).correct("PIN", "Card PIN is 4471."), Side(base).correct("PIN", "PIN is .")
    result = merge_files(base, ours.files, theirs.files, redacted={Side(base).id_of("PIN"): "theirs"}, mark=True)
    assert (result.texts, result.conflicts) == (theirs.files, ())


def test_two_successors_of_one_entry_are_a_pair(base):
    ours, theirs = (
        Side(base).add("Nice.").supersede("Lyon", "Nice"),
        Side(base).add("Paris.").supersede("Lyon", "Paris"),
    )
    texts = merged(base, ours, theirs)
    assert said(texts) == ["a: Lives in Lyon.~", "a: Nice.!", "a: PIN is 4471.", "a: Paris.!"]
    assert "a: Paris.!" not in said(Side(texts).settle("Nice").files)


def test_entries_that_supersede_each_other_are_both_live(base):
    texts = merged(base, Side(base).supersede("Lyon", "PIN"), Side(base).supersede("PIN", "Lyon"))
    assert said(texts) == ["a: Lives in Lyon.!", "a: PIN is 4471.!"]


def test_a_conflict_that_each_side_settled_its_own_way_is_open_again(base):
    disputed = merged(base, Side(base).correct("Lyon", "Paris."), Side(base).correct("Lyon", "Nice."))
    again = merged(disputed, Side(disputed).settle("Paris"), Side(disputed).settle("Nice"))
    assert [len(pair.wordings) for pair in conflicts.find(Document(again["a"]))] == [2]
    assert "conflict" not in merged(disputed, Side(disputed).settle("Paris"), Side(disputed).add("Tall."))["a"]


def test_a_wording_that_one_side_forgot_stays_gone_if_the_other_settled_by_correcting_its_rival(base):
    disputed = merged(base, Side(base).correct("Lyon", "Paris."), Side(base).correct("Lyon", "Nice."))
    corrected = Side(disputed).correct("Paris", "Rome.")
    for words in "Rome", "Nice":
        corrected.mark(words, conflict=False, rival=None)
    assert said(merged(disputed, corrected, Side(disputed).settle("Paris"))) == ["a: PIN is 4471.", "a: Rome."]


def test_a_correction_that_is_already_a_second_wording_is_one_entry_though_it_was_superseded_since(base):
    corrected = Side(base).correct("Lyon", "Paris.")
    disputed = Side(merge_files({}, corrected.files, base, mark=True).texts)
    assert said(disputed.files) == ["a: Lives in Lyon.!", "a: PIN is 4471.", "a: Paris.!"]
    corrected.add("Rome.").supersede("Paris", by="Rome")
    assert said(merged(base, corrected, disputed)) == ["a: PIN is 4471.", "a: Paris.~", "a: Rome."]


def test_with_no_base_a_second_wording_that_we_have_superseded_is_not_added_again(base):
    corrected = Side(base).correct("Lyon", "Paris.")
    disputed = merge_files({}, corrected.files, base, mark=True).texts
    corrected.add("Rome.").supersede("Paris", by="Rome")
    entries = [each for each in said(merge_files({}, corrected.files, disputed, mark=True).texts) if "Paris" in each]
    assert len(entries) == 1 and "~" in entries[0]


def test_a_circle_of_three_leaves_live_what_each_side_holds_true(base):
    three = Side(base).add("Paris.").files
    chain = Side(three).supersede("Lyon", "PIN").supersede("PIN", "Paris")
    texts = merged(three, chain, Side(three).supersede("Paris", "Lyon"))
    assert said(texts) == ["a: Lives in Lyon.!", "a: PIN is 4471.~", "a: Paris.!"]


def test_a_successor_is_in_doubt_if_the_other_sides_is_in_an_unchanged_file(base):
    both = Side(base).add("Ghent.", path="b").files
    texts = merged(both, Side(both).supersede("Lyon", "Ghent"), Side(both).add("Paris.").supersede("Lyon", "Paris"))
    assert "a: Paris.!" in said(texts)


def test_taking_a_line_out_of_an_entry_is_no_correction_that_outlives_its_forgetting(base):
    listed = Side(base).add("- Rent 1200\n- Has gout").files
    assert merged(listed, Side(listed).forget("gout"), Side(listed).correct("gout", "- Has gout")) == base


def test_a_chosen_wording_goes_if_the_other_side_has_removed_both(base):
    disputed = merged(base, Side(base).correct("Lyon", "Paris."), Side(base).correct("Lyon", "Nice."))
    neither = Side(disputed).forget("Paris").forget("Nice")
    assert said(merged(disputed, Side(disputed).settle("Paris"), neither)) == ["a: PIN is 4471."]


def test_a_forgotten_entry_goes_though_bases_of_two_moments_have_it_in_two_files():
    entry = "## 2026-03-01 ^m-abcdefghij\nPIN is 4471.\n"
    assert merge_files({"a": entry, "b": entry}, {"c": entry}, {}, removed={"m-abcdefghij"}).texts == {}


@pytest.mark.parametrize("has_base", [True, False])
def test_a_correction_that_a_third_side_brought_is_one_entry_though_its_conflict_was_settled(base, has_base):
    corrected = Side(base).correct("Lyon", "Paris.")
    settled = Side(merge_files({}, corrected.files, base, mark=True).texts).supersede("Lyon", by="Paris")
    for words in "Lyon", "Paris":
        settled.mark(words, conflict=False, rival=None)
    assert merge_files(base if has_base else {}, corrected.files, settled.files, mark=True).texts == settled.files


def test_a_conflict_can_be_settled_by_writing_its_second_wording_over_the_first(base):
    disputed = merged(base, Side(base).correct("Lyon", "Paris."), Side(base).correct("Lyon", "Nice."))
    settled = Side(disputed).forget("Paris").correct("Nice", "Paris.").mark("Paris", conflict=False, rival=None)
    assert said(merged(disputed, settled, Side(disputed).add("Tall."))) == ["a: PIN is 4471.", "a: Paris.", "a: Tall."]


def test_the_same_addition_is_one_entry_with_their_id(base):
    ours = Side(base).add("Paris.", entry_id="m-1111111111").supersede("Lyon", "Paris")
    theirs = Side(base).add("Paris.", entry_id="m-2222222222").supersede("Lyon", "Paris")
    assert merge_files(base, ours.files, theirs.files).texts == theirs.files


def test_our_additions_follow_theirs_so_that_sending_them_only_appends(base):
    theirs = Side(base).add("5 MW")
    theirs.files["a"] += "\n# By hand\n\nA note.\n"
    text = merge_files(base, Side(base).add("5 mW").files, theirs.files).texts["a"]
    assert text.startswith(theirs.files["a"]) and text.endswith("\n5 mW\n")


def test_without_a_base_records_decide_about_what_one_side_lacks(base):
    hub = Side(base).forget("PIN").move("Lyon", "b")
    assert said(merge_files({}, base, hub.files).texts) == ["a: PIN is 4471.", "b: Lives in Lyon."]
    assert said(merge_files({}, base, hub.files, removed={Side(base).id_of("PIN")}).texts) == ["b: Lives in Lyon."]


def test_an_entry_that_is_on_record_as_live_stays_in_its_place(base):
    assert merged(base, Side(base), Side(base).forget("PIN"), live={Side(base).id_of("PIN")}) == base


def test_a_deleted_file_stays_only_for_what_was_added(base):
    assert merged(base, Side({}), Side(base).mark("Lyon", superseded=True)) == {}
    assert said(merged(base, Side({}), Side(base).add("Tall."))) == ["a: Tall."]


def test_a_copy_of_an_id_is_another_entry(base):
    copied = Side(base | {"b": base["a"]})
    expected = ["a: PIN is 4471.", "a: Paris.", "b: Lives in Lyon.", "b: PIN is 4471."]
    assert said(merged(base, copied, Side(base).correct("Lyon", "Paris."))) == expected


def test_twins_that_share_a_handle_are_told_apart_by_their_files():
    base = dict.fromkeys("ab", "## 2026-03-01\nHas a cat.\n")
    ours, theirs = Side(base).forget("cat"), Side(base).add("Tall.", "b")
    assert said(merged(base, ours, theirs, removed={Side(base).id_of("cat")})) == ["b: Has a cat.", "b: Tall."]


def test_a_hand_correction_of_an_entry_without_an_id_merges_by_lines():
    base = {"a": "## 2026-03-01\nRent is 1200.\n"}
    by_hand = Side({"a": "## 2026-03-01\nRent is 1300.\n"})
    assert said(merged(base, by_hand, Side(base).mark("Rent", superseded=True))) == ["a: Rent is 1300.~"]
    (pair,) = conflicts.find(
        Document(merge(base["a"], by_hand.files["a"], Side(base).correct("Rent", "Free.").files["a"], mark=True).text)
    )
    assert [each.text for each in pair.wordings] == ["Free.", "Rent is 1300."]


def test_a_hand_correction_is_never_taken_for_a_purged_entry():
    base = "## 2026-03-01\nPIN is 4471.\n\n## 2026-03-01\nLives in Lyon.\n"
    purged = Side({"a": base})
    ids = {purged.id_of("PIN")}
    texts = merge_files({"a": base}, {"a": "## 2026-03-01\nParis.\n"}, purged.forget("PIN").files, purged=ids).texts
    assert said(texts) == ["a: Paris."]


def test_a_paragraph_that_one_side_moved_and_the_other_removed_is_gone():
    base = {"a": "Tall.\n\nPIN is 4471.\n"}
    assert merged(base, Side(base).move("PIN", "b"), Side(base).forget("PIN")) == {"a": "Tall.\n"}


def test_an_open_fence_does_not_swallow_the_other_sides_entry(base):
    for unclosed in "## 2026-03-05\n```\ncode\n", "## 2026-03-05 ^m-cccccccccc\n```\ncode\n":
        text = merge(base["a"], Side(base).add("Tall.").files["a"], f"{base['a']}\n{unclosed}").text
        assert Document(text).entries[-1].text == "Tall."


STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "forget", "correct", "retire", "move"]), st.integers(0, 5)), max_size=5
)


@given(STEPS, STEPS, st.booleans())
def test_every_fact_that_was_not_removed_is_there_once(our_steps, their_steps, with_ids):
    base = {
        path: "\n".join(f"## 2026-03-01{f' ^m-{n}aaaaaaaaa' if with_ids else ''}\nfact{n}\n" for n in numbers)
        for path, numbers in (("a", (0, 1, 2, 3)), ("b", (4, 5)))
    }
    expected, gone, sides = set(), set(), []
    for name, steps in ("ours", our_steps), ("theirs", their_steps):
        side, texts = Side(base), {n: f"fact{n}" for n in range(6)}
        for step, n in steps:
            if step == "add" and f"{name}new{n}" not in expected:
                expected.add(f"{name}new{n}")
                side.add(f"{name}new{n}", "ab"[n % 2])
            elif n in texts and step == "forget":
                side.forget(texts.pop(n))
            elif n in texts and step == "correct":
                side.correct(texts[n], f"{name}fix{n}")
                texts[n] = f"{name}fix{n}"
            elif n in texts and step == "retire":
                side.mark(texts[n], superseded=True)
            elif n in texts and step == "move":
                side.move(texts[n], "abc"[n % 3])
        expected |= set(texts.values())
        gone |= {f"fact{n}" for n in range(6)} - set(texts.values())
        sides.append(side.files)
    texts = merge_files(base, *sides, mark=True).texts
    assert sorted(entry.text for text in texts.values() for entry in Document(text).entries) == sorted(expected - gone)


NEW_ENTRY = "\n## 2026-03-01 ^m-aaaaaaaaaa\nRex is 3.\n"


@pytest.mark.parametrize(
    ("old", "with_entry", "edited"),
    [
        ("- Anna\n  - tea\n", NEW_ENTRY, "- Anna\n  - tea\n  - jazz\n"),
        ("\n## Anna\n- jazz\n", f"{NEW_ENTRY}\n## Anna\n- jazz\n", "- jazz\n"),
    ],
    ids=["the entry replaced the lines", "their heading was removed"],
)
def test_lines_of_a_note_do_not_become_the_text_of_the_other_sides_new_entry(old, with_entry, edited):
    for sides in (with_entry, edited), (edited, with_entry):
        text = merge(*(f"# Notes\n{each}" for each in (old, *sides)), mark=True).text
        assert Document(text).by_id["m-aaaaaaaaaa"].text == "Rex is 3." and text.count("- jazz") == 1


@pytest.mark.parametrize("settled_here", [True, False])
@pytest.mark.parametrize("first_wording", ["forgotten", "corrected"])
def test_a_correction_is_not_doubled_where_the_other_side_kept_it_from_a_conflict(base, first_wording, settled_here):
    corrected = Side(base).correct("Lyon", "Paris.")
    settled = Side(merge_files({}, corrected.files, base, mark=True).texts)
    for words in "Lyon", "Paris":
        settled.mark(words, conflict=False, rival=None)
    if first_wording == "forgotten":
        settled.forget("Lyon")
    else:
        settled.correct("Lyon", "Nice.")

    sides = (settled, corrected) if settled_here else (corrected, settled)
    assert merge_files(base, *(side.files for side in sides), mark=True).texts == settled.files
