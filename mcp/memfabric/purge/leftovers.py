"""The look that follows a purge: what still holds the text, and why."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from memfabric.markdown import identity, names
from memfabric.markdown.dates import find_date
from memfabric.purge.cutting import Cutter
from memfabric.purge.erasing import Past
from memfabric.purge.lineage import cleaned
from memfabric.purge.phrase import Phrase
from memfabric.view.view import View

_MOST_NAMED = 10  # In one message.
_CODE = re.compile(r"\b[^\W\d]*\d\w*(?:[ -]\d\w*)*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SHORTEST_CODE, _MOST_CODES = 4, 20


def own_paths(view: View) -> list[str]:
    return [*view.files.paths(archive=True), *view.files.rules_paths()]


def of_lines(view: View, statements: set[str]) -> list[str]:
    return list(_holders(view, partial(_has_a_line, statements)))


def of_entries(view: View, statements: set[str], kept: set[str]) -> list[str]:
    """As `of_lines`, and also where a code or a number of theirs stands among other words. `kept` lines stay."""
    gone, staying = statements - kept, "\n".join(kept)
    found = {code for line in gone for code in _CODE.findall(line) if len(code) >= _SHORTEST_CODE}
    codes = [Phrase(code) for code in sorted(found) if not (_YEAR.fullmatch(code) or find_date(code))]
    cutter = Cutter([code for code in codes[:_MOST_CODES] if not code.spans(staying)])
    return list(_holders(view, lambda text: _has_a_line(gone, text) or cleaned(cutter, text) != text))


def of_phrases(view: View, cutter: Cutter) -> list[str]:
    def in_longer_words(text: str) -> bool:
        return any(phrase.is_inside_a_word(text) for phrase in cutter.phrases)

    def look(past: Past) -> tuple[list[str], set[str], set[str]]:
        return past.paths(), past.holders(lambda text: bool(cutter.spans(text))), past.holders(in_longer_words)

    paths, matching, longer = view.erasing.look(look)
    named = {names.label(path) for path in {*paths, *own_paths(view)} if not names.is_rules(path)}
    # A name has hyphens for spaces. A number is looked for as in any text, so that a date in a name is no match.
    words = {f"-{names.kebab(phrase.text)}-" for phrase in cutter.phrases if re.search(r"[^\W\d]", phrase.text)}
    telling = (
        name
        for name in named
        if cleaned(cutter, name) != name or any(each in f"-{names.flatten(name)}-" for each in words)
    )
    found = list(_holders(view, lambda text: cleaned(cutter, text) != text))
    return [
        *((f"the name {name} has these words: purge it too") for name in sorted(telling)),
        *found,
        *[
            (
                f"longer words or numbers that contain the phrase, in {_some(longer)} or their history: "
                "purge any of those "
                "by itself"
            )
        ]
        * bool(longer),
        *[
            (
                f"dates, marks and header keys that contain the phrase, in {_some(matching)} or their "
                "history: those are "
                "never cut"
            )
        ]
        * bool(matching),
    ]


def _has_a_line(statements: set[str], text: str) -> bool:
    return bool(statements) and not statements.isdisjoint(map(identity.statement, text.splitlines()))


def _holders(view: View, holds: Callable[[str], bool]) -> Iterator[str]:
    own = set(own_paths(view))
    files = {file.path for file in view.files.read_these(own) if holds(file.text)}
    histories = view.erasing.look(lambda past: past.holders(holds)) - files
    yield from ((f"{names.label(path)} has a copy of some of its text") for path in sorted(files))
    yield from ((f"the history of {names.label(path)} has a copy of some of its text") for path in sorted(histories))
    yield from (
        (f"{path!r} is no memory file, but has some of the text: delete it yourself")
        for path, text in view.erasing.strays(own)
        if holds(text)
    )
    yield from (
        (f"the memory is in a {system} repository, which may still hold the text in its own history")
        for system in view.erasing.version_control()
    )


def _some(paths: Iterable[str]) -> str:
    found = sorted(map(names.label, paths))
    return ", ".join(found[:_MOST_NAMED]) + ", …" * bool(found[_MOST_NAMED:])
