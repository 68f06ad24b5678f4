"""Topics that a new file's name is so close to that it may be a slip."""

from contextlib import suppress
from functools import cache

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.markdown.identity import normalize
from memfabric.markdown.similar_names import different_subjects
from memfabric.topics import projects
from memfabric.view.view import View


def close_topics(view: View, name: str, description: str | None) -> tuple[str, ...]:
    """Return the close names in a file's own folder, except those of other subjects or out of reach."""
    with suppress(MemFabricError):
        is_subject = cache(view.catalog.is_subject)
        close = [each for each in view.files.close_names(name) if not different_subjects(name, each, is_subject)]
        close = [each for each in close if not _of_two_repositories(view, name, each)]
        files = view.catalog.named(list(map(names.fold, close))) if close else []
        apart = {
            file.name
            for file in files
            if _are_described_apart(description, file.description) or not view.access.may(file.path)
        }
        return tuple(each for each in close if each not in apart)
    return ()


def _of_two_repositories(view: View, *topics: str) -> bool:
    """A topic belongs to the repository with the longest name that its own starts with."""
    repositories = projects.recorded_names(view)
    starts = (f"{names.stem(topic)}-" for topic in topics)
    owners = {
        max((each for each in repositories if start.startswith(f"{each}-")), key=len, default="") for start in starts
    }
    return len(owners - {""}) > 1


def _are_described_apart(description: str | None, other: str) -> bool:
    return bool(description and other) and normalize(description or "").rstrip(".") != normalize(other).rstrip(".")
