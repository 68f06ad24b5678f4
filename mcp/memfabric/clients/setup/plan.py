"""What setup will do for one client. Every file is read and checked before any is written.

Unless it is told otherwise, setup gives a client the memory that is in use, so that there are never two by accident.
"""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memfabric import network
from memfabric.clients import places
from memfabric.clients.hooks import state
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup import handlers
from memfabric.clients.setup.configuration import Configuration, in_use
from memfabric.clients.setup.known import SERVER, Client
from memfabric.clients.tidy import agents as tidy_agents
from memfabric.errors import Invalid, MemFabricError, NotFound, Unreadable
from memfabric.settings import addresses, time_zone
from memfabric.store.spaces import Spaces
from memfabric.topics import folders


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `memfabric setup`, whose help explains them."""

    url: str | None = None
    sync: bool = False
    local: bool = False
    spaces: tuple[str, ...] = ()
    capture: bool = False
    auto_tidy: bool = False


@dataclass
class Plan:
    config: Configuration  # It holds the changes that are to be written.
    hook: Hook | None = None  # The memory and the spaces, even for a client without hooks. None for a removal.
    hub: Hosted | None = None  # The caller joins it before any file is written.
    save: Hosted | None = None
    forget: bool = False  # Whether the saved address and token are deleted.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def describe(self) -> Iterator[str]:
        """Yield a line for each thing that `carry_out` would do."""
        if self.save:
            yield f"Would save {_what_is_saved(self.save)} in {places.hosted_file()}"
        for file in self.config.files():
            yield f"Would change {file.path}" if file.changed else f"Would not change {file.path}"
        if self.config.server():
            yield f"  {SERVER}: {self.config.url() or shlex.join(self.config.command())}"
        for event, words in self.config.hooks():
            yield f"  {event} hook: {shlex.join(words)}"
        if self.forget:
            yield f"Would delete the saved address and token, {places.hosted_file()}"

    def carry_out(self) -> Iterator[str]:
        """Write the files, and yield a line for each as soon as it is written."""
        if self.save:
            places.save(self.save)
            yield f"Saved {_what_is_saved(self.save)} in {places.hosted_file()}"
        for file in self.config.files():
            if not file.changed:
                yield f"Nothing to change in {file.path}"
            elif backup := self.config.write(file):
                yield f"Changed {file.path}, and kept the old file as {backup.name}"
            else:
                yield f"Created {file.path}"
        if not (self.hook and self.hook.capturing):
            state.forget_unfinished(self.config.client.name)  # No more of its conversations may be archived.
        if self.forget:
            places.hosted_file().unlink()
            yield f"Deleted the saved address and token, {places.hosted_file()}"


def add(client: Client, options: Options) -> Plan:
    if options.capture and not client.hooks:
        raise Invalid(f"--capture needs hooks, which setup does not give {client.title}. Leave it out.")
    if options.auto_tidy and client.name not in tidy_agents.AGENTS:
        raise Invalid(f"--auto-tidy needs an agent that can work unattended: {', '.join(tidy_agents.AGENTS)}.")
    if options.local and (options.sync or options.url is not None):
        raise Invalid(f"Give either {'--sync' if options.sync else '--url'} or --local.")
    config = Configuration(client)
    before, place = config.place(), _choose_memory(config, options)
    hub = _named_server(options.url) if options.sync else None
    origin = places.origin(place)
    if hub and isinstance(place, Local) and place.exists():
        with place.open("cli", nonblocking=True) as memory:
            memory.sync.check_hub(hub.url)
    if options.auto_tidy and isinstance(place, Hosted):
        raise Invalid("--auto-tidy needs the memory on this machine. Add --sync, to keep a replica here.")
    hook = Hook(client.name, place, _choose_spaces(config, options), options.capture, options.auto_tidy)
    if isinstance(place, Hosted):
        config.put_hosted(place)
    else:
        config.put_local(place, hook.spaces, program(), is_replica=isinstance(hub or origin, Hosted))
    if client.hooks:
        handlers.put(config.settings, client.hooks, hook, program())

    plan = Plan(config, hook, hub)
    if isinstance(place, Hosted) and options.url is not None:
        plan.save = place
    if options.local or (options.sync and not _others_are_hosted(client)):
        plan.forget = places.hosted_file().exists()
    plan.notes += _notes(config, hook, hub)
    plan.warnings += _two_memories(client, before, hub or origin, place)
    plan.warnings += _warnings(config, hook)
    return plan


def remove(client: Client) -> Plan:
    config = Configuration(client)
    # Claude Desktop's connector is in no file.
    was_hosted = config.form.url_key is None or isinstance(config.place(), Hosted)
    config.remove()
    forget = was_hosted and not _others_are_hosted(client) and places.hosted_file().exists()
    return Plan(config, forget=forget, notes=["No memory is deleted."])


def program() -> Path:
    """Return the path of the command that is running. Desktop apps do not have the shell's PATH to find it by."""
    for folder in Path(sys.argv[0]).absolute().parent, sysconfig.get_path("scripts"):
        if found := shutil.which(os.path.join(folder, "memfabric.exe" if sys.platform == "win32" else "memfabric")):
            return Path(os.path.abspath(found))
    raise NotFound("The memfabric command is not installed beside this Python. Install the package first.")


# Choosing the memory


def _choose_memory(config: Configuration, options: Options) -> Place:
    client, own = config.client, config.place()
    if not (options.local or options.sync):
        if options.url is not None:
            server = _named_server(options.url)
            _refuse_to_redirect_hooks(client, server)
            return server
        if saved := places.saved():
            return saved
        if isinstance(own, Hosted):
            raise Invalid(f"{client.title} uses {own}. Pass its address as --url to keep it, or pass --local.")
    return _local_memory([own, *(place for _, place in _others(client))])


def _named_server(url: str | None) -> Hosted:
    """Return the server at this address, or else the saved one, with its token."""
    if url is None:
        if not (saved := places.saved()):
            raise Invalid("--sync needs the hosted memory's address. Pass it as --url.")
        url = saved.url
    url = network.checked_address(url, called="--url")
    token = network.checked_token(os.environ.get("MEMFABRIC_TOKEN"))
    with suppress(Unreadable):
        if (saved := places.saved()) and saved.url == url:
            token = token or saved.token
    return Hosted(url, token)


def _refuse_to_redirect_hooks(client: Client, server: Hosted) -> None:
    """Refuse to save a server that would get other clients' prompts, as all hosted hooks call the one that is saved."""
    for other, theirs in _others(client):
        if isinstance(theirs, Hosted) and theirs != server and Configuration(other).hooks():
            raise Invalid(
                f"{other.title} uses {theirs}, and its hooks would call {server.url} from now on. Nothing was changed. "
                "To keep the two apart, add --sync and set MEMFABRIC_DATA_DIR to a new folder. "
                f"To move to the new address, first run: memfabric setup {other.name} --remove"
            )


def _local_memory(used: list[Place | None]) -> Local:
    """Return the memory that the variables name. What they leave open is taken from the first client that agrees."""
    given = {name: value for name, value in os.environ.items() if value.strip()}
    asked = Local.from_env(given)
    candidates = [place for place in used if isinstance(place, Local)]
    if "MEMFABRIC_DATA_DIR" in given:
        candidates = [place for place in candidates if place.data_dir == asked.data_dir]
    place = Local.from_env(candidates[0].variables | given) if candidates else asked
    if place.timezone:
        time_zone(place.timezone)  # The server would refuse to start, where nobody sees it.
    return place


def _choose_spaces(config: Configuration, options: Options) -> tuple[str, ...]:
    """Return the spaces that are given, or else those that the client has: a repeated setup must not show it more."""
    chosen = Spaces.parse(options.spaces or os.environ.get(places.SPACES, "").strip() or config.spaces() or None)
    return () if chosen == Spaces() else tuple(map(str, chosen.entries))


def _others(client: Client) -> Iterator[tuple[Client, Place]]:
    return ((other, place) for other, place in in_use() if other != client)


def _others_are_hosted(client: Client) -> bool:
    return any(isinstance(place, Hosted) for _, place in _others(client))


# What the user is told


def _what_is_saved(hosted: Hosted) -> str:
    return "the address and token" if hosted.token else "the address"


def _notes(config: Configuration, hook: Hook, hub: Hosted | None) -> Iterator[str]:
    client, place = config.client, hook.place
    yield f"{client.title} will use {place}, a replica of {hub}." if hub else f"{client.title} will use {place}."
    if hook.spaces:
        granted = folders.granted(Spaces.parse(hook.spaces))
        if isinstance(place, Local):
            yield f"{granted} That guards against accidents, not against an agent with a shell."
        elif client.hooks:
            yield f"Its hooks: {granted}"
        else:
            raise Invalid(f"{client.title} gets a hosted memory's folders on the consent page. Pass --space all.")
    if passed := [name for name in network.VARIABLES if name in config.variables()]:
        yield f"Its server is given {', '.join(passed)}, for sync. Run this again when they change."
    if hook.capturing:
        yield "Conversations are archived, with credentials masked. Your rules do not filter them."
    elif client.hooks:
        yield "Conversations are not archived. To archive them, and let any agent resume one, pass --capture."
    if hook.auto_tidy:
        yield (
            f"After a session, at most daily, {client.title} tidies the memory in the background, on your plan or key. "
            "See what it did with: memfabric tidy --last"
        )
    if client.approval:
        yield client.approval
    if any(file.changed for file in config.files()):
        yield f"Restart {client.title}, and check with: memfabric doctor"
    if isinstance(place, Hosted):
        yield client.sign_in.format(url=f"{place.url}/mcp")


def _two_memories(client: Client, before: Place | None, origin: Place, place: Place) -> Iterator[str]:
    """Warn of each other memory that is in use. `origin` is the hub of `place`, or `place` if it has none."""

    def is_another(other: Place) -> bool:
        return other != place and places.origin(other) != origin

    apart = "Nothing is copied from there, and the two are not joined."
    if isinstance(place, Hosted):
        apart += " To make them one, add --sync."
    if before and is_another(before):
        yield f"Until now {client.title} used {before}. {apart}"
    elif isinstance(place, Hosted) and (local := _local_with_topics()) and is_another(local):
        yield f"This machine also has a local memory. {apart}"
    for other, theirs in _others(client):
        if is_another(theirs):
            option = " --local" if isinstance(theirs, Hosted) and isinstance(place, Local) else ""
            yield f"{other.title} still uses {theirs}. For one memory, run: memfabric setup {other.name}{option}"


def _local_with_topics() -> Local | None:
    try:
        local = Local.from_env(os.environ)
        return local if any((local.memory_dir or local.data_dir / "memory").glob("*.md")) else None
    except (MemFabricError, OSError):
        return None


def _warnings(config: Configuration, hook: Hook) -> Iterator[str]:
    place = hook.place
    if isinstance(place, Local):
        if "archive-v0" in program().parts:
            yield f"{program()} is in uv's cache, which may be cleared. Use `uv tool install`, and run this again."
    else:
        if hook.spaces:
            yield "Its tools get their folders when you sign in. Choose the same on the consent page."
        if addresses.is_local(place.url):
            if config.form.url_key is None:
                yield "Connectors are called from the internet, so Claude cannot reach an address on this machine."
        elif config.client.hooks and not place.token:
            yield "The hooks have no token, and will stay silent. Set MEMFABRIC_TOKEN, and run this again with --url."
    if config.has_plugin():
        yield " ".join(config.installed_twice())
