"""Which note a link leads to: by path, name, alias or title, as in Obsidian and Logseq.

A note is filed under a few keys, and a link looks under a few. The notes that share one with it are its candidates.
"""

import posixpath
from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from memfabric.markdown import names
from memfabric.markdown.dates import find_date
from memfabric.markdown.document import Document


class By(IntEnum):
    NAME = 0
    ALIAS = 1
    TITLE = 2


class Candidate(NamedTuple):
    path: str
    key: str
    by: By


def keys_of(path: str, document: Document) -> list[Candidate]:
    filename = posixpath.basename(path)
    spellings = {
        By.TITLE: [document.title.text[:300]] if document.title else [],
        By.ALIAS: [alias[:300] for alias in document.header.aliases],
        By.NAME: [unquote(filename), filename],  # Logseq once wrote a page's slash as %2F.
    }
    keys = {names.flatten(each): by for by, its_spellings in spellings.items() for each in its_spellings}
    return [Candidate(path, key, by) for key, by in keys.items() if key]


@lru_cache(maxsize=4096)
def keys_for(target: str) -> tuple[str, ...]:
    """Its last part; all of it, as a slash may be part of a name; and a journal's, for `Mar 4th, 2026`."""
    written = find_date(target) if target[-1:].isdigit() else None
    day = written.day if written and written.end - written.start == len(target) else None
    keys = names.stem(names.fold(target)), names.flatten(target), str(day or "")
    return tuple(dict.fromkeys(filter(None, keys)))


def resolve(source: str, target: str, candidates: Collection[Candidate]) -> Candidate | None:
    """Where a link in the file at `source` leads. Of several notes that fit, the nearest."""
    directory, wanted = posixpath.dirname(source), names.fold(target)
    named = {names.fold(each.path): each for each in sorted(candidates, reverse=True) if each.by == By.NAME}
    is_relative = target.startswith(("./", "../")) or target.lower().endswith(".md")
    relative = names.fold(posixpath.normpath(posixpath.join(directory, target))) if is_relative else wanted
    if exact := named.get(relative) or named.get(wanted):
        return exact
    # `Projects/Plan` is not `Private/Plan`, whose key is only its last part.
    keys = keys_for(target)["/" in wanted :]
    fitting = [each for name, each in named.items() if name.endswith(f"/{wanted}")]
    fitting = fitting or [each for each in candidates if each.key in keys]
    return min(
        fitting,
        key=lambda each: (each.by, not each.path.startswith(f"{directory}/"), len(each.path), each.path),
        default=None,
    )
