from benchmarks.recall.opening import measure


def entry(number, content, **more):
    place = {"file": f"topic-{number}", "description": "Notes"}
    return {"id": f"e{number}", "date": "2025-01-01", "content": content, **place, **more}


def test_a_request_counts_only_if_the_opening_has_every_entry_that_it_needs(tmp_path):
    life = {
        "today": "2026-03-02",
        "entries": [
            entry(0, "Lives in Lyon."),
            entry(1, "Moved to Ghent.", outdates=["e0"]),
            entry(2, "Plays the cello."),
            entry(3, "Choir practice.", when="2025-01-01", repeats="weekly"),
            entry(4, "Dentist, some time."),
        ],
        "coming_up": ["e3", "e4"],
        "requests": [{"needs": ["e1"], "about": "moved"}, {"needs": ["e1", "e2"], "about": "moved instrument"}],
    }
    (tmp_path / "runs.md").write_text("".join(f"## 2026-01-01\nLap {n}: {'word ' * 30}\n" for n in range(200)))

    alone, among = measure(life), measure(life, tmp_path)

    assert (alone.with_about, alone.without_about, alone.with_query) == (2, 2, 1)
    assert (among.others, among.with_about, among.without_about) == (200, 1, 0)
    assert (alone.agenda_shown, alone.agenda, alone.outdated_shown) == (1, 2, 0)
