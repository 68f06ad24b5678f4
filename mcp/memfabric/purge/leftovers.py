"""The search that follows a purge, which names what still holds the text. Nothing here erases anything."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.purge import history
from memfabric.purge.phrase import Phrase
from memfabric.purge.plan import Plan, lines_of
from memfabric.purge.redaction import Redaction
from memfabric.purge.targets import own_paths
from memfabric.search import words
from memfabric.store.history import ledger
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.topics.phrasing import some
from memfabric.view.view import View

_VERSION_CONTROL = {".git": "git", ".hg": "Mercurial", ".svn": "Subversion", ".jj": "Jujutsu"}
_MOST_NAMED = 10  # One sentence names this many files or words.
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[ -](?=\d)")
# These are short words, years, whole dates, and the words that MemFabric itself writes in a file.
_NO_SECRET = re.compile(
    r"[ -~]{1,3}|(?:19|20)\d\d(?:[01]\d[0-3]\d)?|description|pinned|superseded|expires|conflict|undated|user|assistant"
)
_MOST_FILES_OF_A_RARE_WORD = 5


def find(view: View, plan: Plan, db: Connection) -> list[str]:
    phrase = plan.redaction.phrase
    notes = list(_of_phrase(view, db, phrase) if phrase else _of_entries(view, db, plan))
    for system in _version_control(view):
        notes.append(f"the memory is in a {system} repository, which may still hold the text in its own history")
    return notes


def _of_phrase(view: View, db: Connection, phrase: Phrase) -> Iterator[str]:
    clean = Redaction(phrase).clean

    def holds(text: str) -> bool:
        return clean(text) != text

    # A name has hyphens for spaces. A number is looked for as in any text, so that a date in a name is no match.
    as_name = f"-{names.kebab(phrase.text)}-" if re.search(r"[^\W\d]", phrase.text) else None
    for name in sorted({names.label(p) for p in {*ledger.paths(db), *own_paths(view)} if not names.is_rules(p)}):
        if holds(name) or (as_name and as_name in f"-{names.flatten(name)}-"):
            yield f"the name {name} has these words: purge it too"
    yield from _copies(view, db, holds).values()
    if files := _files(db, phrase.is_inside_a_word):
        yield f"longer words or numbers that contain the phrase, in {files}: purge any of those by itself"
    if files := _files(db, phrase.spans):
        yield f"dates, marks and header keys that contain the phrase, in {files}: those are never cut"


def _of_entries(view: View, db: Connection, plan: Plan) -> Iterator[str]:
    """Name the copies of an erased line, the rare words of an erased entry, and the links to an erased file."""
    staying = plan.redaction.ids - {entry_id for _, entry_id in plan.leaving}  # A copy may have a leaving entry's id.
    kept = "\n".join(wording.content for wording in plan.redaction.kept if wording.id in staying)
    of_entries = lines_of("\n".join(match.text for match in plan.matches))
    of_files = (lines_of(entry.content) for text in plan.erased_files.values() for entry in Document(text).entries)
    if lines := of_entries.union(*of_files) - lines_of(kept):
        copies = _copies(view, db, lambda text: not lines.isdisjoint(lines_of(text)))
        yield from copies.values()
        for path, found in sorted(_rare_words(db, _words("\n".join(of_entries & lines)) - _words(kept)).items()):
            if path not in copies:
                yield f"{names.label(path)} or its history still has words of it: {some(sorted(found), _MOST_NAMED)}"
    if stems := {re.escape(names.stem(names.fold(path))) for path in plan.erased_files} - {""}:
        reference = re.compile(rf"(?:\[\[|\]\(|`)(?:[^\s`\])]*/)?(?:{'|'.join(stems)})(?:\.md)?[]|#)`]", re.I)
        if files := _files(db, reference.search):
            yield f"its name is still in {files}: purge it as a phrase"


def _rare_words(db: Connection, erased: set[str]) -> dict[str, set[str]]:
    """Find, by path, the erased words that have a digit or that few files have. Any of them may be the secret."""
    wanted = {word for word in erased if words.terms(word) and not _NO_SECRET.fullmatch(word)}
    holders, found = defaultdict(set), defaultdict(set)
    for path, text in history.texts(db) if wanted else ():
        for word in (wanted & _words(text)).difference(words.split(path)):
            holders[word].add(path)
    for word, paths in holders.items():
        notes = {path for path in paths if not names.is_rules(path)}  # The standard rules are full of everyday words.
        has_digit = any(map(str.isdecimal, word))
        if has_digit or len(notes) <= _MOST_FILES_OF_A_RARE_WORD:
            for path in paths if has_digit else notes:
                found[path].add(word)
    return found


def _words(text: str) -> set[str]:
    """Return the words of a text. A number that is written in groups counts as one word too."""
    return {*words.split(text), *words.split(_BETWEEN_DIGITS.sub("", text))}


def _files(db: Connection, holds: Callable[[str], object]) -> str:
    """Name the files whose text or history `holds` is true of."""
    found = sorted(map(names.label, history.holders(db, holds)))
    return f"{some(found, _MOST_NAMED)} or their history" if found else ""


def _copies(view: View, db: Connection, holds: Callable[[str], bool]) -> dict[str, str]:
    """Return a sentence for each path whose text or history `holds` is true of."""
    own, notes = set(own_paths(view)), {}
    for path in sorted(history.holders(db, holds)):
        is_current = path in own and holds(ledger.copy_of(db, path) or "")
        notes[path] = f"{'' if is_current else 'the history of '}{names.label(path)} has a copy of some of its text"
    for path, text in _other_files(view, own):
        if holds(text):
            notes[f"/{path}"] = f"{path!r} is no memory file, but has some of the text: delete it yourself"
    return notes


def _other_files(view: View, own: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the path and text of all else in the memory dir: editors' backups, a trash folder, ignored files."""
    root = view.store.folder.root.resolve()
    # To open and close a database's file would drop this process's locks on it.
    databases = {os.path.realpath(view.data_dir / name) for name in ("system", "cache")}
    for directory, below, filenames in os.walk(root):
        below[:] = sorted(n for n in below if n not in _VERSION_CONTROL and os.path.join(directory, n) not in databases)
        for place in (Path(directory, filename) for filename in sorted(filenames)):
            path = place.relative_to(root).as_posix()
            if names.note_path(path) not in own and (text := _text_of(place)):
                yield path, text


def _text_of(place: Path) -> str:
    with suppress(OSError):
        if not place.is_symlink() and place.is_file() and place.stat().st_size <= MAX_ARCHIVE_BYTES:
            with place.open("rb") as file:
                start = file.read(4096)
                return "" if b"\0" in start else (start + file.read()).decode(errors="replace")
    return ""


def _version_control(view: View) -> list[str]:
    """Name the systems that may keep old versions of the files, or of the rules."""
    places = (view.store.folder.root.resolve(), view.data_dir.resolve() / "system")
    folders = {folder for place in places for folder in (place, *place.parents)}
    return [name for mark, name in _VERSION_CONTROL.items() if any(os.path.lexists(f / mark) for f in folders)]
