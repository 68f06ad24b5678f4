"""The fields of `templates/access.html`, in which the owner chooses what a connection may do."""

from collections.abc import Mapping

from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.store.spaces import Level, Spaces
from memfabric.web.console.rendering import places

_FOLDER = "folder:"
_MOST_OFFERED = 300  # A form may have 1,000 fields.


def offered(memory: Memory, given: Spaces | None = None) -> list[str]:
    """The folders to choose among: of very many, the highest, and always those that were given."""
    known = [each.name for each in places.tree(memory.folders()) if each.name not in ("main", "all")]
    highest = sorted(known, key=lambda name: name.count("/"))[:_MOST_OFFERED]
    return sorted({*highest, *(given.folders if given else ())}, key=lambda name: name.split("/"))


def fields(spaces: Spaces, *, read_only: bool) -> dict[str, str]:
    if spaces == Spaces():
        return {"access": "read-only" if read_only else "full"}
    levels = {each.name: Level.READ if read_only else each.level for each in spaces.entries}
    home = next((name for name, level in levels.items() if level > Level.READ), "")
    return {"access": "folders", "home": home} | {_FOLDER + name: level.name.lower() for name, level in levels.items()}


def chosen(form: Mapping[str, str], memory: Memory) -> tuple[Spaces, bool]:
    """The spaces, and whether the connection is read-only."""
    if form.get("access") != "folders":
        return Spaces(), form.get("access") != "full"
    levels = {name.removeprefix(_FOLDER): level for name, level in form.items() if name.startswith(_FOLDER) and level}
    if not levels:
        raise Invalid("Choose what it may do in at least one folder.")
    read_only, home = set(levels.values()) == {"read"}, form.get("home", "")
    if home and not read_only and levels.get(home, "read") == "read":
        raise Invalid(f"It cannot save new topics in {home} unless it may add to it. Allow that, or choose another.")
    wanted = [f"{folder}:{levels[folder]}" for folder in sorted(levels, key=lambda folder: folder != home)]
    memory.as_client("console", spaces=wanted)  # Refuses a folder that is not there.
    return Spaces.parse(wanted), read_only
