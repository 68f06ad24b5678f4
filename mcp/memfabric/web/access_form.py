"""The fields of `templates/access.html`, in which the owner chooses what a connection may do."""

from collections.abc import Mapping

from memfabric.auth.records import Permissions
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.store.spaces import Level, Spaces
from memfabric.web import places

_FOLDER = "folder:"


def offered(memory: Memory, given: Spaces | None = None) -> list[str]:
    """Return the folders to choose among. Those that were given stay among them, though they be gone."""
    known = [each.name for each in places.tree(memory.view.folders.all()) if each.name not in ("main", "all")]
    return sorted({*known, *(given.folders if given else ())}, key=_place_in_form)


def fields(spaces: Spaces, *, read_only: bool) -> dict[str, str]:
    """Return the form's values for a grant."""
    if spaces == Spaces():
        return {"access": "read-only" if read_only else "full"}
    levels = {each.name: Level.READ if read_only else each.level for each in spaces.entries}
    writable = [name for name, level in levels.items() if level > Level.READ]
    # A home that only follows from the order is left unset, so that it follows a change of folders too.
    home = ""
    if writable and writable[0] != min(writable, key=_place_in_form):
        home = spaces.home or "main"
    return {"access": "folders", "home": home} | {_FOLDER + name: level.name.lower() for name, level in levels.items()}


def chosen(form: Mapping[str, str], memory: Memory) -> Permissions:
    """Return the permissions that a form asks for."""
    if form.get("access") != "folders":
        return Permissions.checked(memory, None, read_only=form.get("access") != "full")
    levels = {name.removeprefix(_FOLDER): level for name, level in form.items() if name.startswith(_FOLDER) and level}
    if not levels:
        raise Invalid("Choose what it may do in at least one folder.")
    wanted = [f"{folder}:{levels[folder]}" for folder in sorted(levels, key=_place_in_form)]
    read_only, home = set(levels.values()) == {"read"}, form.get("home", "")
    if home and not read_only:
        # The home need not be set itself: it may go by the folder that it is in.
        level = Spaces.parse(wanted).level(Spaces.parse(home).home)
        if level < Level.APPEND:
            raise Invalid(
                f"It cannot save new topics in {home} unless it may add to it. Allow that, or choose another."
            )
        wanted.insert(0, f"{home}:{level.name.lower()}")
    return Permissions.checked(memory, wanted, read_only=read_only)


def _place_in_form(name: str) -> tuple[bool, bool, list[str]]:
    return name != "main", name == "all", name.split("/")
