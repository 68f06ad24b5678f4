"""The commands for clients: `setup` connects them, `doctor` checks them, `tidy` starts one, and they call `hook`."""

import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, confirm, open_memory, show, show_json, show_sync_progress, warn
from memfabric.cli.sync import confirm_sending
from memfabric.clients.doctor.checks import Check
from memfabric.clients.hooks import running
from memfabric.clients.places import Hosted, Local
from memfabric.clients.setup import known
from memfabric.clients.setup import plan as planning
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import Client
from memfabric.clients.setup.plan import Options, Plan
from memfabric.clients.tidy import run as tidying
from memfabric.clients.tidy.agents import AGENTS, Name
from memfabric.errors import Invalid, MemFabricError, NotFound
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.sync.report import round_lines


def setup(
    client: known.Name | None = None,
    /,
    *,
    url: str | None = None,
    sync: bool = False,
    local: bool = False,
    space: list[str] | None = None,
    capture: bool = False,
    auto_tidy: bool = False,
    dry_run: bool = False,
    remove: bool = False,
    yes: bool = False,
) -> int:
    """Connect a client to your memory. Its configuration is backed up, and all else in it stays.

    Parameters
    ----------
    client
        The client to set up. Without one, those that are installed are found and offered.
    url
        Use this hosted server, now and in later setups. It is saved for the hooks, with MEMFABRIC_TOKEN.
    sync
        With --url: keep a replica of that memory on this machine, and use the replica. It works offline.
    local
        Go back to the memory on this machine, and forget the saved server.
    space
        Give it only this folder, as FOLDER, FOLDER:read or FOLDER:append. Repeat for more. `all` lifts the limit.
    capture
        Archive its conversations too, with credentials masked, so that any agent can resume one.
    auto_tidy
        After a session, have it review the memory in the background: at most daily, and only when that is due.
    dry_run
        Say what would change, and write nothing.
    remove
        Take MemFabric out of the client. No memory is deleted.
    yes
        Without a client: take every one that is found, without asking.
    """
    options = Options(url=url, sync=sync, local=local, spaces=tuple(space or ()), capture=capture, auto_tidy=auto_tidy)
    if remove and options != Options():
        raise Invalid("--remove takes out all that setup added. Leave out the other options.")
    code = 0
    if client:
        _set_up(known.named(client), options, remove=remove, dry_run=dry_run)
    else:
        code = _offer_installed(options, remove=remove, dry_run=dry_run, ask=not (yes or dry_run))
    if dry_run:
        show("This was a dry run: nothing was written.")
    return code


def _offer_installed(options: Options, *, remove: bool, dry_run: bool, ask: bool) -> int:
    """Set up each installed client that the user wants, and return the exit code. A refusal does not stop the rest."""
    if not (installed := [client for client in known.CLIENTS.values() if client.is_installed()]):
        raise NotFound(f"No client was found on this machine. Name one of: {', '.join(known.CLIENTS)}")
    code, is_unanswered = 0, False
    for client in installed:
        try:
            config = Configuration(client)
            if remove and not (config.server() or config.hooks()):
                show(f"{client.title} has nothing that setup added.")
            elif not remove and (config.has_plugin() or (config.server() and options == Options())):
                show(f"{client.title} has MemFabric already.")
            elif ask and not sys.stdin.isatty():
                show(f"Found {client.title}, which setup calls {client.name}.")
                is_unanswered = True
            elif not ask or confirm(f"Remove MemFabric from {client.title}?" if remove else f"Set up {client.title}?"):
                capture, auto_tidy = options.capture and bool(client.hooks), options.auto_tidy and client.name in AGENTS
                _set_up(client, replace(options, capture=capture, auto_tidy=auto_tidy), remove=remove, dry_run=dry_run)
        except MemFabricError as error:
            warn(f"memfabric: {client.title}: {error}")
            code = 1
    if is_unanswered:
        show("Nothing was changed, as there is no terminal to ask on. Name a client, or pass --yes for all of these.")
    return code


def _set_up(client: Client, options: Options, *, remove: bool, dry_run: bool) -> None:
    plan = planning.remove(client) if remove else _plan_and_join(client, options, dry_run=dry_run)
    for line in plan.describe() if dry_run else plan.carry_out():
        show(line)
    for note in plan.notes:
        show(note)
    for warning in plan.warnings:
        warn(warning)


def _plan_and_join(client: Client, options: Options, *, dry_run: bool) -> Plan:
    """Join the hub and check the folders. Whatever is refused here leaves the client's files as they were."""
    plan = planning.add(client, options)
    assert plan.hook
    place, spaces = plan.hook.place, plan.hook.spaces
    if not isinstance(place, Local):
        return plan
    if plan.hub and dry_run:
        show(f"Would sync {place} with {plan.hub}, both ways")
    elif plan.hub or (spaces and (place.exists() or not dry_run)):
        with place.open("cli") as memory:
            granted = _join(memory, plan.hub) if plan.hub else ()
            memory.as_client("cli", spaces=spaces or None)  # This refuses a folder that is not there.
        if plan.hub:  # A first round can be long, and the client may have written to its files meanwhile.
            return planning.add(client, replace(options, spaces=options.spaces or spaces or granted))
    return plan


def _join(memory: Memory, hub: Hosted) -> tuple[str, ...]:
    """Make the first round, and return the token's spaces: what a client wrote elsewhere would never reach the hub."""
    first_round = memory.sync.join(hub.url, hub.token, progress=show_sync_progress, confirm=confirm_sending)
    show("\n".join(round_lines(first_round)))
    return first_round.spaces


def doctor(url: str | None = None, /, *, json: AsJson = False) -> int:
    """Check this machine's memory and clients, or rehearse a connector's sign-in to a server.

    Parameters
    ----------
    url
        The server to check. Set MEMFABRIC_TOKEN to its secret to get past the consent page.
    """
    settings = Settings.from_env()
    coming: Iterator[Check]
    if url is None:
        from memfabric.clients.doctor.client_checks import check_clients
        from memfabric.clients.doctor.memory_checks import check_local

        coming = chain(check_local(settings), check_clients())
    else:
        from memfabric.clients.doctor.handshake import check_server

        coming = check_server(url, settings.token)

    checks = []
    for check in coming:
        checks.append(check)
        if not json:
            show(f"{check.outcome:<9}{check.name:<16}{check.detail}")
            if check.remedy:
                show(f"{'':<25}{check.remedy}")
    if json:
        show_json(checks)
    return int(any(check.outcome == "failed" for check in checks))


def tidy(
    *,
    client: Annotated[Name | None, Parameter(name="--with")] = None,
    minutes: float = 20,
    batches: int = 10,
    daily: bool = False,
    last: bool = False,
) -> int:
    """Have your own agent do the reviews and digests that are due. It cannot lose a word, and a run is one undo.

    Parameters
    ----------
    client
        The agent that does it, with your sign-in. It gets MemFabric's tools and no others.
    minutes
        Stop after this long.
    batches
        Stop after this many batches.
    daily
        Do nothing if there has been a run within a day.
    last
        Show what the last run did, and start none.
    """
    if last and not client:
        return _show_last()
    if last or not client:
        raise Invalid(f"Give either --last, or --with and one of {', '.join(AGENTS)}.")
    # The agent must not be left running when this process is told to end.
    for name in ("SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.default_int_handler)
    place, limits = tidying.memory_of(client)
    with place.open("cli") as memory:
        for spaces in limits:
            memory = memory.as_client("cli", spaces=spaces)
        if run := tidying.tidy(memory, place, client, minutes=minutes, batches=batches, daily=daily, say=_say):
            return _report(memory, run)
    show("No run is due." if daily else "Nothing is due: there is nothing to review or to digest.")
    return 0


def _show_last() -> int:
    with open_memory() as memory:
        if run := tidying.last_run(memory):
            show(f"The last run began on {run.started}, with {run.client}.")
            return _report(memory, run)
    show("This memory has not been tidied on this machine.")
    return 0


def _report(memory: Memory, run: tidying.Run) -> int:
    _say("\n".join(tidying.report(memory, run)))
    if run.problem:
        warn(f"memfabric: {run.problem}")
    return 1 if run.problem else 0


def _say(line: str) -> None:
    show(line)
    sys.stdout.flush()


def hook(
    *,
    client: str = "claude-code",
    data_dir: str | None = None,
    memory_dir: str | None = None,
    timezone: str | None = None,
    space: list[str] | None = None,
    capture: bool = False,
    auto_tidy: bool = False,
    plugin: bool = False,
) -> None:
    """Answer a coding agent's hook, read from standard input. `setup` installs it.

    Parameters
    ----------
    client
        Whose event it is: claude-code, codex, gemini or cursor.
    data_dir
        Use the local memory in this folder, even if a hosted one is saved.
    memory_dir
        As MEMFABRIC_MEMORY_DIR.
    timezone
        As MEMFABRIC_TIMEZONE.
    space
        As MEMFABRIC_SPACES.
    capture
        Add the conversation's new text to the archive.
    auto_tidy
        When a session ends, start `memfabric tidy --daily` in the background.
    plugin
        For the Claude Code plugin: go by the variables alone, and do nothing if setup has installed hooks.
    """
    # The signature is for the help. The hook reads its options itself, so that a wrong one cannot block a prompt.
    running.run(sys.argv[2:])
