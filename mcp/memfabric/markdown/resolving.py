"""Which note a link leads to: by path, name, alias or title, as in Obsidian and Logseq.

A note is filed under a few keys, and a link looks under a few. The notes that share one with it are its candidates.
"""

import posixpath
import unicodedata
from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from memfabric.markdown import names
from memfabric.markdown.dates import find_date
from memfabric.markdown.document import Document
from memfabric.markdown.header import Header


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
        By.ALIAS: [alias[:300] for alias in (*document.header.aliases, document.header.title)],
        By.NAME: [unquote(filename), filename],  # Logseq once wrote a page's slash as %2F.
    }
    keys = {_key(each): by for by, its_spellings in spellings.items() for each in its_spellings}
    return [Candidate(path, key, by) for key, by in keys.items() if key]


@lru_cache(maxsize=4096)
def keys_for(target: str) -> tuple[str, ...]:
    """Return the keys that a link looks under: its last part, all of it, and for `Mar 4th, 2026` a journal's date."""
    written = find_date(target) if target[-1:].isdigit() else None
    day = written.day if written and written.end - written.start == len(target) else None
    keys = names.stem(names.fold(target)) or _key(names.stem(target)), _key(target), str(day or "")
    return tuple(dict.fromkeys(filter(None, keys)))


def resolve(source: str, target: str, candidates: Collection[Candidate]) -> Candidate | None:
    """Return where a link in the file at `source` leads. Of several notes that fit, that is the nearest."""
    directory, wanted = posixpath.dirname(source), names.fold(target)
    is_relative = target.startswith(("./", "../"))
    beside = posixpath.normpath(posixpath.join(directory, target))
    if beside.startswith("../"):
        return None
    named = [each for each in candidates if each.by == By.NAME]
    first = names.fold(beside) if is_relative or target.lower().endswith(".md") else wanted
    # `Projects/Plan` is not `Private/Plan`, whose key is only its last part.
    keys = keys_for(target)["/" in wanted :]
    fitting = (
        [each for each in named if first and names.fold(each.path) == first]
        or [each for each in named if wanted and names.fold(each.path) == wanted]
        or [each for each in named if names.fold(each.path).endswith(f"/{wanted}")]
        or [each for each in candidates if each.key in keys]
    )

    def distance(each: Candidate) -> tuple[By, bool, bool, int, str]:
        is_below = each.path.startswith(f"{directory}/")
        return each.by, not spells(target, each.path), not is_below, len(each.path), each.path

    return min(fitting, key=distance, default=None)


def spells(target: str, path: str) -> bool:
    """Tell whether a link has a file's own name, case aside. To an editor, `blade-runner` is not `Blade Runner`."""
    is_file = _unfolded(names.stem(target)) == _unfolded(names.stem(path))
    return is_file or _unfolded(target) == _unfolded(logseq_pages(path, Header())[0])


def logseq_pages(path: str, header: Header) -> list[str]:
    """Return what Logseq calls a note: its title property or else its file's name, and then its aliases."""
    return [header.title or unquote(names.stem(path).removesuffix(".md")).replace("___", "/"), *header.aliases]


def _key(spelling: str) -> str:
    """A name of nothing but emoji has no folded form."""
    return names.flatten(spelling) or _unfolded(spelling)


def _unfolded(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling).strip().lower().removesuffix(".md")
