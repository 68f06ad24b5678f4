from benchmarks import outdating


def test_only_an_outdated_entry_whose_id_is_in_the_reply_counts(tmp_path):
    (tmp_path / "others").mkdir()
    (tmp_path / "others" / "bees.md").write_text("## 2020-01-01\nKeeps two hives.\n")
    life = [
        {"id": "a", "date": "2025-01-01", "file": "job", "content": "Works at Acme."},
        {"id": "b", "date": "2025-02-01", "file": "drinks", "content": "Loves espresso."},
        {"id": "c", "date": "2025-03-01", "file": "career", "content": "Works at Birch.", "outdates": ["a"]},
        {"id": "d", "date": "2025-04-01", "file": "health", "content": "Gave up caffeine.", "outdates": ["b"]},
    ]
    score = outdating.measure(life, tmp_path / "others")
    assert (score.others, score.outdated, score.shown) == (1, 2, 1)
