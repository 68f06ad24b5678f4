"""The ten tools. Each is its arguments, and the call to `Memory` that they stand for."""

from functools import partial
from typing import Annotated, get_type_hints

from pydantic import BeforeValidator, Field

from memfabric import status
from memfabric.importing import digest
from memfabric.importing.digest import count_due
from memfabric.markdown.marks import Kind
from memfabric.memory import Memory
from memfabric.tools.arguments import Arguments, forgive_slips
from memfabric.topics import read_reply, rules, search_reply
from memfabric.topics.phrasing import prompt
from memfabric.topics.reorganize import applier
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.reorganize.outcome import reorganized
from memfabric.topics.review import batches
from memfabric.topics.rules import rules_text
from memfabric.topics.tidying import digest_offer
from memfabric.topics.writing import edit, remember

Page = Annotated[int, Field(ge=1, le=1_000_000)]


class Call(Arguments):
    def run(self, memory: Memory) -> str:
        raise NotImplementedError


class ListMemories(Call):
    about: str = ""
    query: str = ""
    since: str | None = None
    until: str | None = None
    folder: str = ""
    timeline: bool = False
    page: Page = 1

    def run(self, memory: Memory) -> str:
        if self.query.strip() or self.since or self.until or (self.timeline and self.about.strip()):
            query = self.query.strip() or self.about
            return search_reply.reply(memory.view, query, **self.model_dump(exclude={"about", "query"}))
        return memory.opening(self.about, folder=self.folder, page=self.page)


class ReadMemory(Call):
    filename: str | None = None
    filenames: list[str] | None = None
    around: str = ""
    page: Page = 1

    def run(self, memory: Memory) -> str:
        names = list(filter(None, [self.filename, *(self.filenames or ())]))
        if self.around.strip():
            return read_reply.around(memory.view, names, self.around, self.page)
        if len(names) == 1 and names[0].startswith("^m-"):
            return read_reply.around(memory.view, [], names[0], self.page)
        return read_reply.in_full(memory.view, names, self.page)


class ReadAllMemories(Call):
    page: Page = 1

    def run(self, memory: Memory) -> str:
        return read_reply.read_all(memory.view, self.page)


class Remember(Call):
    filename: str
    content: str
    entry_date: str | None = None
    description: str | None = None
    pinned: bool | None = None
    kind: Kind | None = None
    when: str | None = None
    repeats: str | None = None
    replaces: str | None = None
    keep: str | None = None
    expires: str | None = None
    superseded: bool = False

    def run(self, memory: Memory) -> str:
        result = memory.remember(self.filename, **self.model_dump(exclude={"filename"}))
        return _with_what_stays_here(remember.remember_reply(memory.view, result), memory, result.change)


class UpdateMemory(Call):
    filename: str
    content: str
    old_text: str | None = None
    version: str | None = None

    def run(self, memory: Memory) -> str:
        result = memory.update(self.filename, **self.model_dump(exclude={"filename"}))
        return _with_what_stays_here(edit.update_reply(result), memory, result.change)


class Reorganize(Call):
    operations: list[Annotated[Operation, BeforeValidator(partial(forgive_slips, get_type_hints(Operation), {"type"}))]]

    def run(self, memory: Memory) -> str:
        action = batches.action_for(memory.view, self.operations)
        result = applier.reorganize(memory.view, self.operations, action=action)
        return _with_what_stays_here(reorganized(memory.view, result), memory, result.change)


class GetRules(Call):
    def run(self, memory: Memory) -> str:
        return rules_text(memory.rules())


class EditRules(Call):
    content: str
    old_text: str | None = None

    def run(self, memory: Memory) -> str:
        result = memory.edit_rules(self.content, old_text=self.old_text)
        return _with_what_stays_here(rules.rules_edited(result), memory, result.change)


class GetStatus(Call):
    def run(self, memory: Memory) -> str:
        return status.reply(memory.status())


class Start(Call):
    review: bool = False
    digest: bool = False
    done: str | None = None

    def run(self, memory: Memory) -> str:
        if not (self.review or self.digest or self.done):
            instructions = prompt("onboarded.md" if memory.rules().onboarded else "onboarding.md")
            return "\n\n".join([instructions, *digest_offer(count_due(memory.view))])
        unattended = memory.view.unattended
        if unattended and not unattended.may_go_on(self.done):
            finished = [self._step(memory, more=False)] if self.done else []
            return "\n".join([*finished, "This run has reached its limit of batches. Ask for no more, and finish."])
        return self._step(memory, more=True)

    def _step(self, memory: Memory, *, more: bool) -> str:
        """Make one step of a review or a digest. The id of a batch that is done says which of the two it is."""
        is_review = batches.ID_PREFIX in self.done if self.done else self.review
        if is_review:
            return batches.reply(memory.view, done=self.done, more=more and self.review)
        return digest.reply(memory.view, done=self.done, more=more and self.digest)


def _with_what_stays_here(reply: str, memory: Memory, change: int | None) -> str:
    """On a replica, add a warning for each written file that its token cannot send."""
    return "\n".join([reply, *memory.sync.stays_here(change)])


CALLS: dict[str, type[Call]] = {
    "list_memories": ListMemories,
    "read_memory": ReadMemory,
    "read_all_memories": ReadAllMemories,
    "remember": Remember,
    "update_memory": UpdateMemory,
    "reorganize": Reorganize,
    "get_rules": GetRules,
    "edit_rules": EditRules,
    "get_status": GetStatus,
    "start": Start,
}
