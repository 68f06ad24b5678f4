from functools import partial

from memfabric.cli.shared import show, warn
from memfabric.clients.hooks import state
from memfabric.clients.places import Hosted, Local, hosted_file, save
from memfabric.clients.setup import plan as planning
from memfabric.clients.setup.known import CLIENTS, Name
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.store.spaces import Spaces
from memfabric.sync.replies import round_lines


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
        raise Invalid("--remove takes out all that setup added. Leave out the other options.")
    planned = partial(planning.add, CLIENTS[client], url=url, sync=sync, local=local, capture=capture)
    plan = planning.remove(CLIENTS[client]) if remove else planned(spaces=space or ())
    if plan.hook and isinstance(place := plan.hook.place, Local):
        # Whatever is refused here leaves the client's files as they were.
        if plan.hub and dry_run:
            show(f"Would sync {place} with {plan.hub}, both ways")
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
        show("This was a dry run: nothing was written.")


def _join(memory: Memory, hub: Hosted) -> tuple[str, ...]:
    """Returns the token's spaces: what a client wrote elsewhere would never reach the hub."""
    first_round = memory.sync.join(hub.url, hub.token, progress=_progress)
    show("\n".join(round_lines(first_round)))
    for folder in Spaces.parse(first_round.spaces or None).folders:
        memory.create_folder(folder)  # One with no file in it is not synced.
    return first_round.spaces


def _progress(done: int, total: int) -> None:
    if total > 200:
        warn(f"Syncing: {done:,} of {total:,} files")


def _describe(plan: planning.Plan) -> None:
    if plan.save:
        show(
            f"Would save the address and token in {hosted_file()}"
            if plan.save.token
            else f"Would save the address in {hosted_file()}"
        )
    for file in plan.files:
        show(f"Would change {file.path}" if file.changed else f"Would not change {file.path}")
    for part in plan.parts:
        show(f"  {part}")
    if plan.forget:
        show(f"Would delete the saved address and token, {hosted_file()}")


def _carry_out(plan: planning.Plan) -> None:
    if plan.save:
        save(plan.save)
        show(
            f"Saved the address and token in {hosted_file()}"
            if plan.save.token
            else f"Saved the address in {hosted_file()}"
        )
    for file in plan.files:
        if not file.changed:
            show(f"Nothing to change in {file.path}")
        elif backup := file.write():
            show(f"Changed {file.path}, and kept the old file as {backup.name}")
        else:
            show(f"Created {file.path}")
    if plan.uncaptured:
        state.forget_unfinished(plan.uncaptured.name)
    if plan.forget:
        hosted_file().unlink()
        show(f"Deleted the saved address and token, {hosted_file()}")
