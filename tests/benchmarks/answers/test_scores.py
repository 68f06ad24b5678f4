import threading

import pytest

from tests.benchmarks.answers.scripted import LOCOMO, says, stage_of
from tests.benchmarks.beam import KILN, write_beam


def test_the_report_has_the_known_score_and_what_it_cost(bench):
    report = bench.run(ingest_model="writer", judge_model="grader")

    assert (report["questions"], report["j_score"], report["complete"]) == (5, 60.0, True)
    assert report["confidence_interval"] == [23.07, 88.24]
    assert {name: (each["questions"], each["j_score"]) for name, each in report["categories"].items()} == {
        "single-hop": (2, 50.0),
        "multi-hop": (1, 0.0),
        "temporal": (1, 100.0),
        "open-domain": (1, 100.0),
    }
    assert report["f1"] == pytest.approx(100 * (1 / 3 + 1 / 3 + 1 / 3) / 5)
    assert (report["tokens_per_question"], report["tool_calls_per_question"]) == (220, 2)
    assert report["files_made"] == 3
    assert report["models"] == {"ingest": "writer", "answer": "reader", "judge": "grader"}
    for stage, model in report["models"].items():
        requests = bench.endpoint.requests(stage)
        assert {request["model"] for request in requests} == {model}
        assert report["usage"][stage]["input_tokens"] == 100 * len(requests)
    assert "all 5 60.0 23.1 to 88.2 20.0" in " ".join(bench.stdout.split())
    assert "5/5" in bench.stderr
    assert bench.answers()[0]["answer"] == "My parrot is called Biscuit."


@pytest.mark.parametrize(
    ("mode", "score", "files", "ingests"),
    [("archive", 80, 3, False), ("both", 80, 6, True), ("full-context", 80, 0, False)],
)
def test_modes_that_keep_every_word_find_what_the_ingest_model_passed_over(bench, mode, score, files, ingests):
    report = bench.run(mode=mode)

    assert (report["j_score"], report["files_made"]) == (score, files)
    assert bool(bench.endpoint.requests("ingest")) == ("ingest" in report["models"]) == ingests
    assert {"tools" in request for request in bench.endpoint.requests("answer")} == {mode != "full-context"}


def test_with_no_memory_the_model_is_shown_nothing_of_the_conversations(bench):
    assert bench.run(mode="no-memory")["j_score"] == 0
    asked = bench.endpoint.requests("answer")
    assert len(asked) == 5
    assert not any("tools" in request or "Biscuit" in str(request) for request in asked)
    assert "called no tool" not in bench.stderr


def test_beam_is_scored_by_the_points_of_its_rubrics(bench, tmp_path):
    def instead(request):
        if stage_of(request) == "judge":
            return "<reference>half" in str(request) and says('{"label": "PARTLY"}')
        return "kiln?" in str(request) and says(KILN)

    bench.endpoint.instead = instead
    report = bench.run(data=write_beam(tmp_path), mode="no-memory")

    assert (report["judge"], report["correct"], report["partly"]) == ("rubric", 1, 1)
    assert report["categories"]["knowledge update"]["j_score"] == 62.5
    assert report["j_score"] == 81.25


def test_the_strict_standard_can_replace_the_lenient_one_or_grade_the_same_answers(bench, tmp_path):
    both = bench.run(judge="both")
    assert (both["j_score"], both["strict"]["j_score"]) == (60, 40)
    assert "Strict J" in bench.stdout

    bench.out = tmp_path / "strict"
    assert bench.run(judge="strict")["j_score"] == 40


def test_an_unreadable_verdict_is_counted_apart_and_does_not_raise_the_score(bench):
    bench.endpoint.instead = lambda request: (
        stage_of(request) == "judge" and "parrot" in str(request) and says("Not CORRECT, I would say.")
    )
    report = bench.run()

    assert [report[count] for count in ("correct", "wrong", "unreadable", "j_score")] == [2, 2, 1, 40]


def test_an_empty_answer_is_wrong_without_asking_the_judge(bench):
    bench.endpoint.instead = lambda request: says("<think>Biscuit, surely")

    assert bench.run(mode="full-context")["wrong"] == 5
    assert not bench.endpoint.requests("judge")


def test_tokens_are_unknown_when_the_endpoint_does_not_count_them(bench):
    bench.endpoint.instead = lambda request: '{"choices": [{"message": {"content": "WRONG"}}]}'

    assert bench.run(mode="full-context")["tokens_per_question"] is None


def test_limits_take_the_first_questions_and_ingest_only_what_they_need(bench):
    assert bench.run(questions=3)["questions"] == 3
    assert "cello" not in str(bench.endpoint.paid)
    assert bench.run(conversations=1)["questions"] == 4


def test_requests_run_together_up_to_the_limit(bench):
    bench.use([{**LOCOMO[0], "sample_id": name} for name in "abc"])
    together, under_way, counts = threading.Barrier(3), [], []

    def hold(request):
        under_way.append(request)
        counts.append(len(under_way))
        if len(counts) <= 3:
            together.wait(timeout=30)
        under_way.pop()

    bench.endpoint.instead = hold
    bench.run(mode="full-context", concurrency=3)
    assert max(counts) == 3
