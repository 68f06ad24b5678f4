"""The command: checks what it was given, runs, and reports."""

import asyncio
import os
import sys
from collections.abc import Sequence

import openai
from cyclopts import App
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from benchmarks.answers import report
from benchmarks.answers.endpoint import Endpoint
from benchmarks.answers.journal import Journal
from benchmarks.answers.options import Options
from benchmarks.answers.results import Outcome
from benchmarks.answers.run import Run
from benchmarks.datasets import Conversation
from memfabric.errors import MemFabricError


def main(arguments: Sequence[str]) -> int:
    app = App(name="python -m benchmarks.answers", version_flags=(), result_action="return_value")
    app.default(measure)
    try:
        return int(app(arguments) or 0)
    except (MemFabricError, OSError) as error:
        print(error, file=sys.stderr)
        return 1


def measure(*, options: Options) -> int:
    """Measure how well a model answers from MemFabric, on BEAM, LoCoMo or LongMemEval."""
    options.check()
    conversations = options.selection()
    options = options.with_judge_for(conversations[0])
    for conversation in conversations:
        options.ready_made(conversation)
    settings = options.settings()
    errors = _console(stderr=True)
    with Journal.opened(options.out, settings) as journal:
        try:
            outcomes = asyncio.run(_run(options, conversations, journal, errors))
        except KeyboardInterrupt:
            errors.print("Stopped. Run the command again to resume.")
            return 130
        figures = report.report_of(outcomes, settings, options.standards)
        report.write(options.out, figures, outcomes)
    report.show(figures, _console(stderr=False))
    for caution in report.cautions(figures):
        errors.print(caution)
    return 0 if figures["complete"] else 1


async def _run(
    options: Options, conversations: Sequence[Conversation], journal: Journal, console: Console
) -> list[Outcome]:
    # A local server needs no key, but the client insists on one.
    key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key-given"
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    async with openai.AsyncOpenAI(base_url=options.base_url, api_key=key, max_retries=options.retries) as client:
        endpoint = Endpoint(client, journal, options.request_parameters, options.concurrency)
        with Progress(*columns, console=console) as progress:
            return await Run(options, journal, endpoint, progress).through(conversations)


def _console(*, stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
