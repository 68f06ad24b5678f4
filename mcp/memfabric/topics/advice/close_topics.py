"""Topics that a new file's name is so close to that it may be a slip."""

from contextlib import suppress

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.topics.advice.subjects import Subjects, described_apart
from memfabric.view.view import View


def close_topics(view: View, name: str, description: str | None) -> tuple[str, ...]:
    """In its own folder, and only if the view could merge them."""
    subjects = Subjects(view)
    with suppress(MemFabricError):
        close = [each for each in view.files.close_names(name) if not subjects.differ(name, each)]
        files = view.catalog.named(list(map(names.fold, close))) if close else []
        apart = {
            file.name
            for file in files
            if described_apart(description, file.description) or not view.access.may(file.path)
        }
        return tuple(each for each in close if each not in apart)
    return ()
