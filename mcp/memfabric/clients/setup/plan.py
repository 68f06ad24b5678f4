"""What setup will do. Every file is read and checked before any is written."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memfabric.clients import places, plugin
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup import choosing, entries, handlers
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import Client
from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.settings import addresses
from memfabric.store.spaces import Spaces
from memfabric.topics.replies import folders


@dataclass
class Plan:
    files: list[ConfigFile]
    hook: Hook | None = None  # The memory and the spaces, even for a client without hooks.
    hub: Hosted | None = None  # To be joined before any file is written.
    save: Hosted | None = None
    forget: bool = False  # The saved address and token.
    uncaptured: Client | None = None  # No more of its conversations may be archived.
    parts: list[str] = field(default_factory=list)  # What the client will start or call.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def changed(self) -> list[ConfigFile]:
        return [file for file in self.files if file.changed]


def add(client: Client, *, url: str | None, local: bool, sync: bool, capture: bool, spaces: Sequence[str]) -> Plan:
    if capture and not client.hooks:
        raise Invalid(f"--capture needs hooks, which {client.title} does not have. Leave it out.")
    if sync and local:
        raise Invalid("Give either --sync or --local.")
    hub = choosing.hub(url) if sync else None
    place = choosing.choose(client, url=None if sync else url, local=local or sync)
    config = Configuration(client)
    before = entries.place_of(config.servers, client)
    hook = Hook(client.name, place, choosing.spaces(config, spaces), capture)
    plan = Plan(config.files(), hook=hook, hub=hub, uncaptured=None if capture else client)
    plan.forget = (local or (sync and not _others_are_hosted(client))) and places.hosted_file().exists()
    entries.put_server(config.servers, client, place, hook.spaces, program())
    if entry := entries.server(config.servers, client):
        plan.parts.append(f"{entries.SERVER}: {entry.get('url') or shlex.join(entries.command_of(entry))}")
    plan.notes.append(
        f"{client.title} will use {place}, a replica of {hub}." if hub else f"{client.title} will use {place}."
    )
    if hook.spaces:
        _confine(plan, client, hook)
    if client.hooks:
        handlers.put(config.settings, client.hooks, hook, program())
        plan.parts += [f"{event} hook: {shlex.join(words)}" for event, words in config.hooks()]
        plan.notes.append(
            "Conversations are archived, with credentials masked. Your rules do not filter them."
            if capture
            else "Conversations are not archived. To archive them, and let any agent resume one, pass --capture."
        )
        plan.notes.append(client.approval())
    if plan.changed:
        plan.notes.append(f"Restart {client.title}, and check with: memfabric doctor")
    if isinstance(place, Hosted):
        plan.save = place if url is not None else None
        plan.notes.append(client.sign_in(f"{place.url}/mcp"))
    plan.warnings += _two_memories(client, before, hub or places.origin(place), place)
    plan.warnings += _warnings(client, place, program())
    if config.has_plugin():
        plan.warnings.append(" ".join(plugin.installed_twice(has_own_hooks=True)))
    return plan


def _confine(plan: Plan, client: Client, hook: Hook) -> None:
    granted = folders.granted(Spaces.parse(hook.spaces))
    if isinstance(hook.place, Local):
        plan.notes.append(f"{granted} That guards against accidents, not against an agent with a shell.")
    elif client.hooks:
        plan.notes.append(f"Its hooks: {granted}")
        plan.warnings.append("Its tools get their folders when you sign in. Choose the same on the consent page.")
    else:
        raise Invalid(f"{client.title} gets a hosted memory's folders on the consent page. Pass --space all.")


def remove(client: Client) -> Plan:
    config = Configuration(client)
    plan = Plan(config.files(), notes=[("No memory is deleted.")], uncaptured=client)
    # Claude Desktop's connector is in no file.
    was_hosted = client.beside_url is None or isinstance(entries.place_of(config.servers, client), Hosted)
    config.servers.remove((client.section, entries.SERVER))
    handlers.remove(config.settings)
    plan.forget = was_hosted and not _others_are_hosted(client) and places.hosted_file().exists()
    return plan


def _others_are_hosted(client: Client) -> bool:
    return any(isinstance(place, Hosted) for _, place in choosing.others(client))


def _two_memories(client: Client, before: Place | None, origin: Place, place: Place) -> Iterator[str]:
    def is_another(other: Place) -> bool:
        return other != place and places.origin(other) != origin

    apart = (
        "Nothing is copied from there, and the two are not joined. To make them one, add --sync."
        if isinstance(place, Hosted)
        else "Nothing is copied from there, and the two are not joined."
    )
    if before and is_another(before):
        yield (f"Until now {client.title} used {before}. {apart}")
    elif isinstance(place, Hosted) and (local := _local_with_topics()) and is_another(local):
        yield (f"This machine also has a local memory. {apart}")
    for other, theirs in choosing.others(client):
        if is_another(theirs):
            option = " --local" * (isinstance(theirs, Hosted) and not isinstance(place, Hosted))
            yield (f"{other.title} still uses {theirs}. For one memory, run: memfabric setup {other.name + option}")


def _warnings(client: Client, place: Place, program: Path) -> Iterator[str]:
    if not isinstance(place, Hosted):
        if "archive-v0" in program.parts:
            yield (f"{program} is in uv's cache, which may be cleared. Use `uv tool install`, and run this again.")
    elif addresses.is_local(place.url):
        if client.beside_url is None:
            yield ("Connectors are called from the internet, so Claude cannot reach an address on this machine.")
    elif client.hooks and not place.token:
        yield ("The hooks have no token, and will stay silent. Set MEMFABRIC_TOKEN, and run this again with --url.")


def _local_with_topics() -> Local | None:
    try:
        local = Local.from_env(os.environ)
        return local if any((local.memory_dir or local.data_dir / "memory").glob("*.md")) else None
    except (MemFabricError, OSError):
        return None


def program() -> Path:
    """The command that is running. Desktop apps do not have the shell's PATH to find it by."""
    folders = Path(sys.argv[0]).absolute().parent, sysconfig.get_path("scripts")
    for folder in folders:
        if found := shutil.which(os.path.join(folder, "memfabric.exe" if sys.platform == "win32" else "memfabric")):
            return Path(os.path.abspath(found))
    raise NotFound("The memfabric command is not installed beside this Python. Install the package first.")
