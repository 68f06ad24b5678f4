"""`memfabric space`: making folders, and binding directories to them."""

import shlex
from contextlib import closing
from pathlib import Path

from cyclopts import App

from memfabric.auth.grants import Grants
from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.clients import places
from memfabric.errors import Invalid
from memfabric.settings import Settings
from memfabric.settings.bindings import Bindings
from memfabric.store.spaces import Spaces
from memfabric.topics import folders

command = App(help="Make folders, and bind directories to them for the agents that work there.")


@command.command
def create(name: str, /) -> None:
    """Make a folder, which can then be given to a connection.

    Parameters
    ----------
    name
        Such as northwind, or clients/northwind.
    """
    with open_memory() as memory:
        folder = memory.create_folder(name)
    show(f"The folder {folder} is ready. Give it to an agent with --space {shlex.quote(folder)}, or with space bind.")


@command.command(name="list")
def list_(*, as_json: AsJson = False) -> None:
    """Show the folders, and who can see and change them."""
    settings = Settings.from_env()
    with open_memory() as memory, closing(Grants(settings)) as grants:
        found, held_back = memory.view.folders.all(), memory.view.folders.held_back()
        is_confined = memory.view.spaces.is_confined  # Others' spaces would name folders that it may not see.
        bound = {} if is_confined else Bindings(settings.data_dir).all()
        connections = [] if is_confined else grants.connections()
    if as_json:
        bindings = [{"directory": place, "spaces": list(map(str, each.entries))} for place, each in bound.items()]
        show_json({"folders": found, "held_back": held_back, "bindings": bindings, "connections": connections})
    else:
        sections = {
            "Folders:": [f"{each.name or 'main'} ({folders.summary(each)})" for each in found],
            "Ignored since the upgrade, until you run `memfabric space include NAME`:": held_back,
            "Bound directories:": [f"{place}: {folders.granted(spaces)}" for place, spaces in bound.items()],
            "Connections:": [
                f"{each.name}: {folders.granted(each.grant, read_only=each.read_only)}" for each in connections
            ],
        }
        for title, lines in sections.items():
            if lines:
                show("\n  ".join([title, *lines]))
        if not any(each.name for each in found):
            show("Make a folder with: memfabric space create NAME")


@command.command
def bind(directory: Path, space: str, /, *more: str) -> None:
    """Give the agents that work in a directory, or below it, only these folders.

    Parameters
    ----------
    directory
        Such as a repository's.
    space
        A folder, such as northwind or shared:read. New topics go to the first that may be written.
    more
        Further folders.
    """
    spaces = Spaces.parse([space, *more])
    if hosted := places.saved():
        warn(f"The folders are not checked in {hosted}. This confines hooks; tools need a token with --space.")
    else:
        with open_memory() as memory:
            memory.as_client("cli", spaces=[space, *more])  # Refuses a folder that is not there.
    place = Bindings(Settings.from_env().data_dir).bind(directory, spaces)
    show(f"An agent that starts in {place} from now on: {folders.granted(spaces)}")


@command.command
def unbind(directory: Path, /) -> None:
    """Take a directory's binding away.

    Parameters
    ----------
    directory
        As `memfabric space list` shows it.
    """
    show(f"{Bindings(Settings.from_env().data_dir).unbind(directory)} is no longer bound.")


@command.command
def include(*names: str, all: bool = False) -> None:
    """Let in subfolders that have been ignored since before the upgrade to folders.

    Parameters
    ----------
    names
        As `memfabric space list` shows them.
    all
        Let in every one.
    """
    if bool(names) == all:
        raise Invalid("Give either the folders' names or --all.")
    with open_memory() as memory:
        included = memory.view.folders.include(*(names or memory.view.folders.held_back()))
    show(f"Every connection that has `all` now sees {', '.join(included)}." if included else "None was ignored.")
