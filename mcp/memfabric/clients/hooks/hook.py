"""One installed hook: whose it is, and which memory it asks."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memfabric.clients import places
from memfabric.clients.hooks.agents import AGENTS, Kind
from memfabric.clients.hooks.calls import Call, ask_hosted
from memfabric.clients.places import Hosted, Local, Place
from memfabric.errors import Invalid


class Hook(NamedTuple):
    client: str
    place: Place
    spaces: tuple[str, ...] = ()
    capturing: bool = False
    auto_tidy: bool = False

    @classmethod
    def parse(cls, arguments: Sequence[str], *, default_spaces: str = "") -> "Hook":
        """Read the options of `memfabric hook` by hand, as a hook has no time to import a parser."""
        variables, client, spaces, flags = {}, "claude-code", [], set()
        words = iter(arguments)
        for word in words:
            option, _, value = word.partition("=")
            if word in ("--capture", "--auto-tidy"):
                flags.add(word)
            elif option not in (*places.VARIABLES, "--client", "--space") or not (value := value or next(words, "")):
                raise Invalid(f"{word!r} is not an option, or lacks its value. See: memfabric hook --help")
            elif option == "--client":
                client = value
            elif option == "--space":
                spaces.append(value)
            else:
                variables[places.VARIABLES[option]] = value
        if client not in AGENTS:
            raise Invalid(f"--client is one of {', '.join(AGENTS)}.")
        if "MEMFABRIC_DATA_DIR" in variables:  # Setup wrote it, and gave the client's server the same.
            place: Place = Local.from_env(variables)
        else:
            place = places.saved() or Local.from_env({**os.environ, **variables})
        given = places.split_spaces(spaces or [default_spaces])
        return cls(client, place, given, capturing="--capture" in flags, auto_tidy="--auto-tidy" in flags)

    def arguments(self) -> list[str]:
        """Return the words that `parse` reads. A hosted memory's address and token stay in their own file."""
        words = [] if self.client == "claude-code" else ["--client", self.client]
        variables = self.place.variables if isinstance(self.place, Local) else {}
        for option, name in places.VARIABLES.items():
            if name in variables:
                words += [option, variables[name]]
        for space in self.spaces:
            words += ["--space", space]
        if self.capturing:
            words.append("--capture")
        if self.auto_tidy:
            words.append("--auto-tidy")
        return words

    def handles(self, kind: Kind) -> bool:
        """Tell whether the hook has something to do on this kind of event."""
        return kind in ("start", "prompt", "edit") or self.capturing or (self.auto_tidy and kind == "end")

    def binding_at(self, folder: str) -> tuple[str, ...]:
        """Return the spaces that a directory is bound to, if any."""
        bound = places.bindings_of(self.place).at(Path(folder)) if folder else None
        return tuple(map(str, bound.entries)) if bound else ()

    def ask(self, call: Call) -> str:
        """Put a call to the memory, wherever that is, and return the text for the model."""
        call = replace(call, client=self.client, spaces=self.spaces)
        if isinstance(self.place, Hosted):
            return ask_hosted(self.place, call)
        from memfabric.clients.hooks.answers import answer  # A hook that asks a hosted memory has no time for it.

        with self.place.open(self.client, nonblocking=True) as memory:
            if call.event == "start" and call.chat:  # The event that doctor sends has no session.
                memory.as_client(self.client, spaces=self.spaces or None).view.note_seen("hook")
            return answer(memory, self.client, call)
