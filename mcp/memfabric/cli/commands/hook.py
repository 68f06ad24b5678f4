import sys

from memfabric.clients.hooks.running import run


def command(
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
    run(sys.argv[2:])
