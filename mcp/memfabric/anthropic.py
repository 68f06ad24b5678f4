"""Anthropic's memory tool, with its `/memories` kept in a folder of the memory. It needs the `anthropic` extra.

The replies follow Anthropic's documentation of the tool, as those are the ones that its models know best.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from anthropic.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta
from pydantic import TypeAdapter, ValidationError

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.memory import Memory
from memfabric.store.draft import Draft

_ROOT = "/memories"
_COMMAND: TypeAdapter[Any] = TypeAdapter(beta.BetaMemoryTool20250818Command)


class MemoryTool(BetaAbstractMemoryTool):
    """Pass this among the `tools` of the SDK's tool runner. Each command that writes is one change in history.

    The files are kept in `folder`, which is made if it is not there. Without one they are kept in the memory's home
    folder if it is confined to one, and otherwise in `memories`.
    """

    def __init__(
        self,
        memory: Memory,
        folder: str | None = None,
        *,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._view = memory.view
        self._folder = names.fold_folder(folder or "") or memory.view.spaces.home or "memories"
        self._directory = self._view.folders.directory(self._folder) or self._view.folders.create(self._folder)

    def call(self, input: object) -> Any:
        """Check a command, which the SDK does not, and raise refusals as `ToolError`, which it shows to the model."""
        try:
            return self.execute(_COMMAND.validate_python(input))
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc'][1:])) or 'command'}: {each['msg']}" for each in error.errors())
            raise ToolError(f"The command is not valid. {'; '.join(problems)}") from None
        except MemFabricError as error:
            raise ToolError(str(error)) from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = _checked(command.path)
        if path != _ROOT and (file := self._view.files.read(self._stored(path))):
            first, last = command.view_range if command.view_range and len(command.view_range) == 2 else (1, -1)
            return f"Here's the content of {command.path} with line numbers:\n{_numbered(file.text, first, last)}"
        below = self._files_at(path)
        if not below and path != _ROOT:
            raise _missing(command.path)
        sizes = Counter({path: 0})
        for each, stored in below.items():
            size = file.size if (file := self._view.files.read(stored)) else 0
            # A file counts towards the directory that is viewed, and the first two levels on the way down to it.
            steps = re.findall(r"[^/]+/?", each.removeprefix(f"{path}/"))
            sizes.update(dict.fromkeys([path, f"{path}/{steps[0]}", f"{path}/{''.join(steps[:2])}"], size))
        listing = "\n".join(f"{_size(size)}\t{shown}" for shown, size in sorted(sizes.items()))
        return f"Here're the files and directories up to 2 levels deep in {path}, excluding hidden items:\n{listing}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        path = _checked(command.path)
        with self._view.change("create") as draft:
            if path == _ROOT or self._files_at(path):
                raise ToolError(f"File {command.path} already exists")
            draft.write(self._new_file(path, draft), command.file_text)
        return f"File created successfully at: {command.path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        old = command.old_str
        with self._editing(command.path) as (draft, stored, text):
            starts = [found.start() for found in re.finditer(re.escape(old), text)]
            if not starts:
                raise ToolError(
                    f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}."
                )
            lines = [text.count("\n", 0, start) + 1 for start in starts[:100]]
            if len(starts) > 1:
                raise ToolError(
                    f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                    f"{', '.join(map(str, lines))}. Please ensure it is unique"
                )
            edited = draft.write(stored, text.replace(old, command.new_str)).text
        snippet = _numbered(edited, lines[0] - 2, lines[0] + 2)
        return (
            f"The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{snippet}"
        )

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        with self._editing(command.path) as (draft, stored, text):
            lines = text.removesuffix("\n").split("\n") if text else []
            if not 0 <= command.insert_line <= len(lines):
                raise ToolError(
                    f"Invalid `insert_line` parameter: {command.insert_line}. "
                    f"It should be within the range [0, {len(lines)}]."
                )
            lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
            draft.write(stored, "\n".join(lines).removesuffix("\n") + "\n")
        return f"The file {command.path} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        if (path := _checked(command.path)) == _ROOT:
            raise ToolError(f"{_ROOT} itself cannot be deleted. Name a file or a directory in it.")
        with self._view.change("delete") as draft:
            if not (files := self._files_at(path)):
                raise ToolError(f"The path {command.path} does not exist")
            for stored in files.values():
                draft.delete(stored)
        return f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = _checked(command.old_path), _checked(command.new_path)
        if f"{new}/".startswith(f"{old}/") and new != old:
            raise ToolError(f"{old} cannot be moved into itself.")
        with self._view.change("rename") as draft:
            if not (files := self._files_at(old)):
                raise ToolError(f"The path {command.old_path} does not exist")
            if new == _ROOT or self._files_at(new):
                raise ToolError(f"The destination {command.new_path} already exists")
            for path, stored in files.items():
                if file := draft.get(stored):
                    target = self._new_file(new + path.removeprefix(old), draft)
                    draft.write(target, file.text)
                    draft.delete(stored, into=target)
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        with self._view.change("delete") as draft:
            for stored in self._files_at(_ROOT).values():
                draft.delete(stored)
        return "All memory cleared"

    @contextmanager
    def _editing(self, given: str) -> Iterator[tuple[Draft, str, str]]:
        """Begin a change to an existing file, and yield the draft, the file's stored path and its text."""
        path = _checked(given)
        with self._view.change("update") as draft:
            if path == _ROOT or not (file := draft.get(self._stored(path))):
                raise _missing(given)
            yield draft, file.path, file.text

    def _stored(self, path: str) -> str:
        """Return a file's path in the memory, which holds only markdown.

        `plan.md` keeps its name, `plan.txt` is stored as `plan.txt.md`, and `plan` as `plan..md`.
        """
        inner = path.removeprefix(f"{_ROOT}/")
        name = names.stem(inner)
        if name.count(".") == 1 and name.lower().endswith(".md"):
            return self._directory + inner
        return self._directory + inner + (".md" if "." in name else "..md")

    def _files_at(self, path: str) -> dict[str, str]:
        """Return the file at a path, or the files below it. The keys are the agent's paths, and the values ours."""
        found = {}
        for stored in self._view.files.paths(archive=True):
            if stored.startswith(self._directory):
                each = f"{_ROOT}/{stored.removeprefix(self._directory)}"
                if names.stem(each).count(".") > 1:
                    each = each[: -len(".md")].removesuffix(".")
                if f"{each}/".startswith(f"{path}/"):
                    found[each] = stored
        return found

    def _new_file(self, path: str, draft: Draft) -> str:
        """Return where to store a new file, which no disk that ignores case and no tool may take for another."""
        for part in path.split("/")[2:]:
            names.new_part(part.partition(".")[0] or part)  # This refuses a name that is too long or reserved.
        stored = self._stored(path)
        for other, theirs in self._files_at(_ROOT).items():
            if path.startswith(f"{other}/"):
                raise ToolError(f"{other} is a file, not a directory.")
            parts = zip(stored.split("/"), theirs.split("/"), strict=False)
            fork = next((pair for pair in parts if pair[0] != pair[1]), None)
            if fork and names.fold(fork[0]) == names.fold(fork[1]):
                raise ToolError(f"{path} is spelled too much like {other}. Use that spelling, or another name.")
        return stored


def _checked(path: str) -> str:
    """Return a path without doubled or closing slashes, or refuse one that is not within `/memories`."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    leads_up = ".." in re.split(r"[/\\]", unquote(unquote(path)))
    if not path.startswith("/") or parts[:1] != ["memories"] or leads_up:
        raise ToolError(f"The path {path!r} is outside {_ROOT}. Every path must start with {_ROOT}.")
    if not all(map(_can_be_stored, parts)):
        raise ToolError(
            f'The path {path!r} cannot be used. No name may start or end with a dot, hold <>:"|?*\\, or be one that '
            "Windows reserves."
        )
    return "/" + "/".join(parts)


def _can_be_stored(part: str) -> bool:
    """Tell whether a name is usable. The store passes over hidden files, and the files may be synced to Windows."""
    return names.windows_allows(part) and part.isprintable() and "\\" not in part and not part.startswith((".", "~$"))


def _missing(path: str) -> ToolError:
    return ToolError(f"The path {path} does not exist. Please provide a valid path.")


def _numbered(text: str, first: int, last: int) -> str:
    """Return lines `first` to `last`, counted from 1, with their numbers. A `last` of -1 is the end."""
    first = max(first, 1)
    lines = text.split("\n")[first - 1 : None if last == -1 else last]
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines, first))


def _size(size: int) -> str:
    for unit, step in (("M", 1024**2), ("K", 1024)):
        if size >= step:
            return f"{size // step}{unit}" if size % step == 0 else f"{size / step:.1f}{unit}"
    return f"{size}B"
