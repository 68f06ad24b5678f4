"""What the state machine expects of a memory, as plain lists."""

import re
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Fact:
    token: str
    day: date
    link: str | None = None
    superseded: bool = False
    expires: date | None = None
    kind: str | None = None

    @property
    def text(self):
        return f"Fact {self.token}." + (f" See [[{self.link}]]." if self.link else "")


@dataclass(frozen=True)
class File:
    facts: tuple[Fact, ...] = ()
    pinned: bool = False
    description: str = ""

    @classmethod
    def of(cls, read):
        said = ((re.fullmatch(r"Fact (\w+)\.(?: See \[\[(.+)]]\.)?", entry.text), entry) for entry in read.entries)
        facts = (
            Fact(text[1], entry.date, text[2], entry.superseded, entry.expires, entry.kind) for text, entry in said
        )
        return cls(tuple(facts), read.header.pinned, read.header.description)


@dataclass
class Done:
    """A change: the model's files and the disk's bytes on either side of it."""

    before: dict
    after: dict
    bytes_before: dict
    bytes_after: dict
    undone_by: "Done | None" = None

    @property
    def undone(self):
        return bool(self.undone_by) and not self.undone_by.undone


def tokens_in(files):
    return {fact.token for file in files.values() for fact in file.facts}


def markdown(facts):
    return "".join(f"\n## {fact.day}\n{fact.text}\n" for fact in facts)


def pick(items, number):
    items = list(items)
    return items[number % len(items)]
