"""Reorganizing, folders, rules, and the status with its tidy plan."""

import datetime
from typing import Any

from pydantic import Field

from memfabric.memory import Memory
from memfabric.web.rest.call import Answer, Asked, Call, Context, Edit, Written
from memfabric.web.rest.files import NewText


class Operation(Asked):
    type: str = Field(description="move, merge, rename, split, synthesize, delete or undo.", examples=["rename"])
    source_file: str | None = None
    source_files: list[str] | None = None
    target_filename: str | None = None
    entries: list[str] | None = Field(None, description="For move: a quote from each entry.")
    positions: list[int] | None = Field(None, description="For move: their places instead. It needs `versions`.")
    content: str | None = None
    new_files: dict[str, str] | None = None
    old_filename: str | None = None
    new_filename: str | None = None
    filename: str | None = None
    change: int | None = None
    versions: dict[str, str] | None = Field(None, description="By name. A file that has another is a 412.")


class Operations(Asked):
    operations: list[Operation]


class Named(Asked):
    name: str = Field(examples=["northwind"])


class InFolder(Asked):
    folder: str | None = Field(None, description="By default, the caller's home.")


class NewRule(InFolder):
    content: str = Field(examples=["Never save my weight."])


class NewRules(NewText, InFolder):
    pass


class Losses(Answer):
    entries: int
    details: list[str]


class Outcome(Answer):
    type: str
    sources: list[str]
    targets: list[str]
    entries: int = Field(description="How many were carried over word for word.")
    lost: Losses
    relinked: list[str]
    broken_links_in: list[str]


class Reorganized(Answer):
    change: int | None
    outcomes: list[Outcome]


class Preview(Answer):
    outcomes: list[Outcome]
    edits: list[Edit]
    versions: dict[str, str] = Field(description="Put them in the first operation, to do only what was previewed.")


class Folder(Answer):
    name: str = Field(description="Empty for the top.")
    topics: int
    archived: int
    updated: datetime.datetime | None


class Folders(Answer):
    folders: list[Folder]
    held_back: list[str] = Field(description="Ignored since an upgrade. Only the owner is told.")


class FolderName(Answer):
    name: str


class Rules(Answer):
    content: str
    version: str
    folder: str


class Totals(Answer):
    files: int
    entries: int
    size: int


class TidyStep(Answer):
    kind: str
    files: list[str]
    reason: str
    tool: str = Field(description="For `reorganize`, POST the arguments there. For `update_memory`, PATCH the file.")
    arguments: dict[str, Any]
    needs_judgement: bool = Field(description="Whether an argument is a <placeholder>.")


class Waiting(Answer):
    path: str
    reason: str


class Sync(Answer):
    url: str
    last_round: datetime.datetime | None
    waiting: list[Waiting]
    failure: str | None


class Status(Answer):
    topics: Totals
    archive: Totals
    problems: list[str]
    tidy_plan: list[TidyStep]
    chats_to_digest: int
    sync: Sync | None = Field(description="Null unless this memory is a replica.")


def reorganize(context: Context, asked: Operations) -> object:
    return context.memory.reorganize(asked.model_dump(exclude_none=True)["operations"])


def preview(context: Context, asked: Operations) -> object:
    return context.memory.preview(asked.model_dump(exclude_none=True)["operations"])


def list_folders(context: Context, asked: Asked) -> object:
    return {"folders": context.memory.folders(), "held_back": context.memory.held_back_folders() * context.is_owner}


def create_folder(context: Context, asked: Named) -> object:
    return {"name": context.memory.create_folder(asked.name)}


def include_folder(context: Context, asked: Named) -> object:
    context.memory.include_folders(asked.name)
    return asked


def read_rules(context: Context, asked: InFolder) -> object:
    rules = _within(context, asked).rules()
    return {"content": rules.text, "version": rules.version, "folder": rules.folder}


def add_rule(context: Context, asked: NewRule) -> object:
    return _within(context, asked).add_rule(asked.content)


def replace_rules(context: Context, asked: NewRules) -> object:
    memory = _within(context, asked)
    version = memory.rules().version if "*" in context.etags and asked.base is None else context.etags[0]
    return memory.save_rules(asked.content, version, base=asked.base, keep=asked.keep)


def read_status(context: Context, asked: Asked) -> object:
    return context.memory.status()


def _within(context: Context, asked: InFolder) -> Memory:
    return context.memory.as_client(context.caller.name, spaces=asked.folder or None)


CALLS = (
    Call("POST", "/reorganize", reorganize, "Rename, move, archive or merge, all or none", Reorganized, Operations),
    Call("POST", "/reorganize/preview", preview, "Show what reorganizing would do", Preview, Operations),
    Call("GET", "/folders", list_folders, "List the folders", Folders),
    Call("POST", "/folders", create_folder, "Make a folder", FolderName, Named),
    Call("POST", "/folders/include", include_folder, "Let in a held-back folder", FolderName, Named, owner_only=True),
    Call("GET", "/rules", read_rules, "Read the rules", Rules, InFolder),
    Call("POST", "/rules", add_rule, "Add a rule", Written, NewRule),
    Call("PUT", "/rules", replace_rules, "Replace the rules", Written, NewRules, needs_version=True),
    Call("GET", "/status", read_status, "Read the totals, problems, tidy plan and state of sync", Status),
)
