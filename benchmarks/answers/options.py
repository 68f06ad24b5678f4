"""What a run was asked to do, checked before anything is paid for."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from cyclopts import Parameter, validators
from pydantic import HttpUrl

import memfabric
from benchmarks.answers.texts import PROMPTS
from benchmarks.datasets import Conversation, load
from memfabric.errors import Invalid, NotFound

_POSITIVE = Parameter(validator=validators.Number(gt=0))
_OWN_PARAMETERS = {"model", "messages", "tools", "tool_choice", "stream"}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options:
    data: Path
    """BEAM, as a folder or a tar file; or LoCoMo or LongMemEval, as JSON or JSON packed with xz."""
    base_url: str
    """A chat-completions endpoint, such as http://localhost:8080/v1. Its key is read from OPENAI_API_KEY."""
    model: str
    """The model that answers."""
    out: Path
    """A folder for the results. Give it again to resume."""
    ingest_model: str | None = None
    """The model that writes the topics, if not --model."""
    judge_model: str | None = None
    """The model that grades, if not --model."""
    mode: Literal["topics", "archive", "both", "full-context", "no-memory"] = "topics"
    """What answers come from: topics that a model wrote, the archived sessions, both, the transcript, or nothing."""
    memory: Path | None = None
    """Ready-made topics, in a folder for each conversation. They are copied, and nothing is ingested."""
    judge: Literal["lenient", "strict", "both", "rubric"] | None = None
    """The standard of grading. By default BEAM's own rubrics, and lenient for the others."""
    conversations: Annotated[int | None, _POSITIVE] = None
    """Only the first so many conversations."""
    questions: Annotated[int | None, _POSITIVE] = None
    """Only the first so many questions, counted over the whole run."""
    parameters: str = "{}"
    """A JSON object to add to every request, such as {"temperature": 0}."""
    concurrency: Annotated[int, _POSITIVE] = 8
    """Requests under way at once."""
    retries: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 6
    """Further tries of a request after a 429, a 5xx or a lost connection."""

    @property
    def models(self) -> dict[str, str]:
        """By stage, for the stages that this run has."""
        ingests = self.mode in ("topics", "both") and not self.memory
        ingest = {"ingest": self.ingest_model or self.model} if ingests else {}
        return ingest | {"answer": self.model, "judge": self.judge_model or self.model}

    @property
    def standards(self) -> tuple[str, ...]:
        return ("lenient", "strict") if self.judge == "both" else (self.judge or "lenient",)

    def with_judge_for(self, conversation: Conversation) -> Self:
        has_rubrics = bool(conversation.questions[0].rubric)
        if self.judge == "rubric" and not has_rubrics:
            raise Invalid(f"{conversation.dataset} has no rubrics. Use --judge lenient, strict or both.")
        return replace(self, judge=self.judge or ("rubric" if has_rubrics else "lenient"))

    @property
    def request_parameters(self) -> dict[str, Any]:
        advice = """Give a JSON object, such as '{"temperature": 0}'."""
        try:
            parameters = json.loads(self.parameters)
        except ValueError as error:
            raise Invalid(f"--parameters is not JSON ({error}). {advice}") from None
        if not isinstance(parameters, dict):
            raise Invalid(f"--parameters is not an object. {advice}")
        if taken := _OWN_PARAMETERS & parameters.keys():
            raise Invalid(f"The benchmark sets {', '.join(sorted(taken))} itself. Leave that out of --parameters.")
        return parameters

    def check(self) -> None:
        try:
            HttpUrl(self.base_url)
        except ValueError:
            raise Invalid("--base-url is not a web address. Write it as http://localhost:8080/v1.") from None
        if self.memory and self.mode not in ("topics", "both"):
            raise Invalid(f"--mode {self.mode} reads no topics. Leave out --memory, or use --mode topics or both.")
        if self.memory:
            memory, out = self.memory.resolve(), self.out.resolve()
            if out.is_relative_to(memory) or memory.is_relative_to(out):
                raise Invalid("One of --memory and --out lies within the other. Give --out a place of its own.")

    def selection(self) -> list[Conversation]:
        """The conversations, each with just the questions to be asked of it."""
        chosen: list[Conversation] = []
        left = self.questions
        for conversation in load(self.data)[: self.conversations]:
            # LoCoMo's adversarial questions have no reference to grade by.
            questions = tuple(each for each in conversation.questions if each.category != "adversarial")[:left]
            if questions:
                chosen.append(replace(conversation, questions=questions))
            if left is not None:
                left -= len(questions)
        if not chosen:
            raise Invalid(f"{self.data} has no questions to ask. Give BEAM, LoCoMo or LongMemEval as --data.")
        for name, count in Counter(conversation.id for conversation in chosen).items():
            if count > 1 or not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
                raise Invalid(f"{self.data} has the id {name!r}. Make each id unique, of letters, digits and hyphens.")
        return chosen

    def ready_made(self, conversation: Conversation) -> Path | None:
        """The folder of a conversation's topics: the one with its id in `--memory`, or `--memory` itself."""
        if not self.memory:
            return None
        folder = self.memory if self.memory.resolve().name == conversation.id else self.memory / conversation.id
        if not markdown_in(folder):
            raise NotFound(f"{folder} has no markdown files. --memory needs a folder named for each conversation.")
        return folder

    def settings(self) -> dict[str, Any]:
        """All that decides an answer or its grade. Results made under different settings must not mix."""
        product = Path(memfabric.__file__).parent
        shipped = [*product.glob("**/prompts/*"), product / "store" / "default_rules.md"]
        return {
            "data": _digest(sorted(self.data.rglob("*.json")) or [self.data], named=False),
            "mode": self.mode,
            "memory": self.memory and _digest(markdown_in(self.memory)),
            "models": self.models,
            "judge": self.judge,
            "parameters": self.request_parameters,
            "prompts": _digest([*sorted(PROMPTS.glob("*.md")), *sorted(shipped)]),
        }


def markdown_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".md" and path.is_file())


def _digest(files: Iterable[Path], *, named: bool = True) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update((os.fsencode(file.name) if named else b"") + file.read_bytes())
    return digest.hexdigest()[:16]
