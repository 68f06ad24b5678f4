"""Folders and spaces in words: for a model in its listing, and for the owner who gives them."""

from collections.abc import Sequence

from memfabric.search.results import FolderInfo
from memfabric.store.spaces import ALL, Level, Spaces
from memfabric.topics.phrasing import counted, within

HEADING = "Folders, as name (topics): the newest. Pass folder to list one; a query searches them all."

_FIRST_PAGE_FOLDERS = 30
_NEWEST_CHARACTERS = 110
_LIMITS = {Level.READ: "read-only", Level.APPEND: "add only"}
_VERBS = {
    Level.WRITE: "see and change",
    Level.APPEND: "see and add to, but not change,",
    Level.READ: "see, but not change,",
}


def name(folder: str) -> str:
    return f"{folder}/" if folder else "main"


def first_and_later(folders: Sequence[FolderInfo]) -> tuple[list[FolderInfo], list[FolderInfo]]:
    """Split folders into the latest, which get a line on the first page, and the rest. Both keep their order."""
    latest = sorted(folders, key=lambda each: -each.updated.timestamp() if each.updated else 0)[:_FIRST_PAGE_FOLDERS]
    first = {each.name for each in latest}
    return [each for each in folders if each.name in first], [each for each in folders if each.name not in first]


def line(folder: FolderInfo) -> str:
    facts = [f"{folder.topics:,}" if folder.topics or folder.archived else "empty"]
    if folder.archived:
        facts.append(f"{folder.archived:,} archived")
    if folder.level in _LIMITS:
        facts.append(_LIMITS[folder.level])
    fitting = len(within((f"{each}," for each in folder.newest), _NEWEST_CHARACTERS))
    newest = ", ".join(folder.newest[: max(fitting, 1)])
    return f"{name(folder.name)} ({', '.join(facts)}): {newest}".removesuffix(": ")


def own_spaces(spaces: Spaces) -> list[str]:
    """Tell a model about its spaces, unless it has all of the memory."""
    lines = [f"Your home is {name(spaces.home)}: a name with no folder means a file there."] if spaces.home else []
    for level, limit in _LIMITS.items():
        if limited := [_for_a_model(each.folder) for each in spaces.entries if each.level == level]:
            lines.append(f"{limit.capitalize()} for you: {', '.join(limited)}.")
    return [" ".join(lines)] if lines else []


def granted(spaces: Spaces, *, read_only: bool = False) -> str:
    """Tell the owner what a connection can do, in a sentence or two."""
    levels = {each.folder: min(each.level, Level.READ) if read_only else each.level for each in spaces.entries}
    sentences = []
    for level, verb in _VERBS.items():
        # A folder that only repeats what `all` allows is not worth naming.
        folders = [ALL] if levels.get(ALL) == level else [folder for folder in levels if levels[folder] == level]
        if folders:
            others = any(each != level for each in levels.values())
            sentences.append(f"Can {verb} {_listed([_for_the_owner(folder, others) for folder in folders])}.")
    if spaces.is_confined:
        sentences.append("Sees nothing else.")
    return " ".join(sentences)


def summary(folder: FolderInfo) -> str:
    return counted(folder.topics, "topic") + (f", {folder.archived:,} archived" if folder.archived else "")


def _for_a_model(folder: str) -> str:
    return "folders not named here" if folder == ALL else name(folder)


def _for_the_owner(folder: str, among_others: bool) -> str:
    if folder == ALL:
        return "everything else" if among_others else "everything"
    return f"the folder {folder}" if folder else "the files outside any folder (main)"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
