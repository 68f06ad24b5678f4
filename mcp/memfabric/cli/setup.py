"""The commands that connect clients and check them: `setup` and `doctor`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from memfabric.cli.shared import AsJson, show, show_json, warn
from memfabric.cli.sync import confirm_sending
from memfabric.clients.doctor.checks import Check
from memfabric.clients.places import Hosted, Local
from memfabric.clients.setup import known
from memfabric.clients.setup import plan as planning
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import Client
from memfabric.clients.setup.plan import Options, Plan
from memfabric.clients.tidy import agents as tidy_agents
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
            elif not ask or _confirm(f"Remove MemFabric from {client.title}?" if remove else f"Set up {client.title}?"):
                wanted = options if client.hooks else replace(options, capture=False)
                wanted = wanted if client.name in tidy_agents.AGENTS else replace(wanted, auto_tidy=False)
                _set_up(client, wanted, remove=remove, dry_run=dry_run)
        except MemFabricError as error:
            warn(f"memfabric: {client.title}: {error}")
            code = 1
    if is_unanswered:
        show("Nothing was changed, as there is no terminal to ask on. Name a client, or pass --yes for all of these.")
    return code


def _confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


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
    first_round = memory.sync.join(hub.url, hub.token, progress=_progress, confirm=confirm_sending)
    show("\n".join(round_lines(first_round)))
    return first_round.spaces


def _progress(done: int, total: int) -> None:
    if total > 200:
        warn(f"Syncing: {done:,} of {total:,} files")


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
        from memfabric.clients.doctor.local_checks import check_local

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
