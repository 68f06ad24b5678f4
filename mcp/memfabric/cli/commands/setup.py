from functools import partial

from memfabric.cli.shared import show, warn
from memfabric.clients.hooks import bookmarks
from memfabric.clients.places import Hosted, Local, hosted_file, save
from memfabric.clients.setup import plan as planning
from memfabric.clients.setup.known import CLIENTS, Name
from memfabric.errors import Invalid, Message
from memfabric.memory import Memory
from memfabric.replies.sync import round_lines
from memfabric.results.spaces import Spaces


def command(
    client: Name,
    /,
    *,
    url: str | None = None,
    sync: bool = False,
    local: bool = False,
    space: list[str] | None = None,
    capture: bool = False,
    dry_run: bool = False,
    remove: bool = False,
) -> None:
    """Connect a client to your memory. Its configuration is backed up, and all else in it stays.

    Parameters
    ----------
    client
        The client to set up. All but Claude Desktop get hooks as well.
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
    dry_run
        Say what would change, and write nothing.
    remove
        Take MemFabric out of the client. No memory is deleted.
    """
    if remove and (url is not None or sync or local or capture or space):
        raise Invalid(Message("setup.remove_goes_alone"))
    planned = partial(planning.add, CLIENTS[client], url=url, sync=sync, local=local, capture=capture)
    plan = planning.remove(CLIENTS[client]) if remove else planned(spaces=space or ())
    if plan.hook and isinstance(place := plan.hook.place, Local):
        # Whatever is refused here leaves the client's files as they were.
        if plan.hub and dry_run:
            show(Message("setup.would_sync", place=place, hub=plan.hub))
        elif plan.hub or (plan.hook.spaces and (place.exists() or not dry_run)):
            with place.open("cli") as memory:
                granted = _join(memory, plan.hub) if plan.hub else ()
                memory.as_client("cli", spaces=plan.hook.spaces or None)  # Refuses a folder that is not there.
            if plan.hub:  # Anew, as a first round can be long, and a client may have written to its files.
                plan = planned(spaces=space or plan.hook.spaces or granted)
    if dry_run:
        _describe(plan)
    else:
        _carry_out(plan)
    for note in plan.notes:
        show(note)
    for warning in plan.warnings:
        warn(warning)
    if dry_run:
        show(Message("setup.dry_run"))


def _join(memory: Memory, hub: Hosted) -> tuple[str, ...]:
    """Returns the token's spaces: what a client wrote elsewhere would never reach the hub."""
    first_round = memory.sync.join(hub.url, hub.token, progress=_progress)
    show("\n".join(round_lines(first_round)))
    for folder in Spaces.parse(first_round.spaces or None).folders:
        memory.create_folder(folder)  # One with no file in it is not synced.
    return first_round.spaces


def _progress(done: int, total: int) -> None:
    if total > 200:
        warn(Message("commands.syncing", done=done, total=total))


def _describe(plan: planning.Plan) -> None:
    if plan.save:
        show(Message("setup.would_save_with_token" if plan.save.token else "setup.would_save", file=hosted_file()))
    for file in plan.files:
        show(Message("setup.would_change" if file.changed else "setup.would_not_change", file=file.path))
    for part in plan.parts:
        show(f"  {part}")
    if plan.forget:
        show(Message("setup.would_forget", file=hosted_file()))


def _carry_out(plan: planning.Plan) -> None:
    if plan.save:
        save(plan.save)
        show(Message("setup.saved_with_token" if plan.save.token else "setup.saved", file=hosted_file()))
    for file in plan.files:
        if not file.changed:
            show(Message("setup.unchanged", file=file.path))
        elif backup := file.write():
            show(Message("setup.changed", file=file.path, backup=backup.name))
        else:
            show(Message("setup.created", file=file.path))
    if plan.uncaptured:
        bookmarks.forget_unfinished(plan.uncaptured.name)
    if plan.forget:
        hosted_file().unlink()
        show(Message("setup.forgot", file=hosted_file()))
