"""The digest: handing a model the user's words from archived chats, a batch at a time, and no turn twice.

A turn that has been read is marked `(digested)` in its heading. So the progress goes wherever the file goes, into a
replica or a backup, and marking a batch is an ordinary change that can be undone.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from sqlite3 import Connection

from memfabric.errors import NotFound, Unreadable
from memfabric.importing import origins
from memfabric.importing.origins import fingerprint
from memfabric.markdown import edits, names
from memfabric.markdown.document import UNDATED, Entry
from memfabric.markdown.identity import version_of
from memfabric.markdown.passages import excerpt, shortened, unread_turns
from memfabric.store.draft import Draft
from memfabric.store.history import ledger
from memfabric.store.spaces import Level
from memfabric.topics.phrasing import counted, prompt
from memfabric.view.view import View

EARLIER_BATCH = "earlier"  # It holds the turns that were digested when progress was still kept in history.

_MOST_CHATS = 20
_MOST_BYTES = 14_000
_TURN_CHARACTERS = 2000  # What is longer is mostly pasted.
_BYTES_PER_TURN = 20  # For its date and its line.


@dataclass(frozen=True)
class UnreadChat:
    name: str
    title: str
    turns: tuple[Entry, ...]  # The user's turns, with long ones shortened.


@dataclass(frozen=True)
class DigestBatch:
    id: str | None  # For `mark_done`. It is None if no chat is due.
    chats: tuple[UnreadChat, ...]  # The newest is first.
    due: int  # How many chats have unread turns, these included.


@dataclass(frozen=True)
class Digested:
    change: int | None  # It is None if there was nothing left to mark.
    chats: int
    already: bool  # The batch had been marked before.
    due: int


def count_due(view: View, also: Iterable[str] = ()) -> int:
    """Count the chats that have unread turns. `also` has the paths of chats that are about to."""
    return len({*_due(view), *also})


def next_batch(view: View) -> DigestBatch:
    """Return the user's unread turns from the newest chats. They stay unread until `mark_done`."""
    view.require_write_access()
    _mark_earlier_progress(view)
    due, room = _due(view), _MOST_BYTES
    chats: list[UnreadChat] = []
    handed: dict[str, str] = {}  # The fingerprints of the turns, by path.
    for file in (file for path in due for file in view.files.read_these([path])):
        name, unread, shown = view.files.name_of(file.path), unread_turns(file.document), []
        room -= 2 * len(name.encode())
        for turn in unread:
            text = shortened(turn.text, _TURN_CHARACTERS)
            room -= len(text.encode()) + text.count("\n") * 2 + _BYTES_PER_TURN
            if room < 0:
                break
            shown.append(replace(turn, text=text))
        if shown and (room >= 0 or not chats):  # A chat is cut only if it does not fit in a batch of its own.
            title = file.document.title
            chats.append(UnreadChat(name, title.text if title else "", tuple(shown)))
            handed[file.path] = " ".join(map(fingerprint, unread[: len(shown)]))
        if room < 0 or len(chats) == _MOST_CHATS:
            break
    batch = origins.write(view, partial(_note_batch, turns=handed)) if handed else None
    return DigestBatch(batch, tuple(chats), len(due))


def mark_done(view: View, batch: str) -> Digested:
    """Record, as a change that can be undone, that what lasts of a batch has been saved."""
    batch = batch.strip().strip("\"'")
    with view.change("digest") as draft:
        turns, earlier = origins.read(view, partial(_batch, batch=batch))
        if not turns or not all(view.access.may(path, Level.APPEND) for path in turns):
            raise NotFound(f"No batch {batch[:40]!r} is waiting to be marked as done. Ask for the next batch again.")
        if not earlier:
            _mark(draft, turns)
            draft.also.append(partial(_note_done, batch=batch))
    return Digested(earlier or draft.number, len(turns), bool(earlier), count_due(view))


def _due(view: View) -> list[str]:
    """Return the paths of the chats that have unread turns, the newest first."""
    if not (chats := view.survey(lambda catalog: catalog.chats())):
        return []
    earlier, _ = origins.read(view, partial(_batch, batch=EARLIER_BATCH))
    due = [
        (last_day, path)
        for path, unread, last_day in chats
        if view.access.may(path, Level.APPEND) and unread > earlier.get(path, Counter()).total()
    ]
    return [path for _, path in sorted(due, reverse=True)]


def _note_batch(db: Connection, turns: Mapping[str, str]) -> str:
    """Note which turns are being handed out. The batch's id depends on no text, and on nothing outside its chats."""
    edit_counts = [db.execute("SELECT count(*) FROM edits WHERE path = ?", (path,)).fetchone() for path in turns]
    batch = version_of(repr([list(turns), list(map(len, turns.values())), edit_counts]))
    db.execute("DELETE FROM digest_batches WHERE batch = ?", (batch,))
    rows = [(batch, path, ledger.last_number(db), each) for path, each in turns.items()]
    db.executemany("INSERT INTO digest_batches VALUES (?, ?, ?, ?, NULL)", rows)
    return batch


def _note_done(db: Connection, change: int, batch: str) -> None:
    db.execute("UPDATE digest_batches SET change = ? WHERE batch = ?", (change, batch))


def _batch(db: Connection, batch: str) -> tuple[dict[str, Counter[str]], int | None]:
    """Return a batch's turns by the present paths of their chats, and the change that marked them if that stands."""
    turns: dict[str, Counter[str]] = {}
    done = None
    query = "SELECT path, since, turns, change FROM digest_batches WHERE batch = ?"
    for path, since, handed, change in db.execute(query, (batch,)).fetchall():
        turns.setdefault(origins.paths_since(db, path, since)[-1], Counter()).update(handed.split())
        done = change if change and not ledger.undone_by(db, change) else None
    return turns, done


def _mark(draft: Draft, turns: Mapping[str, Counter[str]]) -> None:
    for path, handed in turns.items():
        with suppress(Unreadable):
            if file := draft.get(path):
                read = []
                for turn in unread_turns(file.document):
                    handed[fingerprint(turn)] -= 1
                    if handed[fingerprint(turn)] >= 0:
                        read.append(turn)
                draft.restore(path, edits.set_marks(file.document, read, stamp=False, digested=True))


def _mark_earlier_progress(view: View) -> None:
    """Write into the files, once, what an earlier release noted as digested in history."""
    turns, _ = origins.read(view, partial(_batch, batch=EARLIER_BATCH))
    if turns := {path: each for path, each in turns.items() if view.access.may(path, Level.APPEND)}:
        with view.change("digest") as draft:
            _mark(draft, turns)
        origins.write(view, partial(_drop_earlier_progress, paths=set(turns)))


def _drop_earlier_progress(db: Connection, paths: set[str]) -> None:
    query = "SELECT rowid, path, since FROM digest_batches WHERE batch = ?"
    for rowid, path, since in db.execute(query, (EARLIER_BATCH,)).fetchall():
        if origins.paths_since(db, path, since)[-1] in paths:
            db.execute("DELETE FROM digest_batches WHERE rowid = ?", (rowid,))


# What a model is told


def reply(view: View, *, done: str | None, more: bool) -> str:
    """Mark one batch as done, hand out the next, or both."""
    lines = []
    if done:
        marked = mark_done(view, done)
        verb = "was marked as digested before" if marked.already else "marked as digested"
        change = f" (change {marked.change})" if marked.change else ""
        lines.append(f"Batch of {counted(marked.chats, 'chat')} {verb}{change}.")
        if not more and marked.due:
            return f"{lines[0]} Left: {marked.due:,}, for start(digest=true) in any conversation."
    batch = next_batch(view)
    return "\n".join([*lines, *_batch_lines(batch)] if batch.id else [*lines, "No chat is left to digest."])


def _batch_lines(batch: DigestBatch) -> Iterator[str]:
    yield f"The user's words from the newest {len(batch.chats)} of {counted(batch.due, 'undigested chat')}."
    yield prompt("digesting.md")
    for chat in batch.chats:
        title = "" if names.kebab(chat.title) in chat.name else excerpt(chat.title, 60)
        yield f"\n[[{chat.name}]] {title}".rstrip()
        for day, turns in groupby(chat.turns, key=lambda turn: turn.date):
            yield f"{day or UNDATED}:"
            # A turn is indented, so that no line of it passes for another chat or for the end of the batch.
            yield from ("- " + "\n  ".join(filter(str.strip, turn.text.splitlines())) for turn in turns)
    more = " Add digest=true for the next." if len(batch.chats) < batch.due else ""
    yield f'\nEnd of batch. Once its facts are saved, call start(done="{batch.id}").{more}'
