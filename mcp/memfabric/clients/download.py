"""Downloading what a URL points to. Only the command does this: a server must never fetch for its callers."""

import mimetypes
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import httpx2

from memfabric.errors import Invalid, NotFound
from memfabric.network import open_client, request_errors
from memfabric.settings.files import check_free_space, check_upload_size

_TIMEOUT_SECONDS = 30


class Download(NamedTuple):
    name: str  # A file name for it.
    encoding: str | None  # The encoding that the server declared.
    address: str  # The URL without any password, by which a later import knows it.


def fetch(url: str, target: Path) -> Download:
    """Save the reply's body in `target`, byte for byte."""
    failures: tuple[type[Exception], ...] = (*request_errors(), httpx2.InvalidURL, ValueError)
    try:
        with (
            open_client(url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as client,
            client.stream("GET", url) as reply,
        ):
            if not reply.is_success:
                status = f"{reply.status_code} {reply.reason_phrase}"
                raise NotFound(
                    f"{reply.url.host} answered {status}. If the address needs a sign-in, download the file in your "
                    "browser and import that."
                )
            announced = int(reply.headers.get("content-length", 0))
            check_upload_size(announced)
            check_free_space(target.parent, announced)
            with target.open("wb") as file:
                for chunk in reply.iter_bytes():
                    check_upload_size(file.tell() + len(chunk))
                    file.write(chunk)
            address = httpx2.URL(url).copy_with(userinfo=b"", fragment=None)
            return Download(_name(reply), reply.charset_encoding, str(address))
    except failures as error:
        raise Invalid(f"The address could not be fetched: {str(error).rstrip('.')}. Check it.") from error


def _name(reply: httpx2.Response) -> str:
    """Return the address's last part, with the ending that the content's type calls for."""
    name = PurePosixPath(reply.url.path).name or reply.url.host
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    # Servers give these two types to anything.
    is_vague = kind in ("text/plain", "application/octet-stream")
    if mimetypes.guess_type(name)[0] == kind or (is_vague and PurePosixPath(reply.url.path).suffix):
        return name
    ending = {"text/markdown": ".md", "application/octet-stream": ""}.get(kind, mimetypes.guess_extension(kind))
    return name if not ending or name.lower().endswith(ending) else name + ending
