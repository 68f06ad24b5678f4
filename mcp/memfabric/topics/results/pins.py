"""What a listing has room for of the pinned files. It and the replies to writes both go by this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from memfabric.markdown.document import Entry
from memfabric.markdown.passages import excerpt
from memfabric.store.limits import PINNED_CHARACTERS, fitting

MOST_PINNED = 30

_ROOM_FOR_A_NAME, _ROOM_FOR_A_DATE, _ROOM_FOR_A_MARK = 10, 13, 21  # Beside the name or the entry's own words.
_SHORTEST_EXCERPT = 30


@dataclass(frozen=True)
class Pin:
    name: str
    entries: tuple[Entry, ...]  # Those that are shown.
    is_cut: bool


def fit_pins(files: Mapping[str, Sequence[Entry]], today: date) -> Iterator[Pin]:
    """The current entries of files by name. The shortest file goes first, so that none is cut for a longer one."""
    room = PINNED_CHARACTERS
    current = {name: [entry for entry in entries if entry.holds(today)] for name, entries in files.items()}
    for name, entries in sorted(current.items(), key=lambda file: (sum(map(_room_for, file[1])), file[0])):
        room -= len(name) + _ROOM_FOR_A_NAME
        needs = [_room_for(entry) for entry in entries]
        shown = [entries[place] for place in fitting(needs, room)]
        is_cut = len(shown) < len(entries)
        if is_cut and not shown:
            last = entries[-1]
            space = room - _room_for(replace(last, text="", label=""))
            shown = [replace(last, text=excerpt(last.content, space), label="")] if space > _SHORTEST_EXCERPT else []
        room -= sum(map(_room_for, shown))
        yield Pin(name, tuple(shown), is_cut)


def _room_for(entry: Entry) -> int:
    marks = bool(entry.expires) + entry.conflict + bool(entry.section)
    return len(" ".join(entry.content.split())) + len(entry.section) + _ROOM_FOR_A_DATE + marks * _ROOM_FOR_A_MARK
