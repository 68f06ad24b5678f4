"""Merging an entry's heading. Its words and each of its marks are separate things."""

from typing import Any, NamedTuple

from memfabric.markdown import marks
from memfabric.markdown.merge.choices import changed, collide


class MergedHeading(NamedTuple):
    """Each side's heading, with the other's changes that go with its own. They differ only in a conflict."""

    ours: str
    theirs: str


def merge_heading(base: str | None, ours: str, theirs: str) -> MergedHeading:
    """Merge three headings, given without their `##`. With no base, a mark that only one side has is kept."""
    if base is not None and not collide(base, ours, theirs):
        return MergedHeading(*[changed(base, ours, theirs)] * 2)
    mine, other = marks.read(ours), marks.read(theirs)
    old = marks.read(base) if base is not None else marks.Reading(None, "\n", {})
    old_words, my_words, other_words = ((each.date, each.label) for each in (old, mine, other))
    if collide(old_words, my_words, other_words):
        headings = [ours, theirs]
    else:
        headings = [theirs if changed(old_words, my_words, other_words) == other_words else ours] * 2

    fields: tuple[dict[str, Any], dict[str, Any]] = {}, {}
    for name in marks.FIELDS:
        was, my_mark, other_mark = (marks.Marks(**each.fields).mark(name) for each in (old, mine, other))
        if not collide(was, my_mark, other_mark):
            my_mark = other_mark = changed(was, my_mark, other_mark)
        elif name in ("superseded", "conflict") and my_mark[name] and other_mark[name]:
            # Both say that it holds no longer, or is in doubt. When and by what is no reason for a second wording.
            my_mark = other_mark = {key: other_mark[key] or my_mark[key] for key in other_mark}
        fields[0].update(my_mark)
        fields[1].update(other_mark)
    entry_id = changed(old.id, mine.id, other.id)
    written = (marks.with_marks(heading, **own) for heading, own in zip(headings, fields, strict=True))
    return MergedHeading(*(marks.with_id(heading, entry_id) for heading in written))


def merged_line(base: str, ours: str, theirs: str) -> str | None:
    """Merge three `##` lines. Return None if they are in conflict."""
    merged = merge_heading(*(line.lstrip("# ") for line in (base, ours, theirs)))
    return f"## {merged.theirs}" if merged.ours == merged.theirs else None
