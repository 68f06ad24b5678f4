"""Two memories that differ only outside a connection's spaces are the same to it, and it changes nothing there."""

import io
import itertools
import json
import os
import random
import re
import zipfile
from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from memfabric import Memory
from memfabric.auth.grants import Grants
from memfabric.auth.records import Permissions
from memfabric.importing import turns
from memfabric.importing.digest import mark_done, next_batch
from memfabric.importing.sources import Passage
from memfabric.markdown import ids
from memfabric.markdown.names import folder_of
from memfabric.settings import Settings
from memfabric.store.spaces import Level, Spaces
from memfabric.sync.protocol import answer
from memfabric.web.app import build_app
from tests.connector import call
from tests.serving import SECRET
from tests.spaces.consultant import reply, snapshot

FOLDERS = ["", "acme", "acme-old", "acme/deals", "shared", "inbox"]
ONLY_IN_ONE = ["therapy", "oakline"]
GRANTS = ["acme,shared:read", "acme/deals,inbox:append", "main,shared:read", "shared,main:read,acme:append"]
STEMS = ["budget", "budgets", "ida-career", "ida-pets", "notes", "archive/kickoff"]
WORDS = ["harbour", "invoice", "lantern", "meadow", "quarter", "saffron", "tunnel", "violin", "walnut", "Friday"]
HEADING = "## The user's own rules"
# Gaps in change numbers are one of the two traces allowed. Times and ids differ between any two runs.
VARIABLE = re.compile(r'(?i)(?<=change )\d+|(?<=change":)\d+|(?<=undone by )\d+|\d\d:\d\d[\d:.]*|(?<=\D)\d+(?= minute)')
NUMBERS = ("number", "change", "undone", "undone_by", "first", "position", "clients", "memory")


def some_name(dice, folders):
    return f"{dice.choice(folders)}/{dice.choice(STEMS)}".lstrip("/")


def some_fact(dice):
    link = f" See [[{dice.choice([*STEMS, some_name(dice, FOLDERS + ONLY_IN_ONE)])}]]." * (dice.random() < 0.4)
    return f"Likes the {' '.join(dice.sample(WORDS, 3))} on {dice.randint(1, 28)} March.{link}"


def some_write(dice, name, change):
    """A tool and its arguments."""
    one, other, word = name(), name(), dice.choice(WORDS)
    extra = dice.choice(
        [{}, {}, {"pinned": True}, {"expires": "2026-01-01"}, {"replaces": word}, {"description": word}]
    )
    operation = dice.choice(
        [
            {"type": "rename", "old_filename": one, "new_filename": other},
            {"type": "merge", "source_files": [one, other], "target_filename": other},
            {"type": "move", "source_file": one, "target_filename": other, "entries": [word]},
            {"type": "delete", "filename": one},
            {"type": "undo", "change": change},
        ]
    )
    return dice.choice(
        [
            *[("remember", {"filename": one, "content": some_fact(dice), **extra})] * 3,
            ("update_memory", {"filename": one, "old_text": word, "content": dice.choice(["", "kettle"])}),
            ("edit_rules", {"old_text": HEADING, "content": f"{HEADING}\n- Never say {word}."}),
            *[("reorganize", {"operations": [operation]})] * 2,
        ]
    )


class World:
    """The same inside the spaces, and its own outside them."""

    def __init__(self, data_dir, spaces, number, stack):
        self.spaces, self.dice, self.moments = spaces, random.Random(number), itertools.count(1_772_000_000, 60)
        self.owner = stack.enter_context(Memory(data_dir, timezone="UTC"))
        folders = [*FOLDERS, ONLY_IN_ONE[number % 2]]
        for folder in filter(None, folders):
            self.owner.create_folder(folder)
        self.hidden = [folder for folder in folders if not spaces.level(folder)]
        settings = Settings(data_dir=data_dir, token=SECRET, timezone="UTC", rate_limit=0)
        grants = Grants(settings)
        self.http = stack.enter_context(TestClient(build_app(settings, grants=grants), base_url=settings.url))
        self.token = grants.create_token("agent", Permissions(spaces))
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    def differ(self, steps):
        for _ in range(steps):
            home = self.dice.choice(self.hidden) or "main"
            other = self.owner.as_client("other", spaces=[home, *(f"{each}:read" for each in self.spaces.folders)])
            tool, arguments = some_write(self.dice, lambda: self.dice.choice(STEMS), 10**6)
            reply(other, tool, **arguments)
        confined = self.owner.as_client("other", spaces=[home])
        turns.archive_turns(confined.view, f"archive/chat-{steps}", [Passage(some_fact(self.dice), "User")])
        if steps > 10:
            mark_done(confined.view, next_batch(confined.view).id)
        (self.owner.memory_dir / self.dice.choice(self.hidden) / "broken.md").write_bytes(
            b"\xff" * self.dice.randint(1, 9)
        )

    def settle_times(self):
        """The order of files by age must not depend on how fast the disk is."""
        for path in sorted(self.owner.memory_dir.rglob("*.md")):
            is_visible = self.spaces.level(folder_of(path.relative_to(self.owner.memory_dir).as_posix()))
            if is_visible and path.stat().st_mtime > 1_780_000_000:
                os.utime(path, (moment := next(self.moments), moment))

    def unwritable(self):
        files = snapshot(self.owner.memory_dir) | {"rules.md": (self.owner.data_dir / "system/rules.md").read_bytes()}
        return {path: data for path, data in files.items() if self.spaces.level(folder_of(path)) < Level.APPEND}

    def a_change(self, place):
        """A number that it can see, or one of a change that it cannot."""
        visible = [each["number"] for each in self.http.get("/api/v1/changes?limit=1000").json()["changes"]]
        others = [each.number for each in self.owner.changes(limit=None) if each.number not in visible]
        return visible[place % len(visible)] if place else others[0]

    def tool(self, tool, **arguments):
        before = self.unwritable()
        text = call(self.http, tool, **arguments)[1]
        self.settle_times()
        assert self.unwritable() == before
        return VARIABLE.sub("#", text)

    def get(self, path, **query):
        response = self.http.get(path, params=query)
        if path == "/download":
            with zipfile.ZipFile(io.BytesIO(response.content)) as opened:
                return {name: opened.read(name) for name in opened.namelist()}
        return without_numbers(response.text)

    def digest(self):
        batch = self.tool("start", digest=True)
        return batch, self.tool("start", done="".join(re.findall(r'done="(\w+)"', batch)) or "none")

    def sync(self, request, body):
        agent = self.owner.as_client("agent", spaces=self.spaces)
        return without_numbers(
            answer(agent.view, request, json.dumps({"position": None, "body": body}).encode(), is_owner=False)[0]
        )

    def hook(self, **event):
        return VARIABLE.sub(
            "#", self.http.post("/hook/v2", json={"repositories": [{"name": "ida", "path": "/ida"}], **event}).text
        )


def without_numbers(text):
    def masked(pairs):
        return {key: bool(value) if key in NUMBERS else value for key, value in pairs}

    return VARIABLE.sub("#", json.dumps(json.loads(text, object_pairs_hook=masked)))


def in_any_order(text):
    """The order of search results is the other trace allowed."""
    return sorted(re.split(r"[\s,{}\[\]]+", text))


def probes(dice):
    """Questions through every door, as functions of a world."""
    name, word = some_name(dice, FOLDERS + ONLY_IN_ONE), dice.choice(WORDS)
    query = dice.choice([word, word[:-2] + word[-1], f"{word} {dice.choice(WORDS)} March", "budget", "therapy"])
    folder = dice.choice(FOLDERS[1:] + ONLY_IN_ONE)
    return [
        lambda world: world.tool("list_memories"),
        lambda world: world.tool("list_memories", folder=folder),
        lambda world: world.tool("list_memories", about=query),
        lambda world: in_any_order(world.tool("list_memories", query=query)),
        lambda world: in_any_order(world.tool("list_memories", query=query, folder=folder)),
        lambda world: world.tool("list_memories", since="2020-01-01"),
        lambda world: world.tool("read_memory", filenames=[name, name.rpartition("/")[2], f"/{name}"]),
        *(
            lambda world, tool=tool: world.tool(tool)
            for tool in ("read_all_memories", "get_rules", "get_status", "start")
        ),
        lambda world: [world.get("/api/v1/memories", archive=each) for each in (False, True)],
        lambda world: world.get(f"/api/v1/memories/{name}"),
        lambda world: in_any_order(world.get("/api/v1/search", q=query, limit=1000)),
        lambda world: [world.get("/api/v1/changes", limit=7), world.get("/api/v1/changes", name=name)],
        lambda world: [world.get(f"/api/v1/{route}") for route in ("folders", "rules", "status", "coming-up")],
        lambda world: [world.get(f"/api/v1/{route}") for route in ("listing", "deleted", "news")],
        lambda world: [world.get("/api/v1/memories", folder=folder), world.get("/api/v1/rules", folder=folder)],
        lambda world: [world.get("/api/v1/events", limit=7), world.get("/api/v1/changes", q=word)],
        lambda world: world.get("/download"),
        lambda world: world.digest(),
        lambda world: [
            world.sync("changes", {"since": None, "also": [f"{name}.md"]}),
            world.sync("read", {"listed": 10**6, "versions": [[f"{name}.md", []], ["system/rules.md", []]]}),
        ],
        lambda world: world.hook(event="start"),
        lambda world: in_any_order(world.hook(event="prompt", prompt=f"Do I like the {query}?")),
    ]


@pytest.mark.parametrize("seed", range(len(GRANTS)))
def test_what_is_outside_its_spaces_does_not_exist_for_a_connection(tmp_path, monkeypatch, seed):
    spaces, dice = Spaces.parse(GRANTS[seed]), random.Random(seed)
    visible = [folder for folder in FOLDERS if spaces.level(folder)]

    def draw_ids_from(*its_seed):
        """The same write gets the same random ids in both worlds."""
        monkeypatch.setattr(ids, "urandom", random.Random(str(its_seed)).randbytes)

    def any_name():
        return some_name(dice, dice.choice([[""], visible, visible, FOLDERS + ONLY_IN_ONE]))

    with ExitStack() as stack:
        worlds = [World(tmp_path / str(number), spaces, 2 * seed + number, stack) for number in range(2)]
        for step in range(14):
            name, fact = some_name(dice, visible), some_fact(dice)
            for world in worlds:
                draw_ids_from(step)
                world.owner.remember(name, fact)
                world.settle_times()
        for turn in range(3):
            chat, fact = f"{dice.choice(visible)}/archive/talk-{turn}".lstrip("/"), some_fact(dice)
            for number, world in enumerate(worlds):
                turns.archive_turns(world.owner.view, chat, [Passage(fact, "User")])
                world.settle_times()
                draw_ids_from("hidden", turn, number)
                world.differ(8 + 10 * number)
            for step in range(12):
                state, place = dice.getstate(), dice.randrange(4)
                replies = []
                for world in worlds:
                    dice.setstate(state)
                    draw_ids_from(turn, step)
                    tool, arguments = some_write(dice, any_name, world.a_change(place))
                    replies.append(world.tool(tool, **arguments))
                assert replies[0] == replies[1]
            for probe in probes(dice):
                assert probe(worlds[0]) == probe(worlds[1])
