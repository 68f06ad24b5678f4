"""Handing out a review, one batch to a reply, and recording a batch as done."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest

from memfabric.errors import NotFound
from memfabric.markdown import ids, marks, names
from memfabric.markdown.document import UNDATED, Entry
from memfabric.markdown.identity import version_of
from memfabric.search.catalog import tidying
from memfabric.store.changes import Filter
from memfabric.store.file import StoredFile
from memfabric.store.limits import COMFORTABLE_BYTES, PAGE_BYTES
from memfabric.topics.history import entry_changes
from memfabric.topics.lookup import ShortIds
from memfabric.topics.phrasing import NOTES, counted, prompt, size
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.review import due
from memfabric.view.view import View

ACTION = "review"  # What history calls a reorganize that belongs to a review.
ID_PREFIX = "review-"

_FRAME_BYTES = 400  # For the lines before and after the instructions and the entries.
_SHARE_FOR_CHANGED_TOPICS = 0.75  # The rest is kept for their best matches, unless the whole folder fits.
_LONGEST_ENTRY = 1500  # Characters.
_MATCHES_FOR_EACH = 8
_UNDER_WAY_SECONDS = 3600


@dataclass
class Batch:
    """The entries that one reply shows, by the paths of their files."""

    folder: str
    room: int  # The bytes that are left.
    files: dict[str, StoredFile] = field(default_factory=dict)
    # Each id has the sign that starts its line: "+" is new, "!" a plan that has passed, and "-" only for comparison.
    shown: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    reviewed: list[Entry] = field(default_factory=list)  # The entries that waited for a review.
    has_more: bool = False

    def cost(self, file: StoredFile, entries: Iterable[Entry]) -> int:
        """Return how many bytes these entries of a file would add to the reply."""
        heading = 0 if file.path in self.files else len(f"\n\n{_heading(file.path, file, left_out=10)}".encode())
        new = (entry for entry in entries if entry.id not in self.shown.get(file.path, ()))
        return heading + sum(len(_line("+", f"^{entry.id[: ids.SHOWN_START]}", entry).encode()) + 2 for entry in new)

    def add(self, file: StoredFile, entry: Entry, sign: str) -> bool:
        """Add an entry if it fits, and say whether it did."""
        if (cost := self.cost(file, [entry])) > self.room:
            return False
        self.room -= cost
        self.files[file.path] = file
        self.shown[file.path].setdefault(entry.id, sign)
        return True


def reply(view: View, *, done: str | None, more: bool) -> str:
    """Record one batch as done, hand out the next, or both."""
    view.require_write_access()
    view.refresh(force=True)
    lines = [f"{counted(mark_done(view, done), 'entry')} recorded as reviewed."] if done else []
    if not more:
        is_left = next(due.waiting(view), None)
        return f"{lines[0]} " + ("More wait, for start(review=true)." if is_left else "Nothing is left to review.")
    instructions = prompt("reviewing.md")
    room = size_allowed = PAGE_BYTES - _FRAME_BYTES - len(instructions.encode())
    while batch := next_batch(view, room):
        entries = "\n".join(_entry_lines(view, batch))
        # An id can be longer than was reckoned: it has its file's name before it if another file has the same entry.
        if (excess := len(entries.encode()) - size_allowed) > 0:
            room -= min(excess, room // 2)
            continue
        following = ", review=true) for the next batch" if batch.has_more else "). This is the last batch"
        more_follow = ", and more follow in the next batch" if batch.has_more else ""
        opening = f"Review of {counted(len(batch.reviewed), 'entry')}{more_follow}. Today is {view.today()}."
        closing = f'End of batch. After your reorganize, call start(done="{_note_offer(view, batch)}"{following}.'
        return "\n".join([*lines, opening, instructions, NOTES, entries, "", closing])
    return " ".join([*lines, "Nothing is left to review."])


def next_batch(view: View, room: int) -> Batch | None:
    """Choose the topics of one folder that have changed, and then as much of the rest as bears on them and fits."""
    topics = due.waiting(view)
    if not (first := next(topics, None)):
        return None
    batch, today = Batch(names.folder_of(first.file.path), room), view.today()

    def live(file: StoredFile) -> list[Entry]:
        return [entry for entry in file.document.entries if entry.holds(today)]

    # Entries that no longer hold take no room, so a folder that is larger than a reply may still fit.
    folder = list(view.files.read_these(tidying.topics_in(view.catalog, batch.folder, 10 * room)))
    all_fit = bool(folder) and sum(batch.cost(file, live(file)) for file in folder) <= room
    reserve = 0 if all_fit else int(room * (1 - _SHARE_FOR_CHANGED_TOPICS))
    batch.room -= reserve
    for topic in chain([first], topics):
        if names.folder_of(topic.file.path) != batch.folder:
            batch.has_more = True
        elif not _add_topic(batch, topic, live(topic.file)):
            batch.has_more = True
            break
    batch.room += reserve

    others = ((file, entry) for file in folder for entry in live(file)) if all_fit else _matches(view, batch)
    rest_of_changed = ((file, entry) for file in list(batch.files.values()) for entry in reversed(live(file)))
    for file, entry in chain(others, rest_of_changed):
        batch.add(file, entry, "-")
    return batch


def _add_topic(batch: Batch, topic: due.Waiting, live: list[Entry]) -> bool:
    """Add what waits in a topic, and say whether all of that fitted. Only a batch's first topic is cut into parts."""
    if batch.files and batch.cost(topic.file, topic.entries) > batch.room:
        return False
    for entry in topic.entries:
        if not batch.add(topic.file, entry, "!" if entry in topic.passed else "+"):
            return False
        batch.reviewed.append(entry)
    # A long topic's older entries would crowd out the other topics. Its best matches are shown instead.
    if batch.cost(topic.file, live) <= min(batch.room, 2 * COMFORTABLE_BYTES):
        for entry in live:
            batch.add(topic.file, entry, "-")
    return True


def _matches(view: View, batch: Batch) -> Iterator[tuple[StoredFile, Entry]]:
    """Yield the best match of each waiting entry that the batch does not have yet, then the second best, and so on."""
    text, today = view.text.within(batch.folder), view.today()
    text.prepare_topics()
    ranked = []
    for entry in batch.reviewed:
        hits = (hit for hit in text.neighbours(entry.content, _MATCHES_FOR_EACH) if hit.entry.holds(today))
        ranked.append([hit for hit in hits if not any(hit.entry.id in shown for shown in batch.shown.values())])
    files: dict[str, StoredFile | None] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*ranked))):
        if hit.name not in files:
            files[hit.name] = next(view.files.read_these(filter(None, [view.files.find(hit.name)])), None)
        file = files[hit.name]
        if file and names.folder_of(file.path) == batch.folder and (found := file.document.by_id.get(hit.entry.id)):
            yield file, found


def _entry_lines(view: View, batch: Batch) -> Iterator[str]:
    short, today = ShortIds(view, chain.from_iterable(batch.shown.values())), view.today()
    for path, file in sorted(batch.files.items()):
        name, signs = view.files.name_of(path), batch.shown[path]
        left_out = sum(entry.holds(today) and entry.id not in signs for entry in file.document.entries)
        yield f"\n{_heading(name, file, left_out)}"
        entries = (entry for entry in file.document.entries if entry.id in signs)
        yield from (_line(signs[entry.id], short.of(name, entry), entry) for entry in entries)


def _heading(name: str, file: StoredFile, left_out: int) -> str:
    header = file.document.header
    notes = ["pinned"] if header.pinned else []
    if file.size > COMFORTABLE_BYTES:
        notes.append(size(file.size))
    if left_out:
        notes.append(f"{left_out} more not shown")
    brackets = f" ({', '.join(notes)})" if notes else ""
    return f"# {name}{brackets}: {header.description[:300] or 'no description'}"


def _line(sign: str, shown_id: str, entry: Entry) -> str:
    written = f"({shown})" if (shown := ", ".join(marks.shown(entry))) else ""
    text = entry.content
    if len(text) > _LONGEST_ENTRY:
        text = f"{text[:_LONGEST_ENTRY]} [cut: read the rest before you retire it]"
    # An entry is indented, so that no line of it passes for another entry or for the end of the batch.
    text = "\n  ".join(filter(str.strip, text.splitlines()))
    return " ".join(filter(None, (sign, shown_id, str(entry.date or UNDATED), written, text)))


def _note_offer(view: View, batch: Batch) -> str:
    """Note in the index which entries were handed out, and return the id with which the model closes the batch."""
    entry_ids = [entry.id for entry in batch.reviewed]
    batch_id = ID_PREFIX + version_of(f"{view.today()} {view.client} {batch.folder} {entry_ids}")
    last_change = max((change.number for change in view.history.changes(limit=1)), default=0)
    offer = tidying.Offer(batch_id, view.client, batch.folder, view.clock(), last_change, entry_ids)
    view.index.write(partial(tidying.note_offer, offer=offer))
    return batch_id


def mark_done(view: View, batch_id: str) -> int:
    """Record a batch's entries as reviewed, with those that its own changes made. Return how many the batch had."""
    batch_id = batch_id.strip().strip("\"'")
    offer = tidying.offer_with_id(view.catalog, batch_id)
    directory = view.folders.directory(offer.folder) if offer else None
    if not offer or directory is None or not view.access.may(directory):
        raise NotFound(f"No batch {batch_id[:40]!r} is waiting to be marked as done. Ask for the next batch again.")
    if not offer.is_done:
        made = _made_by(view, Filter(after=offer.last_change, client=offer.client, action=ACTION))
        view.store_records(due.records_for({*offer.entry_ids, *made}, offer.folder, view.today()))
        view.index.write(partial(tidying.note_offer, offer=offer._replace(is_done=True)))
    return len(offer.entry_ids)


def _made_by(view: View, changes: Filter) -> set[str]:
    """Return the ids of the entries that some changes made, as against those that they only moved or marked."""
    all_edits = (view.history.edits(change.number) for change in view.history.changes(changes))
    return {each.entry.id for edits in all_edits for each in entry_changes(edits) if each.kind == "learned"}


def action_for(view: View, operations: Sequence[Operation]) -> str | None:
    """Return what history calls a reorganize that belongs to a review, or None if this one does not.

    It does if the client has just been handed a batch, and is not forgetting, deleting or undoing.
    """
    folders = tidying.open_folders(view.catalog, view.client, view.clock() - _UNDER_WAY_SECONDS)
    removes = any(operation.type in ("forget", "delete", "undo") for operation in operations)
    return ACTION if (view.unattended or any(map(view.spaces.level, folders))) and not removes else None
