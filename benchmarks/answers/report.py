"""The figures of a run: as `report.json`, as `answers.jsonl` and as a table."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.answers.dialogue import Dialogue
from benchmarks.answers.grading import token_f1, wilson_interval
from benchmarks.answers.results import Graded, Outcome
from benchmarks.datasets import Question
from memfabric.store import disk

Asked = Sequence[tuple[Question, Graded | None]]  # None for a question that failed.


def report_of(outcomes: Sequence[Outcome], settings: Mapping[str, Any], standards: Sequence[str]) -> dict[str, Any]:
    asked = [pair for outcome in outcomes for pair in _asked(outcome)]
    graded = [each for _, each in asked if each]
    built = {outcome.conversation.id: outcome.built for outcome in outcomes if outcome.built}
    by_category = defaultdict(list)
    for pair in asked:
        by_category[pair[0].category].append(pair)
    usage = {
        "ingest": _usage([session for each in built.values() for session in each.sessions]),
        "answer": _usage([each.answer for each in graded]),
        "judge": _usage([verdict for each in graded for verdict in each.verdicts.values()]),
    }
    answering = usage["answer"]
    tokens = None if answering["unmetered_requests"] else answering["input_tokens"] + answering["output_tokens"]
    return {
        "dataset": outcomes[0].conversation.dataset,
        "complete": len(graded) == len(asked),
        **_scores(asked, standards),
        "categories": {name: _scores(by_category[name], standards) for name in sorted(by_category)},
        "tokens_per_question": _mean(tokens, len(graded)),
        "tool_calls_per_question": _mean(answering["tool_calls"], len(graded)),
        "files_made": sum(each.topics + each.archived for each in built.values()),
        "usage": usage,
        **settings,
        "memfabric": version("memfabric-mcp"),
        "errors": dict(Counter(error for outcome in outcomes for error in outcome.errors.values())),
        "conversations": {
            outcome.conversation.id: _scores(_asked(outcome), standards)
            | (outcome.built.model_dump(exclude={"sessions"}) if outcome.built else {})
            for outcome in outcomes
        },
    }


def write(out: Path, report: Mapping[str, Any], outcomes: Sequence[Outcome]) -> None:
    lines = (f"{json.dumps(row, ensure_ascii=False)}\n" for outcome in outcomes for row in _rows(outcome))
    disk.write(out / "answers.jsonl", "".join(lines).encode(errors="replace"))
    disk.write(out / "report.json", f"{json.dumps(report, indent=2)}\n".encode())


def show(report: Mapping[str, Any], console: Console) -> None:
    strict = ["Strict J"] * ("strict" in report)
    table = Table("Category", box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for heading in "Questions", "J score", "95% interval", *strict, "F1":
        table.add_column(heading, justify="right")
    for name, scores in [*report["categories"].items(), ("all", report)]:
        interval = " to ".join(map(_figure, scores["confidence_interval"] or [None]))
        second = [_figure(scores["strict"]["j_score"])] if strict else []
        table.add_row(
            name,
            f"{scores['questions']:,}",
            _figure(scores["j_score"]),
            interval,
            *second,
            _figure(scores["f1"]),
        )
    models = ", ".join(f"{stage} {model}" for stage, model in report["models"].items())
    console.print(f"{report['dataset']}, mode {report['mode']}, judge {report['judge']}. Models: {models}.")
    console.print(table)
    partly = f"partly {report['partly']:,}, " if report["partly"] else ""
    console.print(
        f"Correct {report['correct']:,}, {partly}wrong {report['wrong']:,}, "
        f"verdict unreadable {report['unreadable']:,}, failed {report['failed']:,}.\n"
        f"A question took {_figure(report['tokens_per_question'])} tokens and "
        f"{_figure(report['tool_calls_per_question'])} tool calls. Files made: {report['files_made']:,}."
    )


def cautions(report: Mapping[str, Any]) -> Iterator[str]:
    """What could make the score mean less than it seems to."""
    for name, conversation in report["conversations"].items():
        yield from (f"{name}: {problem}" for problem in conversation.get("problems", ()))
    for stage in "ingest", "answer":
        usage = report["usage"][stage]
        if usage["requests"] and not usage["tool_calls"] and report["mode"] not in ("full-context", "no-memory"):
            yield f"The {stage} model called no tool. Check that it and its server support tool calls."
        if usage["cut_short"]:
            yield f"The {stage} model reached the limit on rounds of tool calls in {usage['cut_short']:,} of its tasks."
    for error, count in Counter(report["errors"]).most_common(3):
        yield f"{count:,} failed: {error}"
    if not report["complete"]:
        yield "The score leaves out the failed questions. Run the command again to retry them."


def _asked(outcome: Outcome) -> Asked:
    return [(question, outcome.graded.get(question)) for question in outcome.conversation.questions]


def _scores(asked: Asked, standards: Sequence[str]) -> dict[str, Any]:
    graded = [each for _, each in asked if each]
    f1 = sum(token_f1(each.answer.text, question.answer) for question, each in asked if each)
    return {
        "questions": len(asked),
        **_judged(graded, standards[0]),
        "failed": len(asked) - len(graded),
        "f1": _mean(100 * f1, len(graded)),
        **{standard: _judged(graded, standard) for standard in standards[1:]},
    }


def _judged(graded: Sequence[Graded], standard: str) -> dict[str, Any]:
    labels = Counter(each.labels[standard] for each in graded)
    credit = sum(each.credit(standard) for each in graded)
    interval = wilson_interval(credit, len(graded)) if graded else None
    return {
        "j_score": _mean(100 * credit, len(graded)),
        "confidence_interval": interval and [round(100 * end, 2) for end in interval],
        "correct": labels["correct"],
        "partly": labels["partly"],
        "wrong": labels["wrong"],
        "unreadable": labels["unreadable"],
    }


def _usage(dialogues: Sequence[Dialogue]) -> dict[str, int]:
    requests = [request for dialogue in dialogues for request in dialogue.requests]
    calls = [call for dialogue in dialogues for call in dialogue.calls]
    return {
        "requests": len(requests),
        "unmetered_requests": sum(request.prompt_tokens is None for request in requests),
        "input_tokens": sum(request.prompt_tokens or 0 for request in requests),
        "output_tokens": sum(request.completion_tokens or 0 for request in requests),
        "tool_calls": len(calls),
        "refused_tool_calls": sum(call.refused for call in calls),
        "cut_short": sum(dialogue.cut_short for dialogue in dialogues),
    }


def _rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    for question, graded in _asked(outcome):
        row = {
            "id": question.id,
            "category": question.category,
            "question": question.text,
            "reference": question.answer,
        }
        if not graded:
            yield row | {"error": outcome.errors[question]}
            continue
        yield row | {
            "answer": graded.answer.text,
            "labels": graded.labels,
            "verdicts": {standard: verdict.text for standard, verdict in graded.verdicts.items()},
            "f1": round(100 * token_f1(graded.answer.text, question.answer), 2),
            "usage": _usage([graded.answer]),
            "calls": [call.model_dump() for call in graded.answer.calls],
        }


def _mean(total: float | None, count: int) -> float | None:
    return round(total / count, 2) if count and total is not None else None


def _figure(value: float | None) -> str:
    return "?" if value is None else f"{value:,.1f}"
