"""A hub and its replicas in one process, joined by a line that a test can break."""

import shutil
from contextlib import nullcontext

from memfabric import Memory
from memfabric.sync.protocol import SyncFailed, answer
from memfabric.topics.writing.edit import edit_entry, forget_entry
from tests.conftest import Clock
from tests.texts import id_of

URL = "https://hub.example"


class Node:
    is_owner, is_confined = True, False

    def __init__(self, folder, now="2026-03-02T12:00Z"):
        self.folder, self.clock = folder, Clock()
        self.clock.set(now)
        self.memory = None
        self.restart()

    def restart(self):
        if self.memory:
            self.memory.close()
        self.memory = Memory(self.folder, timezone="UTC", clock=self.clock, client="claude")

    def __getattr__(self, name):
        return getattr(self.memory, name)

    def files(self):
        root = self.memory.memory_dir
        return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in root.rglob("*.md")}

    def put(self, path, text):
        """Edit by hand."""
        place = self.memory.memory_dir / path
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(text.encode())

    def texts(self, name):
        return [entry.text for entry in self.memory.read(name).entries]

    def edit(self, name, old, new=""):
        """Correct the entry that says `old`, or forget it."""
        file = self.memory.read(name)
        position = next(n for n, entry in enumerate(file.entries) if old in entry.text)
        reference = id_of(self.memory, name, position)
        return edit_entry(self.memory.view, reference, text=new) if new else forget_entry(self.memory.view, reference)

    def rename(self, old, new):
        return self.memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": new}])

    def merge(self, source, target):
        return self.memory.reorganize([{"type": "merge", "source_files": [source, target], "target_filename": target}])

    def move(self, source, quote, target):
        move = {"type": "move", "source_file": source, "target_filename": target, "entries": [quote]}
        return self.memory.reorganize([move])

    def back_up(self, folder):
        self.close()
        shutil.copytree(self.folder, folder)

    def restore_from(self, folder):
        self.close()
        shutil.rmtree(self.folder)
        shutil.copytree(folder, self.folder)
        self.restart()

    def traces(self, text):
        """The files of the data dir, databases included, that hold `text` or are named by it."""
        places = [place for place in self.folder.rglob("*") if place.is_file()]
        return [place.name for place in places if text in place.name or text.encode() in place.read_bytes()]


class Replica(Node):
    def __init__(self, folder, hub, *, is_owner=False, now="2026-03-02T12:00Z", **grant):
        super().__init__(folder, now)
        self.hub, self.is_owner, self.grant = hub, is_owner, grant
        self.is_confined = "spaces" in grant
        self.line = lambda deliver, action, request: deliver(action, request)
        self.requests = []

    @property
    def service(self):
        service = self.memory.sync
        service.connect = lambda link: nullcontext(lambda action, request: self.line(self.deliver, action, request))
        return service

    def deliver(self, action, request):
        hub = self.hub.as_client(self.folder.name, **self.grant)
        reply, _ = answer(hub.view, action, request, is_owner=self.is_owner)
        self.requests.append((action, request, reply))
        return reply

    def lose_state(self):
        for file in self.folder.glob("system/sync.sqlite*"):
            file.unlink()

    def sync(self, **options):
        return self.service.run(**options) if self.memory.sync.url else self.service.join(URL, "token", **options)


def reasons(result):
    return {each.path: each.reason for each in result.waiting}


def offline(deliver, action, request):
    raise SyncFailed("offline")
