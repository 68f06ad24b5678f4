"""A file, a folder or a zip, seen as a list of files. Nothing is ever unpacked under its own name."""

import gzip
import os
import re
import stat
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from memfabric.errors import Invalid, TooLarge, Unreadable
from memfabric.markdown.names import FOLDER_RULES

IGNORE_FILE = ".memfabricignore"
MAX_UNPACKED_BYTES = 4 * 1024**3
MAX_FILES = 200_000
MAX_WHOLE_FILE_BYTES = 100 * 1024**2  # For what cannot be read as a stream.

_OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(?:^|[/\\])\.\.(?:[/\\]|$)")
_ZIP_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


class Damaged(Invalid):
    """Unlike a file that is merely of no use, this stops the whole import."""

    def __init__(self, what: str, cause: str) -> None:
        super().__init__(f"{what} is damaged: {cause}. Download or copy it again.")


@dataclass(frozen=True)
class Member:
    path: str  # With forward slashes.
    size: int
    modified: float | None
    opener: Callable[[], AbstractContextManager[IO[bytes]]]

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

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def read(self) -> bytes:
        with self.open() as file:
            data = file.read(MAX_WHOLE_FILE_BYTES + 1) if self.size <= MAX_WHOLE_FILE_BYTES else None
        if data is None or len(data) > MAX_WHOLE_FILE_BYTES:
            raise TooLarge(f"{self.path} is past the limit of 100 MB for a file of its kind. Split it.")
        return data

    def text(self) -> str:
        try:
            if b"\0" not in (data := self.read()):
                return data.decode("utf-8-sig")
        except UnicodeDecodeError:
            pass
        raise Unreadable(f"{self.path} is not UTF-8 text. Save it as UTF-8, and import again.")


def of_file(file: Path, name: str) -> Member:
    status = file.stat()
    return Member(name, status.st_size, status.st_mtime, lambda: file.open("rb"))


def of_open_file(file: IO[bytes], name: str) -> Member:
    """The file stays open. Each reading starts it over, so two must not take turns."""

    def rewound() -> AbstractContextManager[IO[bytes]]:
        file.seek(0)
        return nullcontext(file)

    return Member(name, file.seek(0, os.SEEK_END), None, rewound)


def of_folder(folder: Path) -> list[Member]:
    members: list[Member] = []
    todo = [folder]
    while todo:
        for entry in todo.pop().iterdir():
            path = entry.relative_to(folder).as_posix()
            if _is_hidden(path):
                continue
            mode = entry.lstat().st_mode
            if stat.S_ISREG(mode):
                members.append(of_file(entry, path))
            elif not stat.S_ISDIR(mode):
                members.append(_refusing(path, "it is a link or a device, and is not followed"))
            elif os.access(entry, os.R_OK | os.X_OK):
                todo.append(entry)
            else:
                members.append(_refusing(path, "permission to open this folder is denied"))
        _check_count(len(members), folder.name)
    return sorted(members, key=lambda member: member.path)


def open_zip(file: IO[bytes], name: str, *, limit: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    """Refuse from its table of contents alone. zipfile never unpacks more than the size stated there."""
    try:
        # Info-ZIP and macOS write UTF-8 names without saying so.
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        # Windows uses the code page of its language, and the zip does not say which.
        raise Invalid(f"{name} has file names that are not UTF-8. Unzip it, and import the folder.") from None
    except (*_ZIP_DAMAGE, ValueError, OSError) as error:
        raise Damaged(name, "the zip is incomplete") from error
    _check_count(len(archive.infolist()), name)
    check_unpacked(sum(info.file_size for info in archive.infolist()), name, limit)
    for info in archive.infolist():
        if leads_outside(info.filename):
            raise Invalid(f"{name} holds the path {info.filename[:200]!r}, which leads outside it. It is refused.")
        # Only for deflate does zipfile limit what one read unpacks.
        if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid(f"{name} has a password or an unusual compression. Unzip it, and import the folder.")
    return archive


def of_zip(archive: zipfile.ZipFile) -> list[Member]:
    members = []
    for info in archive.infolist():
        # Some Windows tools separate folders with backslashes.
        path = info.filename if "/" in info.filename else info.filename.replace("\\", "/")
        path = path.removeprefix("./")
        if not path or path.endswith("/") or _is_hidden(path):
            continue
        if stat.S_ISLNK(info.external_attr >> 16):
            members.append(_refusing(path, "it is a link, and is not followed"))
        else:
            modified = time.mktime((*info.date_time, 0, 0, -1))
            members.append(Member(path, info.file_size, modified, partial(archive.open, info)))
    return sorted(members, key=lambda member: member.path)


def leads_outside(path: str) -> bool:
    return bool(_OUTSIDE.search(path))


def check_unpacked(size: int, name: str, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise TooLarge(
            f"{name} unpacks to {size // 1024**2:,} MB, past the limit of {limit // 1024**2:,} MB. Take out what "
            "you need, and import that."
        )


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise TooLarge(f"{name} holds more than {MAX_FILES:,} files. Import a part of it at a time.")


def _is_hidden(path: str) -> bool:
    """A backup needs two hidden files of ours."""
    parts = (part for part in path.split("/") if part not in (FOLDER_RULES, IGNORE_FILE))
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)


def _refusing(path: str, cause: str) -> Member:
    def refuse() -> IO[bytes]:
        raise OSError(0, cause)

    return Member(path, 0, None, refuse)
