"""Reading the user's standing rules, and the two settings that live among them."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from memfabric.markdown import names

SETTING = re.compile(r"^[ \t]*(?:[-*] )?(?P<key>is_onboarded|time ?zone)[ \t]*:[ \t]*(?P<value>[^\r\n]*)", re.I | re.M)
_MERE_HEADING = re.compile(r"#+ [A-Za-z]+$")  # A longer one may be a rule in itself.


@dataclass(frozen=True)
class Rules:
    text: str
    version: str
    path: str = names.RULES
    others: tuple["Rules", ...] = ()  # A connection follows these rules too, but does not edit them.

    @property
    def folder(self) -> str:
        return "" if self.path == names.RULES else names.folder_of(self.path)

    @property
    def onboarded(self) -> bool:
        """Tell whether onboarding is done. It edits the owner's rules, so it is never due for a folder's."""
        return bool(self.folder) or settings_in(self.text).get("is_onboarded", "").lower() in ("true", "yes")

    @property
    def timezone(self) -> str | None:
        return settings_in(self.text).get("timezone") or None

    @property
    def added_lines(self) -> list[str]:
        """Return the lines that the user wrote, in these rules and the others that the connection follows."""
        return [line for rules in (*self.others, self) for line in rules.own_lines]

    @property
    def own_lines(self) -> list[str]:
        """Return the lines that the user wrote in this file, leaving out those that every memory starts with."""
        standard = set(default_rules(self.folder).splitlines())
        lines = (line.strip() for line in self.text.splitlines())
        return [line for line in lines if not (line in standard or _MERE_HEADING.match(line) or SETTING.match(line))]


@cache
def default_rules(folder: str = "") -> str:
    """Return the rules that a new memory or folder starts with.

    Memories keep their own copy, so a line that is reworded here shows up there as one that the user added.
    """
    template = Path(__file__).with_name("folder_rules.md" if folder else "default_rules.md")
    return template.read_text(encoding="utf-8").replace("{folder}", folder)


@lru_cache(maxsize=4)
def settings_in(text: str) -> dict[str, str]:
    """Return the settings among the rules, by key. The last line wins, as it is the newest."""
    return {line["key"].lower().replace(" ", ""): line["value"].strip("\"'` \t") for line in SETTING.finditer(text)}
