"""Whether two files are kept apart on purpose."""

from functools import cache, cached_property

from memfabric.markdown import names
from memfabric.markdown.identity import normalize
from memfabric.markdown.similar_names import different_subjects
from memfabric.topics import projects
from memfabric.view.view import View


class Subjects:
    def __init__(self, view: View) -> None:
        self._view = view
        self._is_subject = cache(view.catalog.is_subject)

    def differ(self, name: str, other: str) -> bool:
        """Whether the names are of different people or projects."""
        return different_subjects(name, other, self._is_subject) or self.of_two_repositories(name, other)

    def of_two_repositories(self, name: str, other: str) -> bool:
        owners = {self._repository(name), self._repository(other)}
        return len(owners - {""}) == 2

    def _repository(self, name: str) -> str:
        """The hooks give a topic to the repository with the longest name that its own starts with."""
        start = f"{names.stem(name)}-"
        return max((each for each in self._repositories if start.startswith(f"{each}-")), key=len, default="")

    @cached_property
    def _repositories(self) -> frozenset[str]:
        return projects.recorded_names(self._view)


def described_apart(description: str | None, other: str) -> bool:
    """Whether each has a description of its own."""
    return bool(description and other) and normalize(description or "").rstrip(".") != normalize(other).rstrip(".")
