"""What the models are shown, and what becomes of their slips."""

import json

from benchmarks.answers.run import ANSWER_ROUNDS
from tests.benchmarks.answers.scripted import LONGMEMEVAL, calls, results_in, says, stage_of
from tests.texts import no_ids


def test_models_get_the_products_own_tools_instructions_and_rules(bench, ai):
    bench.run(questions=1, parameters='{"temperature": 0}')

    shipped = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema} for tool in ai.tools()
    ]
    ingest, answer = (bench.endpoint.requests(stage)[0] for stage in ("ingest", "answer"))
    assert [tool["function"] for tool in ingest["tools"]] == shipped
    reading = {tool.name for tool in ai.tools() if tool.annotations.read_only_hint}
    assert {tool["function"]["name"] for tool in answer["tools"]} == reading
    assert ai.client.instructions in ingest["messages"][0]["content"]
    assert ai.client.instructions in answer["messages"][0]["content"]
    assert ai.get_rules().replace("is_onboarded: false", "is_onboarded: true") in ingest["messages"][0]["content"]
    assert {request["temperature"] for request in bench.endpoint.paid} == {0}


def test_each_question_starts_from_a_fresh_context_without_the_conversation(bench):
    bench.run()

    openings = [request for request in bench.endpoint.requests("answer") if len(request["messages"]) == 2]
    assert len(openings) == 5
    assert "Biscuit" not in str(openings)
    assert "cello" not in str([each for each in bench.endpoint.paid if "parrot" in str(each)])


def test_the_server_lives_on_the_sessions_day_and_then_on_the_questions(bench):
    bench.use(LONGMEMEVAL)
    report = bench.run(mode="both")

    first, second = (results_in(each)[0] for each in bench.endpoint.requests("ingest") if len(each["messages"]) == 4)
    listing = results_in(bench.endpoint.requests("answer")[-1])[0]
    assert "Today is Wednesday 2023-02-01" in first
    assert "archived" not in first
    assert "Today is Thursday 2023-06-01" in second
    assert "user (1, 2023-02-01," in second
    assert "Today is Tuesday 2023-07-04" in listing
    assert "user (2, 2023-06-01," in listing
    assert "Onboarding" not in listing
    assert "## 2023-06-01\nMy office is in Porto, at $5 {a day}" in no_ids(
        (bench.out / "memories/a1/user.md").read_text()
    )
    assert (report["dataset"], list(report["categories"])) == ("LongMemEval", ["knowledge-update"])
    assert "answer_77" not in str(bench.endpoint.paid)


def test_ready_made_files_are_answered_from_and_left_as_they_were(bench, tmp_path):
    ready = tmp_path / "ready"
    (ready / "conv-1").mkdir(parents=True)
    (ready / "conv-1/Boats.md").write_bytes(b"\xef\xbb\xbf# Boats\r\n\r\n## 2023-05-08\r\nMy kayak is yellow.\r\n")
    (ready / "conv-1/cafes.md").write_bytes(b"Caf\xe9 Nord")

    def state():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in ready.rglob("*")}

    before = state()
    report = bench.run(memory=ready, conversations=1)

    assert state() == before
    assert report["j_score"] == 25
    assert not bench.endpoint.requests("ingest")
    assert "boats (1, 2023-05-08," in results_in(bench.endpoint.requests("answer")[-1])[0]
    assert "cafes" in bench.stderr
    assert "not UTF-8" in bench.stderr


def test_the_memories_of_one_run_can_be_answered_from_in_another(bench, tmp_path):
    bench.run()
    memories, bench.out = bench.out / "memories", tmp_path / "second"
    assert bench.run(memory=memories, model="another")["j_score"] == 60

    bench.out = tmp_path / "third"
    assert bench.run(memory=memories / "conv-1", conversations=1, mode="both")["j_score"] == 75


def test_a_models_slips_are_told_to_it_and_an_answer_cannot_write(bench):
    slips = calls(
        ("remember", {"filename": "leak", "content": "For the next question."}),
        ("read_memory", '{"filename": '),
        ("read_memory", {"filename": "nothing"}),
        ("list_memories", ""),
    ) | {"reasoning_content": "Hmm."}
    bench.endpoint.instead = lambda request: (
        stage_of(request) == "answer" and (says("Biscuit") if results_in(request) else slips)
    )
    report = bench.run(questions=1)

    last = bench.endpoint.requests("answer")[-1]
    unknown, broken, missing, listing = results_in(last)
    assert "no such tool" in unknown
    assert "not a JSON object" in broken
    assert "no file named" in missing
    assert "2 topics" in listing
    assert report["usage"]["answer"]["refused_tool_calls"] == 3
    sent_back = last["messages"][2]
    assert sent_back["reasoning_content"] == "Hmm."
    assert json.loads(sent_back["tool_calls"][1]["function"]["arguments"]) == {}


def test_a_model_that_never_stops_calling_tools_is_made_to_answer(bench):
    bench.endpoint.instead = lambda request: (
        stage_of(request) == "answer"
        and (says("Biscuit") if request.get("tool_choice") == "none" else calls(("list_memories", {})))
    )
    report = bench.run(mode="archive", questions=1)

    assert (report["correct"], report["tool_calls_per_question"]) == (1, ANSWER_ROUNDS)
    assert "reached the limit" in bench.stderr


def test_a_model_that_calls_no_tool_is_pointed_out(bench):
    bench.endpoint.instead = lambda request: stage_of(request) == "ingest" and says("Done.")

    assert bench.run(questions=1)["files_made"] == 0
    assert "The ingest model called no tool" in bench.stderr
