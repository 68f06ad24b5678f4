"""The digest: handing a model the user's words from archived chats, a batch at a time, and no turn twice."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from memfabric.errors import Unreadable
from memfabric.importing.origin_records import Reading
from memfabric.importing.results import DigestBatch, Digested, UnreadChat
from memfabric.markdown import names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import statement
from memfabric.markdown.passages import shortened, user_turns
from memfabric.store.spaces import Level
from memfabric.view.view import View

_MOST_CHATS = 20
_MOST_BYTES = 14_000
_TURN_CHARACTERS = 2000  # What is longer is mostly pasted.
_BYTES_PER_TURN = 20  # For its date and its line.


def count_due(view: View, also: Iterable[str] = ()) -> int:
    """`also` has the paths of chats that are about to be due."""
    return len({*_due(view), *also})


def next_batch(view: View) -> DigestBatch:
    view.require_write_access()
    due, room = _due(view), _MOST_BYTES
    chats, handed = list[UnreadChat](), {}
    for path, readings in due.items():
        document, unread = _unread(view, path, readings)
        name, shown = view.files.name_of(path), []
        room -= 2 * len(name.encode())
        for position, turn in unread:
            text = shortened(turn.text, _TURN_CHARACTERS)
            room -= len(text.encode()) + text.count("\n") * 2 + _BYTES_PER_TURN
            if room < 0:
                break
            shown.append(replace(turn, text=text))
            handed[path] = position + 1
        if shown and chats and room < 0:  # A chat is cut only if it does not fit in a batch of its own.
            del handed[path]
        elif shown:
            chats.append(UnreadChat(name, document.title.text if document.title else names.title(name), tuple(shown)))
        if room < 0 or len(chats) == _MOST_CHATS:
            break
    return DigestBatch(view.digests.offer(handed) if handed else None, tuple(chats), len(due))


def mark_done(view: View, batch: str) -> Digested:
    view.require_write_access()
    return Digested(*view.digests.finish(batch.strip().strip("\"'")), count_due(view))


def _due(view: View) -> dict[str, list[Reading]]:
    """The chats that have unread turns, the newest first, each with what has been read of it."""
    chats = [each for each in view.survey(lambda catalog: catalog.chats()) if view.access.may(each[0], Level.APPEND)]
    progress = view.digests.readings() if chats else {}
    due = {}
    for path, turns, _ in sorted(chats, key=lambda chat: (chat[2], chat[0]), reverse=True):
        readings = progress.get(path, [])
        is_done = any(each.is_current and each.turns >= turns for each in readings)
        if not readings or (not is_done and _unread(view, path, readings)[1]):
            due[path] = readings
    return due


def _unread(view: View, path: str, readings: Sequence[Reading]) -> tuple[Document, list[tuple[int, Entry]]]:
    """A chat, and its unread turns with their places among the user's. Turns may since have been forgotten or moved."""
    document = Document("")
    with suppress(Unreadable):
        document = file.document if (file := view.files.read(path)) else document
    read: Counter[str] = Counter()
    for reading in {each.path: each for each in sorted(readings)}.values():  # The last covers those before it.
        turns = user_turns(Document(view.digests.text_read(reading)))[: reading.turns]
        read.update(statement(turn.text) for turn in turns)

    def unread() -> Iterator[tuple[int, Entry]]:
        for position, turn in enumerate(user_turns(document)):
            read[words := statement(turn.text)] -= 1
            if read[words] < 0:
                yield position, turn

    return document, list(unread())
