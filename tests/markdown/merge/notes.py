"""Seeded notes as people write them, and seeded edits of those notes."""

import itertools


class Writer:
    """Every line that it writes has a word of its own, so that a test can follow the line."""

    def __init__(self, random, prefix):
        self.random = random
        self.words = (f"{prefix}{number}x" for number in itertools.count())

    def sentence(self):
        return f"{self.random.choice(['Ask about', 'Bought', 'The plan is', 'Remember'])} {next(self.words)}."

    def block(self):
        count = self.random.randint(1, 4)
        match self.random.choice(["heading", "day", "paragraph", "list", "nested", "table", "fence"]):
            case "heading":
                return [f"{'#' * self.random.randint(1, 3)} {next(self.words)}"]
            case "day":
                return [f"## 2026-03-0{count}", *(f"- {self.sentence()}" for _ in range(count))]
            case "paragraph":
                return [self.sentence() for _ in range(count)]
            case "list":
                return [f"- {self.sentence()}" for _ in range(count)]
            case "nested":
                return [f"{'  ' * depth}- {self.sentence()}" for _ in range(count) for depth in (0, 1, 1, 2)[:count]]
            case "table":
                return ["| Item | Cost |", "|---|---|", *(f"| {next(self.words)} | 5 |" for _ in range(count))]
        return ["```sh", *(f"export {next(self.words)}=1" for _ in range(count)), "```"]

    def note(self):
        header = self.random.choice([[], ["---", "description: Notes", "tags:", "  - home", "---"]])
        blocks = [["# Notes"], *(self.block() for _ in range(self.random.randint(3, 9)))]
        return header + [line for block in blocks for line in (*block, "")][:-1]

    def edited(self, note):
        lines, first = list(note), note.index("# Notes") + 1
        for _ in range(self.random.randint(1, 3)):
            at = self.random.randrange(first, len(lines))
            line = lines[at]
            has_word = "x" in line
            match self.random.choice(["add", "add", "remove", "reword", "extend", "blank", "heading", "block", "swap"]):
                case "add" if has_word and not line.startswith("#"):
                    opening = line[: len(line) - len(line.lstrip(" -|"))]
                    lines.insert(at + 1, opening + self.sentence())
                case "remove" if has_word or not line:
                    del lines[at]
                case "reword" if has_word:
                    lines[at] = line[: len(line) - len(line.lstrip(" -|#"))] + next(self.words)
                case "extend" if has_word:
                    lines[at] += f" {next(self.words)}"
                case "blank":
                    lines.insert(at, "")
                case "heading":
                    lines.insert(at, f"## {next(self.words)}")
                case "block" if not line:
                    lines[at:at] = ["", *self.block()]
                case "swap" if has_word and at > first and "x" in lines[at - 1]:
                    lines[at - 1 : at + 1] = line, lines[at - 1]
                case _:
                    lines += ["", *self.block()]
        return lines


def three_versions(random):
    base = Writer(random, "old").note()
    versions = base, Writer(random, "our").edited(base), Writer(random, "their").edited(base)
    return ["".join(f"{line}\n" for line in lines) for lines in versions]
