"""The project that an agent works in, and which topics are that project's."""

from dataclasses import dataclass

from memfabric.markdown import names
from memfabric.settings.repositories import Repository

# A hosted server cannot know where an agent works. With this header a client says that it works in repositories.
CODING_AGENT_HEADER = "MemFabric-Coding-Agent"


@dataclass(frozen=True)
class Project:
    """It decides what an agent is shown unasked, and not what the agent may read. topics/projects.py finds it."""

    names: tuple[str, ...] = ()  # Its topics start with one of these. New topics get the first.
    other_names: frozenset[str] = frozenset()  # The names of other projects.
    folder: str = ""  # Its topics are directly in this folder, which is the view's home.
    is_bound: bool = False  # If the agent's directory is bound to that folder, all in the folder is the project's.
    repositories: tuple[Repository, ...] = ()
    namesakes: frozenset[str] = frozenset()  # These topics are named like the project's, but were made elsewhere.

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""

    def owns(self, name: str) -> bool:
        return self.is_named_in(name) and names.fold(name) not in self.namesakes

    def is_named_in(self, name: str) -> bool:
        """A topic is named after the project with the longest name that the topic's name starts with."""
        name = names.fold(name)
        if self.is_bound:
            return name.startswith(f"{self.folder}/")
        folder, _, stem = name.rpartition("/")
        matching = (each for each in (*self.names, *self.other_names) if f"{stem}-".startswith(f"{each}-"))
        return folder == self.folder and max(matching, key=len, default="") in self.names
