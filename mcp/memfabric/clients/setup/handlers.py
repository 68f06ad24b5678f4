"""MemFabric's hooks in a client's configuration."""

import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.known import Hooks
from memfabric.errors import Invalid

_PLAIN = r"[\w:/.-][\w:/.~-]*"


def installed(file: ConfigFile) -> Iterator[tuple[str, list[str]]]:
    """Yield the event and the command of each of our hooks."""
    for event in file.table("hooks"):
        for group in _groups(file, event):
            yield from ((event, words) for words in map(_our_command, _handlers(group)) if words)


def wanted(hook: Hook) -> list[str]:
    """Return the events that the hook has something to do on."""
    agent = AGENTS[hook.client]
    return [event for event, kind in agent.events.items() if hook.handles(kind)]


def put(file: ConfigFile, form: Hooks, hook: Hook, program: Path) -> None:
    agent, events = AGENTS[hook.client], wanted(hook)
    command = command_line([str(_without_spaces(program)), "hook", *hook.arguments()])
    for event in dict(installed(file)).keys() - events:
        _put(file, event, None)
    for event in reversed(events):  # Each new one goes in first.
        kind = agent.events[event]
        matcher = {"matcher": "|".join(agent.edit_tools)} if kind == "edit" else {}
        handler = {"command": command, **form.beside_command, **form.by_kind.get(kind, {})}
        _put(file, event, {**matcher, "hooks": [handler]} if form.grouped else handler | matcher)
    for key, value in form.beside_hooks.items():
        if key not in file.table():
            file.put((key,), value)


def remove(file: ConfigFile) -> None:
    for event in dict(installed(file)):
        _put(file, event, None)


def command_line(words: list[str], platform: str = sys.platform) -> str:
    """Quote a command for the shell. On Windows that may be Git Bash, PowerShell or cmd, which must read it alike."""
    if platform != "win32":
        return shlex.join(words)
    program, *arguments = (word.replace("\\", "/") for word in words)
    # To PowerShell, a line that starts with a quote is a string and no command.
    root = re.match(r"(?:\w:)?/*", program)
    assert root
    return " ".join([root[0] + _quoted(program[root.end() :]), *map(_quoted, arguments)])


def command_of(entry: Mapping[str, Any]) -> list[str]:
    """Return the program and the arguments of a server's entry or a hook's, whether `args` or `command` lists them."""
    command, arguments = entry["command"], entry.get("args")
    words = command if isinstance(command, list) else [command]
    return [str(word) for word in (*words, *(arguments if isinstance(arguments, list) else ()))]


def _without_spaces(program: Path) -> Path:
    """Use Windows' short name for a folder with spaces, as pip's launchers misread quotes in their path under cmd."""
    if sys.platform == "win32" and " " in str(program):
        import ctypes

        short = ctypes.create_unicode_buffer(32_768)
        if ctypes.windll.kernel32.GetShortPathNameW(str(program.parent), short, len(short)):
            return Path(short.value, program.name)
    return program


def _quoted(word: str) -> str:
    if re.fullmatch(_PLAIN, word):
        return word
    if not re.search('[$`"“”„]', word):
        return f'"{word}"'
    if not re.search("['‘’‚]", word):
        return f"'{word}'"  # Not for cmd, which is only Codex's last resort.
    raise Invalid(f"Windows' shells would not agree on what {word} means. Use a folder with a plainer name.")


def _put(file: ConfigFile, event: str, group: dict[str, Any] | None) -> None:
    """Put a group in the place of our handlers for an event, or for None only take those out."""
    old = _groups(file, event)
    groups, ours = [], [group] if group else []
    for each in old:
        theirs = [handler for handler in _handlers(each) if not _our_command(handler)]
        if theirs == _handlers(each):
            groups.append(each)
        elif theirs:
            groups.append({**each, "hooks": theirs})
        else:  # Ours keeps its place.
            groups, ours = groups + ours, []
    if groups or ours:
        file.put(("hooks", event), groups + ours)
    elif old:
        file.remove(("hooks", event) if len(file.table("hooks")) > 1 else ("hooks",))


def _groups(file: ConfigFile, event: str) -> list[Any]:
    groups = file.table("hooks").get(event)
    if isinstance(groups, list):
        return groups
    # Others may be settings, such as the `enabled` that older Gemini CLIs keep here.
    if groups and any(event in agent.events for agent in AGENTS.values()):
        raise file.fault(f"hooks.{event} is not a list")
    return []


def _handlers(group: object) -> list[Any]:
    """Return a group's handlers. Cursor has no groups, so there each item is a handler itself."""
    return group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else [group]


def _our_command(handler: object) -> list[str] | None:
    """Return the words of a handler that runs `memfabric hook`, from wherever it was installed."""
    if not isinstance(handler, dict) or not isinstance(handler.get("command"), str):
        return None
    try:
        words = command_of(handler) if "args" in handler else shlex.split(handler["command"])
    except ValueError:
        return None
    is_ours = words[1:2] == ["hook"] and re.fullmatch(r"(?i)memfabric(\.exe)?", PureWindowsPath(words[0]).name)
    return words if is_ours else None
