"""A vault that is edited on both sides, imported and undone in any order."""

import random

import pytest

from tests.importing.samples import contents


@pytest.mark.parametrize("seed", range(4))
def test_the_memory_has_the_sources_lines_and_its_own_once_each(memory, folder, seed):
    chance, counter = random.Random(seed), iter(range(1, 1000))
    apart = chance.choice(["\n", "\n\n"])
    paths = {name: f"{name}.md" for name in "abc"}  # By the note's name in the source, that in the memory.
    source = {name: [] for name in paths}
    own, forgotten = set(), set()

    def fact():
        return f"- fact{next(counter)}q"

    def bring():
        return folder({f"{name}.md": f"# {name}\n\n{apart.join(lines)}\n" for name, lines in source.items()})

    def lines():
        texts = (text.decode() for path, text in contents(memory).items() if path != "rules")
        return sorted(line for text in texts for line in text.splitlines() if line.startswith("- fact"))

    for facts in source.values():
        facts += [fact() for _ in range(4)]
    bring()
    for turn in range(10):
        name = chance.choice(list(source))
        kept = [line for line in source[name] if line not in forgotten]
        action = chance.choice(["add", "forget", "rename"] if len(kept) > 2 else ["add"])
        if action == "add":
            own.add(line := fact())
            memory.remember(paths[name], line)
        elif action == "forget":
            forgotten.add(line := chance.choice(kept))
            memory.update(paths[name], "", old_text=line)
        else:
            memory.reorganize([{"type": "rename", "old_filename": paths[name], "new_filename": f"{name}{turn}"}])
            paths[name] = f"{name}{turn}"
        facts = source[chance.choice(list(source))]
        if chance.random() < 0.3 and len(facts) > 3:
            facts.remove(chance.choice(facts))
        else:
            facts.insert(chance.randint(0, len(facts)), fact())
        before, report = lines(), bring()
        if report.id and chance.random() < 0.3:
            memory.undo_import(report.id)
            assert lines() == before
            bring()
        assert lines() == sorted({line for facts in source.values() for line in facts} - forgotten | own)
        assert bring().id is None
