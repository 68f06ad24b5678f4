"""The digest, for a model."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from memfabric.markdown.document import UNDATED
from memfabric.markdown.names import kebab
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.topics.replies.phrasing import counted, prompt

if TYPE_CHECKING:  # Every hook imports this module, and has no time for those.
    from memfabric.importing.results import DigestBatch, UnreadChat


def offer(due: int) -> list[str]:
    """A line for the status, the listing or onboarding, if any chat is unread."""
    line = f"Not digested yet: {counted(due, 'archived chat')}. Offer to save what lasts in them: start(digest=true)."
    return [line] if due else []


def digest(memory: Memory, *, done: str | None, more: bool) -> str:
    """Mark one batch as done, hand out the next, or both."""
    lines = []
    if done:
        marked = memory.mark_digested(done)
        verb = "was marked as digested before" if marked.already else "marked as digested"
        lines.append(f"Batch of {counted(marked.chats, 'chat')} {verb} (change {marked.change}).")
        if not more and marked.due:
            return f"{lines[0]} Left: {marked.due:,}, for start(digest=true) in any conversation."
    batch = memory.next_to_digest()
    return "\n".join([*lines, *_batch(batch)] if batch.id else [*lines, "No chat is left to digest."])


def _batch(batch: DigestBatch) -> Iterator[str]:
    yield f"The user's words from the newest {len(batch.chats)} of {counted(batch.due, 'undigested chat')}."
    yield prompt("digesting.md")
    for chat in batch.chats:
        yield from _chat(chat)
    more = " Add digest=true for the next." * (len(batch.chats) < batch.due)
    yield f'\nEnd of batch. Once its facts are saved, call start(done="{batch.id}").{more}'


def _chat(chat: UnreadChat) -> Iterator[str]:
    title = "" if kebab(chat.title) in chat.name else excerpt(chat.title, 60)
    yield f"\n[[{chat.name}]] {title}".rstrip()
    for day, turns in groupby(chat.turns, key=lambda turn: turn.date):
        yield f"{day or UNDATED}:"
        # Indented, so that no line of a turn passes for another chat or for the end of the batch.
        yield from ("- " + "\n  ".join(filter(str.strip, turn.text.splitlines())) for turn in turns)
