from memfabric.purge import history


def test_a_correction_under_a_short_title_is_read_with_its_neighbours_only(memory):
    for number in range(12):
        memory.remember("log", f"Reading number {number} was taken.")
    change = memory.update("log", "Reading ten was skipped.", old_text="Reading number 10 was taken.").change

    step = memory.view.store.history.read(lambda db: next(history._steps_back(db, "log.md")))

    assert step.change == change
    assert any("number 10" in section for section in step.older)
    assert len(step.older) <= 4
