"""A file, a folder or a zip, seen as a list of files. Nothing is ever unpacked under its own name."""

import codecs
import gzip
import io
import os
import re
import shutil
import stat
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from memfabric.errors import Invalid, TooLarge, Unreadable
from memfabric.importing.sources import Item, Skip
from memfabric.markdown.names import FOLDER_RULES, kebab
from memfabric.store.disk import check_free_space
from memfabric.store.ignoring import IGNORE_FILE

MAX_UNPACKED_BYTES = 4 * 1024**3
MAX_FILES = 200_000
MAX_WHOLE_FILE_BYTES = 100 * 1024**2  # For what cannot be read as a stream.

_OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(?:^|[/\\])\.\.(?:[/\\]|$)")
_ZIP_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)
# What file managers and Word leave behind. It holds nothing of the user's, so no report mentions it.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX|\.DS_Store|\._[^/]*|~\$[^/]*)(?:/|$)")
_NOTION_PARTS = re.compile(r"^(?:Export[^/]*\.zip/)?(?:Export-[0-9a-f-]{36}/)?")


class Damaged(Invalid):
    """A file was cut short or corrupted on its way here."""

    def __init__(self, what: str, cause: str) -> None:
        super().__init__(f"{what} is damaged: {cause}. Download or copy it again.")


@dataclass(frozen=True)
class Member:
    """One file of a source."""

    path: str  # Within the source, with forward slashes.
    size: int
    modified: float | None
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    on_disk: Path | None = None  # Where it is, if it was found in a folder of this machine.
    encoding: str | None = None  # What the server that sent it declared. Other text is UTF-8.

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except _ZIP_DAMAGE as error:
            raise Damaged(self.path, "it does not unpack") from error
        except OSError as error:
            raise Unreadable(f"{self.path} cannot be read: {error.strerror}.") from error

    def start(self, size: int = 4096) -> bytes:
        with self.open() as file:
            return file.read(size)

    def first_words(self) -> bytes:
        """Return the start of a text file without a byte order mark or blank space, to tell its format by."""
        return self.start().removeprefix(codecs.BOM_UTF8).lstrip()

    def read(self) -> bytes:
        data = self.start(MAX_WHOLE_FILE_BYTES + 1) if self.size <= MAX_WHOLE_FILE_BYTES else None
        if data is None or len(data) > MAX_WHOLE_FILE_BYTES:
            raise TooLarge(f"{self.path} is past the limit of 100 MB for a file of its kind. Split it.")
        return data

    def text(self) -> str:
        try:
            text = self.read().decode(self.encoding or "utf-8")
        except (UnicodeError, LookupError):
            raise self.not_text() from None
        if "\0" in text:  # The memory's files cannot hold this character, of which UTF-16 is full.
            raise self.not_text()
        return text.removeprefix("\ufeff")

    def not_text(self) -> Unreadable:
        return Unreadable(f"{self.path} is not UTF-8 text. Save it as UTF-8, and import again.")


@dataclass(frozen=True)
class Format:
    """One kind of file that another product writes. It is known by a look at the file, or by its JSON records."""

    name: str  # The report says that the source was read as this.
    read: Callable[[Sequence[Member]], Iterable[Item]]  # It is given all the files that were recognized, together.
    recognizes: Callable[[Member], bool] = lambda member: False
    fits: Callable[[dict[str, Any]], bool] = lambda record: False
    has_companions: bool = False  # With this, notes and documents beside its files belong to it, and are left out.
    omits: str = ""  # A sentence on what the reader never imports.


@dataclass(frozen=True)
class Bundle:
    """The contents of a folder or a zip."""

    members: list[Member]
    directories: list[str]  # Each path ends in a slash.
    hidden: list[str]  # The paths of the hidden files and folders, which are not among the others.
    comment: str = ""  # Only a zip has one.


def of_file(file: Path, name: str) -> Member:
    status = file.stat()
    return Member(name, status.st_size, status.st_mtime, lambda: file.open("rb"), on_disk=file)


def of_open_file(file: IO[bytes], name: str) -> Member:
    """Wrap a file that stays open. Each reading starts it over, so two must not take turns."""

    def rewound() -> AbstractContextManager[IO[bytes]]:
        file.seek(0)
        return nullcontext(file)

    return Member(name, file.seek(0, os.SEEK_END), None, rewound)


def of_folder(folder: Path) -> Bundle:
    found, todo = Bundle([], [], []), [folder]
    while todo:
        for entry in todo.pop().iterdir():
            path, mode = entry.relative_to(folder).as_posix(), entry.lstat().st_mode
            if _LITTER.search(path):
                continue
            if _hidden_part(path):
                found.hidden.append(path)
            elif stat.S_ISREG(mode):
                found.members.append(of_file(entry, path))
            elif not stat.S_ISDIR(mode):
                found.members.append(_refusing(path, "it is a link or a device, and is not followed"))
            elif os.access(entry, os.R_OK | os.X_OK):
                found.directories.append(f"{path}/")
                todo.append(entry)
            else:
                found.members.append(_refusing(path, "permission to open this folder is denied"))
        _check_count(len(found.members), folder.name)
    return _sorted(found)


def open_zip(file: IO[bytes], name: str, *, limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """Open a zip, or refuse it from its table of contents. zipfile never unpacks more than the size stated there."""
    try:
        # Info-ZIP and macOS write UTF-8 names without saying so.
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        # Windows uses the code page of its language, and the zip does not say which.
        raise Invalid(f"{name} has file names that are not UTF-8. Unzip it, and import the folder.") from None
    except (*_ZIP_DAMAGE, ValueError, OSError) as error:
        raise Damaged(name, "the zip is incomplete") from error
    _check_count(len(archive.infolist()), name)
    _check_unpacked(sum(info.file_size for info in archive.infolist()), name, limit)
    for info in archive.infolist():
        # Only for deflate does zipfile limit what one read unpacks.
        if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid(f"{name} has a password or an unusual compression. Unzip it, and import the folder.")
    return archive


def of_zip(archive: zipfile.ZipFile) -> Bundle:
    found = Bundle([], [], [], archive.comment.decode(errors="replace"))
    for info in archive.infolist():
        # Some Windows tools separate folders with backslashes.
        path = info.filename if "/" in info.filename else info.filename.replace("\\", "/")
        path = path.removeprefix("./")
        if not path.strip("/") or _LITTER.search(path):
            continue
        if leads_outside(path):
            found.members.append(_refusing(path, "its path leads outside the zip"))
        elif hidden := _hidden_part(path):
            found.hidden.append(hidden)
        elif path.endswith("/"):
            found.directories.append(path)
        elif stat.S_ISLNK(info.external_attr >> 16):
            found.members.append(_refusing(path, "it is a link, and is not followed"))
        else:
            modified = time.mktime((*info.date_time, 0, 0, -1))
            found.members.append(Member(path, info.file_size, modified, partial(archive.open, info)))
    return _sorted(found)


def with_zips_opened(members: Sequence[Member], name: str, stack: ExitStack, skipped: list[Skip]) -> list[Member]:
    """Replace each zip by its files, as an export may come in several. Zips inside those stay closed."""
    opened, unpacked = [], 0
    for member in members:
        if member.suffix != ".zip":
            opened.append(member)
            continue
        # A zip is read by seeking, which inside another zip would start from the beginning each time.
        check_free_space(Path(tempfile.gettempdir()), member.size)
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            with member.open() as file:
                shutil.copyfileobj(file, copy)
            inner = of_zip(open_zip(copy, member.path))
        except (Invalid, Unreadable) as error:
            skipped.append(Skip(member.path, str(error)))
            continue
        unpacked += sum(each.size for each in inner.members)
        _check_unpacked(unpacked, name)
        opened += [replace(each, path=f"{member.path}/{each.path}") for each in inner.members]
        skipped += passed_over(f"{member.path}/{path}" for path in inner.hidden)
    return opened


def unwrapped(members: Sequence[Member], zip_name: str) -> list[Member]:
    """Take off what zipping put around the files: a folder named like the zip, or the parts of a Notion export."""
    tops = {member.path.partition("/")[0] for member in members}
    top = tops.pop() if len(tops) == 1 else ""
    if kebab(top) and f"{kebab(zip_name)}-".startswith(f"{kebab(top)}-"):
        return [replace(member, path=member.path.removeprefix(f"{top}/")) for member in members]
    return [replace(member, path=_NOTION_PARTS.sub("", member.path)) for member in members]


def gunzipped(member: Member) -> Member:
    """Uncompress the lines of an OpenMemory backup. They are read whole, under that limit."""
    if not member.path.lower().endswith(".jsonl.gz"):
        return member
    return replace(member, path=member.path[:-3], opener=lambda: gzip.open(io.BytesIO(member.read())))  # type: ignore[return-value,arg-type]


def passed_over(hidden: Iterable[str]) -> list[Skip]:
    return [Skip(path, "Hidden files and folders are not imported.") for path in hidden]


def leads_outside(path: str) -> bool:
    return bool(_OUTSIDE.search(path))


def _check_unpacked(size: int, name: str, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise TooLarge(
            f"{name} unpacks to {size // 1024**2:,} MB, past the limit of {limit // 1024**2:,} MB. Take out what "
            "you need, and import that."
        )


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise TooLarge(f"{name} holds more than {MAX_FILES:,} files. Import a part of it at a time.")


def _hidden_part(path: str) -> str:
    """Return the path up to its first hidden part, or "" if it has none. A backup needs two hidden files of ours."""
    parts = path.split("/")
    for position, part in enumerate(parts):
        if part.startswith(".") and part not in (FOLDER_RULES, IGNORE_FILE):
            return "/".join(parts[: position + 1])
    return ""


def _sorted(found: Bundle) -> Bundle:
    members = sorted(found.members, key=lambda member: member.path)
    return Bundle(members, sorted(found.directories), sorted(set(found.hidden)), found.comment)


def _refusing(path: str, cause: str) -> Member:
    """Return a member that cannot be opened, so that whichever reader gets it reports the cause."""

    def refuse() -> IO[bytes]:
        raise OSError(0, cause)

    return Member(path, 0, None, refuse)
