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
from memfabric.errors import Invalid, MemFabricError, Message, NotFound
from memfabric.replies import folders
from memfabric.results.spaces import Spaces
from memfabric.settings import addresses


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
        raise Invalid(Message("setup.capture_needs_hooks", client=client.title))
    if sync and local:
        raise Invalid(Message("setup.sync_or_local"))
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
    plan.notes.append(Message("setup.uses_replica" if hub else "setup.uses", client=client.title, place=place, hub=hub))
    if hook.spaces:
        _confine(plan, client, hook)
    if client.hooks:
        handlers.put(config.settings, client.hooks, hook, program())
        plan.parts += [f"{event} hook: {shlex.join(words)}" for event, words in config.hooks()]
        plan.notes.append(Message("setup.capturing" if capture else "setup.not_capturing"))
        plan.notes.append(client.approval())
    if plan.changed:
        plan.notes.append(Message("setup.restart", client=client.title))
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
        plan.notes.append(Message("setup.confined", granted=granted))
    elif client.hooks:
        plan.notes.append(Message("setup.hooks_confined", granted=granted))
        plan.warnings.append(Message("setup.tools_not_confined"))
    else:
        raise Invalid(Message("setup.spaces_need_consent", client=client.title))


def remove(client: Client) -> Plan:
    config = Configuration(client)
    plan = Plan(config.files(), notes=[Message("setup.memory_kept")], uncaptured=client)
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

    apart = Message("setup.apart_but_can_sync" if isinstance(place, Hosted) else "setup.apart")
    if before and is_another(before):
        yield Message("setup.used_another", client=client.title, place=before, apart=apart)
    elif isinstance(place, Hosted) and (local := _local_with_topics()) and is_another(local):
        yield Message("setup.also_local", apart=apart)
    for other, theirs in choosing.others(client):
        if is_another(theirs):
            option = " --local" * (isinstance(theirs, Hosted) and not isinstance(place, Hosted))
            yield Message("setup.other_client_apart", client=other.title, place=theirs, arguments=other.name + option)


def _warnings(client: Client, place: Place, program: Path) -> Iterator[str]:
    if not isinstance(place, Hosted):
        if "archive-v0" in program.parts:
            yield Message("setup.in_uv_cache", program=program)
    elif addresses.is_local(place.url):
        if client.beside_url is None:
            yield Message("setup.connector_cannot_reach")
    elif client.hooks and not place.token:
        yield Message("setup.hooks_lack_token")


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
    raise NotFound(Message("setup.not_installed"))
