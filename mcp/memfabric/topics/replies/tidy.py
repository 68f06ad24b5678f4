"""The tidy plan, as calls that a model can make."""

import json
from collections.abc import Iterator

from memfabric.topics.results.status import Status


def plan_lines(status: Status) -> Iterator[str]:
    if not status.tidy_plan:
        yield "Tidy plan: nothing needs tidying."
        return
    yield "Tidy plan, most useful first. Fill in any <…>, and skip a step that would not help:"
    for number, step in enumerate(status.tidy_plan, 1):
        yield f"{number}. {step.reason}{' (needs a judgement)' * step.needs_judgement}."
        yield f"   {step.tool} {json.dumps(step.arguments, ensure_ascii=False, separators=(',', ':'))}"
