"""Ingest, answer, judge.

Nothing but the journal carries over between runs. A conversation with questions left is played again from
its start, with the kept replies in place of the model, so that no reply is paid for or applied twice.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import date
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from rich.progress import Progress

from benchmarks.answers.dialogue import Dialogue, Tools, converse
from benchmarks.answers.endpoint import Endpoint, Failed, Function
from benchmarks.answers.grading import Label, label_in, overall
from benchmarks.answers.journal import Journal, Key
from benchmarks.answers.memories import DatedMemory
from benchmarks.answers.options import Options
from benchmarks.answers.results import Built, Graded, Outcome
from benchmarks.answers.texts import prompt, spelled, transcript
from benchmarks.datasets import Conversation, Question

T = TypeVar("T")

INGEST_ROUNDS = 40
ANSWER_ROUNDS = 10


class Run:
    def __init__(self, options: Options, journal: Journal, endpoint: Endpoint, progress: Progress) -> None:
        self._options = options
        self._journal = journal
        self._endpoint = endpoint
        self._progress = progress
        self._sessions = progress.add_task("Sessions", visible="ingest" in options.models)
        self._questions = progress.add_task("Questions")

    async def through(self, conversations: Sequence[Conversation]) -> list[Outcome]:
        outcomes = [self._so_far(conversation) for conversation in conversations]
        unfinished = [outcome for outcome in outcomes if outcome.unasked]
        self._progress.update(self._sessions, total=sum(len(each.conversation.sessions) for each in unfinished))
        self._progress.update(
            self._questions,
            total=sum(len(conversation.questions) for conversation in conversations),
            completed=sum(len(outcome.graded) for outcome in outcomes),
        )
        await self._each(unfinished, self._finish)
        return outcomes

    def _so_far(self, conversation: Conversation) -> Outcome:
        outcome = Outcome(conversation)
        if built := self._journal.get(("built", conversation.id)):
            outcome.built = Built.model_validate(built)
        for question in conversation.questions:
            if graded := self._journal.get(("graded", question.id)):
                outcome.graded[question] = Graded.model_validate(graded)
        return outcome

    async def _finish(self, outcome: Outcome) -> None:
        conversation = outcome.conversation
        try:
            if self._endpoint.stopped:
                raise Failed(self._endpoint.stopped)
            if self._options.mode == "full-context":
                source = prompt("from-transcript", sessions="\n\n".join(map(transcript, conversation.sessions)))
                await self._each(outcome.unasked, partial(self._ask, outcome, source, None))
            elif self._options.mode == "no-memory":
                await self._each(outcome.unasked, partial(self._ask, outcome, prompt("from-nothing"), None))
            else:
                await self._ask_of_memory(outcome)
        except Failed as error:  # Answers from half a memory would measure the outage, not the product.
            self._progress.advance(self._questions, len(outcome.unasked))
            outcome.errors |= dict.fromkeys(outcome.unasked, str(error))
        if not self._endpoint.stopped:
            self._progress.print(f"{conversation.id}: {len(outcome.graded)} of {len(conversation.questions)} graded")

    async def _ask_of_memory(self, outcome: Outcome) -> None:
        conversation = outcome.conversation
        folder = self._options.out / "memories" / conversation.id
        with DatedMemory.empty(folder, conversation.questions[0].asked_on) as dated:
            outcome.built = await self._build(conversation, dated)
            self._journal.keep(("built", conversation.id), outcome.built.model_dump())
            async with dated.tools(read_only=True) as tools:
                source = prompt("from-memory", instructions=tools.instructions)
                for day, questions in groupby(outcome.unasked, attrgetter("asked_on")):
                    dated.today = day
                    await self._each(questions, partial(self._ask, outcome, source, tools))

    async def _build(self, conversation: Conversation, dated: DatedMemory) -> Built:
        sessions = []
        if ready_made := self._options.ready_made(conversation):
            dated.copy_in(ready_made)
        elif "ingest" in self._options.models:
            async with dated.tools(read_only=False) as tools:
                for session in sorted(conversation.sessions, key=attrgetter("day")):
                    dated.today = session.day
                    key = ("ingest", conversation.id, session.name)
                    sessions.append(await self._ingest(key, session.day, transcript(session), tools))
        if self._options.mode != "topics":  # Only now, or the ingest model could search the future.
            dated.archive(conversation)
        status = dated.memory.status()
        return Built(
            sessions=sessions,
            topics=status.topics.files,
            topic_bytes=status.topics.size,
            archived=status.archive.files,
            problems=list(status.problems),
        )

    async def _ingest(self, key: Key, day: date, said: str, tools: Tools) -> Dialogue:
        _, rules = await tools.call(Function(name="get_rules"))
        system = prompt("ingest-system", instructions=tools.instructions, rules=rules, today=spelled(day))
        model = self._options.models["ingest"]
        dialogue = await converse(self._endpoint, key, model, system, said, tools, INGEST_ROUNDS)
        self._progress.advance(self._sessions)
        return dialogue

    async def _ask(self, outcome: Outcome, source: str, tools: Tools | None, question: Question) -> None:
        system = prompt("answer-system", source=source, today=spelled(question.asked_on))
        key, model = ("answer", question.id), self._options.models["answer"]
        try:
            answer = await converse(self._endpoint, key, model, system, question.text, tools, ANSWER_ROUNDS)
            outcome.graded[question] = graded = await self._grade(question, answer)
            self._journal.keep(("graded", question.id), graded.model_dump())
        except Failed as error:
            outcome.errors[question] = str(error)
        self._progress.advance(self._questions)

    async def _grade(self, question: Question, answer: Dialogue) -> Graded:
        if self._options.judge == "rubric" and answer.text:
            return await self._grade_by_rubric(question, answer)
        case = prompt("judge-case", question=question.text, reference=question.answer, answer=answer.text)
        labels: dict[str, Label] = dict.fromkeys(self._options.standards, "wrong")
        verdicts = {}
        for standard in self._options.standards if answer.text else ():
            key, model = ("judge", question.id, standard), self._options.models["judge"]
            system = prompt("judge-system", standard=prompt(f"judge-{standard}"))
            verdicts[standard] = await converse(self._endpoint, key, model, system, case)
            labels[standard] = label_in(verdicts[standard].text)
        return Graded(answer=answer, verdicts=verdicts, labels=labels)

    async def _grade_by_rubric(self, question: Question, answer: Dialogue) -> Graded:
        verdicts, model = {}, self._options.models["judge"]
        for number, point in enumerate(question.rubric, 1):
            case = prompt("judge-case", question=question.text, reference=point, answer=answer.text)
            key = ("judge", question.id, "rubric", number)
            verdicts[f"point {number}"] = await converse(self._endpoint, key, model, prompt("judge-rubric"), case)
        points = [label_in(verdict.text, partly=True) for verdict in verdicts.values()]
        return Graded(answer=answer, verdicts=verdicts, labels={"rubric": overall(points)}, points=points)

    async def _each(self, items: Iterable[T], work: Callable[[T], Awaitable[None]]) -> None:
        """Take items up in order, a few at a time, so that what is begun is soon finished."""
        waiting = iter(list(items))

        async def worker() -> None:
            for item in waiting:
                await work(item)

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(self._options.concurrency):
                    workers.create_task(worker())
        except ExceptionGroup as errors:  # Such as a full disk, which the command reports by its type.
            raise errors.exceptions[0] from None
