"""Which of the rules are the newest, for a listing that has no room for all."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.store.changes import Edit
from memfabric.store.limits import both_ends
from memfabric.store.rules import Rules
from memfabric.view.view import View

_MOST_EDITS = 200


def as_listed(view: View) -> Rules:
    """The rules, which know their newest lines if there are more than a listing shows."""
    rules = view.rules()
    return replace(_with_ages(view, rules), others=tuple(_with_ages(view, other) for other in rules.others))


def _with_ages(view: View, rules: Rules) -> Rules:
    if rules.cut_lines:
        with suppress(MemFabricError):
            return replace(rules, newest_first=view.history.lineage(rules.path, _lines_added))
    return rules


def _lines_added(lineage: Iterator[tuple[int, Edit]]) -> tuple[str, ...]:
    added: list[str] = []
    for _, edit in islice(lineage, _MOST_EDITS):
        had = set(Rules(edit.before or "", "", edit.path).own_lines)
        added += both_ends([line for line in Rules(edit.after or "", "", edit.path).own_lines if line not in had])
    return tuple(added)
