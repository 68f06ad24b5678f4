"""An invented memory whose words are as unevenly common as a language's."""

import copy
import json
import random
from collections.abc import Collection
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Self

ENTRIES_A_FILE = 10
_WORDS = 30_000
_GLUE = ("the", "a", "to", "and", "of", "in", "is", "with", "for", "on", "was", "at", "her", "his", "that")


class Corpus:
    """An entry has 12 telling words and 12 stop words. The commonest telling word is in one entry of eight."""

    def __init__(self, files: int, folders: int = 0) -> None:
        self._dice = random.Random(files)
        syllables = [first + vowel + last for first in "bcdfghlmnprstvw" for vowel in "aeiou" for last in ("", *"lnrt")]
        made = ("".join(self._dice.choices(syllables, k=self._dice.choice((2, 2, 3)))) for _ in range(2 * _WORDS))
        self._words = list(dict.fromkeys(made))[:_WORDS]
        self._odds = list(accumulate(1 / (rank + 10) for rank in range(1, len(self._words) + 1)))
        self.folders = [f"client-{number}" for number in range(folders)]
        self.files: dict[str, list[str]] = {}
        for number in range(files):
            folder = f"{self.folders[number % folders]}/" if folders else ""
            name = "-".join([*self._dice.sample(self._words, 2), str(number)])
            self.files[folder + name] = [self.fact() for _ in range(ENTRIES_A_FILE)]
        self._names = list(self.files)

    def within(self, folders: Collection[str]) -> Self:
        """The same memory, with names and queries from these folders only."""
        part = copy.copy(self)
        part._names = [name for name in self._names if name.partition("/")[0] in folders]
        return part

    def fact(self) -> str:
        telling = self._dice.choices(self._words, cum_weights=self._odds, k=12)
        return " ".join(f"{self._dice.choice(_GLUE)} {word}" for word in telling).capitalize() + "."

    def name(self) -> str:
        return self._dice.choice(self._names)

    def query(self) -> str:
        """Four words of an entry, common or rare as they come."""
        telling = self._dice.choice(self.files[self.name()]).rstrip(".").split()[1::2]
        return "What did {} {} with the {} {}?".format(*self._dice.sample(telling, 4))

    def about(self) -> str:
        """Return 15 words, as a model writes them for `about`: four of an entry, and others that it may have had."""
        telling = self._dice.choice(self.files[self.name()]).rstrip(".").split()[1::2]
        others = self._dice.choices(self._words, cum_weights=self._odds, k=11)
        return " ".join([*self._dice.sample(telling, 4), *others])

    def write(self, memory_dir: Path) -> None:
        for folder in "", *self.folders:
            (memory_dir / folder).mkdir(parents=True, exist_ok=True)
        for name, facts in self.files.items():
            days = sorted(date(2016, 1, 1) + timedelta(self._dice.randrange(3650)) for _ in facts)
            entries = "".join(f"\n## {day}\n{fact}\n" for day, fact in zip(days, facts, strict=True))
            header = f"---\ndescription: About {self.fact()[:50]}\n---\n"
            (memory_dir / f"{name}.md").write_text(f"{header}# {name}\n{entries}", encoding="utf-8")

    def write_graph(self, path: Path) -> None:
        """The same facts as the reference server keeps them: an entity for each file."""
        entities = (
            {"type": "entity", "name": name, "entityType": "topic", "observations": facts}
            for name, facts in self.files.items()
        )
        path.write_text("\n".join(map(json.dumps, entities)), encoding="utf-8")
