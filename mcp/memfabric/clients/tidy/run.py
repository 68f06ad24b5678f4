"""One unattended run: the agent is started once for each folder in which a review or a digest is due.

This side sets the limits and takes away the agent's other tools. The server that the agent talks to confines it to
that folder and to changes that keep every word; see view/unattended.py.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from memfabric.clients import places
from memfabric.clients.places import Hosted, Local
from memfabric.clients.setup import known, plan
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.tidy import UNATTENDED, is_too_soon, last_run_file
from memfabric.clients.tidy.agents import AGENTS, Launch, Name
from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.markdown import names
from memfabric.memory import Memory
from memfabric.store.disk import write_private
from memfabric.store.spaces import Level, Space, Spaces
from memfabric.topics.phrasing import change_line, prompt
from memfabric.topics.review import results
from memfabric.topics.review.due import due_folders
from memfabric.view.unattended import batch_of

_POLL_SECONDS = 1
_GRACE_SECONDS = 5
_SIGNED_OUT = r"(?i)not logged in|/login|\b401\b|unauthori[sz]ed|auth method|authenticat|invalid api key|\w_API_KEY"
# An agent sets these for what it starts. They describe the session that has ended, not the one that tidies.
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")


class AgentFailed(MemFabricError):
    code = "agent_failed"


@dataclass(frozen=True)
class Run:
    """The last run, as it is kept on disk. It holds no stored text: its report is made from history."""

    id: str
    client: str
    started: str
    problem: str = "It has not finished."


def memory_of(client: Name) -> tuple[Local, list[Spaces]]:
    """Return the memory to tidy, and the limits on its folders. An agent is sent no folder that setup withheld."""
    config = Configuration(known.named(client))
    place: Local | Hosted = Local.from_env(os.environ)
    if not os.environ.get("MEMFABRIC_DATA_DIR", "").strip():
        place = config.place() or places.saved() or place
    if isinstance(place, Hosted):
        raise Invalid(
            f"{config.client.title} uses {place}, and tidying needs the memory on this machine. "
            f"Keep a replica here with: memfabric setup {client} --sync"
        )
    if not place.exists():
        raise NotFound(f"There is no memory in {place.data_dir}. Name yours in MEMFABRIC_DATA_DIR.")
    given = os.environ.get(places.SPACES, "").strip(), config.spaces()
    return place, [Spaces.parse(each) for each in given if each]


def tidy(
    memory: Memory, place: Local, client: Name, *, minutes: float, batches: int, daily: bool, say: Callable[[str], None]
) -> Run | None:
    """Return the run, or None if nothing was due. With `daily`, nothing is due within a day of the last run."""
    if not 0 < minutes <= 24 * 60 or batches < 1:
        raise Invalid("--minutes must be above 0 and at most 1440, and --batches at least 1.")
    with _only_run(memory):
        if daily and is_too_soon(memory.data_dir):
            return None
        _sync(memory, say)
        if not (folders := _due(memory)):
            return None
        run = Run(os.urandom(4).hex(), client, f"{memory.view.now():%Y-%m-%d %H:%M}")
        _save(memory, run)
        folders, deadline, problem = folders[:batches], time.monotonic() + 60 * minutes, ""
        progress = _progress(memory, run, say)
        try:
            for number, folder in enumerate(folders):
                share = (batches + number) // len(folders)  # The shares add up to the limit.
                say(f"Tidying {folder} with {known.named(client).title}.")
                _run_agent(known.named(client), _server(place, run, folder, share), deadline, progress)
        except TimeoutError:
            say(f"Stopped at the limit of {minutes:g} minutes.")
        except KeyboardInterrupt:
            problem = "It was interrupted."
        except MemFabricError as error:
            problem = str(error)
        _save(memory, run := replace(run, problem=problem))
        _sync(memory, say)
        return run


def last_run(memory: Memory) -> Run | None:
    with suppress(OSError, ValueError, TypeError):
        return Run(**json.loads(last_run_file(memory.data_dir).read_bytes()))
    return None


def report(memory: Memory, run: Run) -> list[str]:
    lines = results.report(memory.view, run.id).lines()
    if left := _due(memory):
        lines.append(f"Still due, for the next run: {', '.join(left)}.")
    return lines


@contextmanager
def _only_run(memory: Memory) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(memory.data_dir / "system" / "tidy.lock").acquire(timeout=0))
        except TimeoutError:
            raise Conflict("This memory is being tidied already. `memfabric tidy --last` shows how far.") from None
        yield


def _sync(memory: Memory, say: Callable[[str], None]) -> None:
    """Sync a replica. It must not repeat what another machine has reviewed, nor keep its own review to itself."""
    if memory.sync.url:
        try:
            memory.sync.run()
        except MemFabricError as error:
            say(f"Not synced: {error}")


def _due(memory: Memory) -> list[str]:
    """Return the spaces in which there is work that this client may do."""
    to_review = due_folders(memory.view)
    to_digest = (names.folder_of(path) for path, *_ in memory.view.survey(lambda catalog: catalog.chats()))
    folders = sorted({*to_review, *to_digest})
    return [Space(folder, Level.WRITE).name for folder in folders if memory.view.spaces.level(folder) == Level.WRITE]


def _save(memory: Memory, run: Run) -> None:
    write_private(last_run_file(memory.data_dir), json.dumps(asdict(run)).encode())


def _server(place: Local, run: Run, folder: str, batches: int) -> dict[str, object]:
    """Return the entry of the one server that the agent gets."""
    variables = place.environment(folder) | {UNATTENDED: run.id, f"{UNATTENDED}_BATCHES": str(batches)}
    return {"command": str(plan.program()), "args": ["stdio"], "env": variables}


def _progress(memory: Memory, run: Run, say: Callable[[str], None]) -> Callable[[], None]:
    """Return a function that tells of the run's changes since it was last called."""
    last_told = 0

    def tell() -> None:
        nonlocal last_told
        for change in reversed(memory.changes(batch=batch_of(run.id), after=last_told, limit=None)):
            last_told = change.number
            say(f"  {change_line(replace(change, batch=None), memory.view.now().tzinfo)}")

    return tell


def _run_agent(client: known.Client, server: dict[str, object], deadline: float, progress: Callable[[], None]) -> None:
    """Run the agent to its end. At the deadline, stop it and raise `TimeoutError`."""
    if not (program := shutil.which(client.program)):
        raise NotFound(f"{client.title} is not installed: there is no `{client.program}` command on the PATH.")
    agent = AGENTS[client.name]
    variables = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    with (
        tempfile.TemporaryDirectory(prefix="memfabric-tidy-", ignore_cleanup_errors=True) as directory,
        tempfile.TemporaryFile() as instructions,
        tempfile.TemporaryFile() as output,
    ):
        instructions.write(prompt("tidy_unattended.md").encode())
        instructions.seek(0)
        process = subprocess.Popen(
            [program, *agent.arguments(Launch(program, Path(directory), server))],
            cwd=directory,
            env=variables | {**agent.variables, UNATTENDED: "1"},
            stdin=instructions,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise TimeoutError
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                progress()
        finally:
            _stop(process)
        if process.returncode:
            output.seek(0)
            raise AgentFailed(_cause(client, process.returncode, output.read().decode(errors="replace")))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End the agent with all that it has started. A change is all or nothing, so none is left half made."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)  # This lets the server close its databases.
            try:
                process.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _cause(client: known.Client, code: int, output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["It printed nothing."]
    if signed_out := [line for line in lines[-20:] if re.search(_SIGNED_OUT, line)]:
        command = AGENTS[client.name].sign_in
        return f"{client.title} is not signed in. Run `{command}`, and try again. It said: {signed_out[-1][:200]}"
    return f"{client.title} failed with exit code {code}. It said: {lines[-1][:200]}"
