"""The look that follows a purge: what still holds the text, and why."""

from collections.abc import Callable, Iterable, Iterator

from memfabric.errors import Message
from memfabric.markdown import identity, names
from memfabric.operations.purge.cutting import Cutter
from memfabric.operations.purge.lineage import cleaned
from memfabric.operations.view.erasing import Past
from memfabric.operations.view.view import View

_MOST_NAMED = 10  # In one message.


def own_paths(view: View) -> list[str]:
    return [*view.files.paths(archive=True), *view.files.rules_paths()]


def holds_a_line(statements: set[str]) -> Callable[[str], bool]:
    return lambda text: bool(statements) and not statements.isdisjoint(map(identity.statement, text.splitlines()))


def of_lines(view: View, statements: set[str]) -> list[str]:
    return list(_holders(view, holds_a_line(statements)))


def of_phrases(view: View, cutter: Cutter) -> list[str]:
    def in_longer_words(text: str) -> bool:
        return any(phrase.is_inside_a_word(text) for phrase in cutter.phrases)

    def look(past: Past) -> tuple[list[str], set[str], set[str]]:
        return past.paths(), past.holders(lambda text: bool(cutter.spans(text))), past.holders(in_longer_words)

    paths, matching, longer = view.erasing.look(look)
    named = {names.label(path) for path in {*paths, *own_paths(view)} if not names.is_rules(path)}
    words = {f"-{names.kebab(phrase.text)}-" for phrase in cutter.phrases}
    telling = (
        name for name in named if cutter.spans(name) or any(each in f"-{names.flatten(name)}-" for each in words)
    )
    found = list(_holders(view, lambda text: cleaned(cutter, text) != text))
    return [
        *(Message("purge.telling_name", name=name) for name in sorted(telling)),
        *found,
        *[Message("purge.inside_words", names=_some(longer))] * bool(longer),
        *[Message("purge.in_structure", names=_some(matching))] * bool(matching),
    ]


def _holders(view: View, holds: Callable[[str], bool]) -> Iterator[str]:
    own = set(own_paths(view))
    files = {file.path for file in view.files.read_these(own) if holds(file.text)}
    histories = view.erasing.look(lambda past: past.holders(holds)) - files
    yield from (Message("purge.copy", name=names.label(path)) for path in sorted(files))
    yield from (Message("purge.copy_in_history", name=names.label(path)) for path in sorted(histories))
    yield from (Message("purge.stray", path=path) for path, text in view.erasing.strays(own) if holds(text))
    yield from (Message("purge.version_control", system=system) for system in view.erasing.version_control())


def _some(paths: Iterable[str]) -> str:
    found = sorted(map(names.label, paths))
    return ", ".join(found[:_MOST_NAMED]) + ", …" * bool(found[_MOST_NAMED:])
