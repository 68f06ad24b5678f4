import json
import re

from benchmarks.answers.tidy import main
from tests.benchmarks.answers.scripted import calls, results_in, says

FACTS = [
    {"id": "a", "date": "2026-01-05", "file": "home", "content": "Lives in Lyon."},
    {"id": "b", "date": "2026-01-06", "file": "work", "content": "Is a nurse."},
    {"id": "c", "date": "2026-01-07", "file": "pets", "content": "Has a cat."},
    {"id": "d", "date": "2026-02-01", "file": "news", "content": "Moved to Ghent.", "outdates": ["a"]},
    {"id": "e", "date": "2026-02-02", "file": "news", "content": "Retired.", "outdates": ["b"]},
]


def reviewer(request):
    """It retires one outdated entry and one that is true, and misses another."""
    match results_in(request):
        case []:
            return calls(("start", {"review": True}))
        case [batch]:
            wanted = re.findall(r"(\^m-\w+) .*(?:Lyon|cat)\.", batch)
            done = re.search(r'done="(.*?)"', batch)[1]
            return calls(
                ("reorganize", {"operations": [{"type": "supersede", "entries": wanted}]}), ("start", {"done": done})
            )
    return says("Done.")


def test_what_a_model_retires_is_scored_against_the_life(tmp_path, endpoint, capsys):
    life, out = tmp_path / "life.json", tmp_path / "score.json"
    life.write_text(json.dumps({"today": "2026-03-01", "entries": FACTS}))
    endpoint.instead = reviewer
    assert main([str(life), f"--base-url={endpoint.url}", "--model=any", "--others=20", f"--out={out}"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Retired 1 of 2 outdated entries (50%).",
        "True facts wrongly retired: 1.",
        "Calls: 3, of which 0 were refused.",
        "Entries left for a second review: 0.",
        "Missed: Is a nurse.",
        "Wrongly retired: Has a cat.",
    ]
    assert "outdates" not in json.dumps(endpoint.paid[-1]["messages"][1:3])
    assert json.loads(out.read_text())["retired"] == 1


def test_a_file_that_is_no_life_is_refused(tmp_path, endpoint, capsys):
    (tmp_path / "life.json").write_text("[]")
    assert main([str(tmp_path / "life.json"), f"--base-url={endpoint.url}", "--model=any"]) == 1
    assert "Give a life with" in capsys.readouterr().err
