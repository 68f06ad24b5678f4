"""Downloading what a URL points to. Only the command does this: a server must never fetch for its callers."""

import codecs
import mimetypes
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import httpx2

from memfabric.errors import Invalid, NotFound
from memfabric.settings.files import check_free_space, check_upload_size

_TIMEOUT_SECONDS = 30


def fetch(url: str, target: Path) -> str:
    """Save the reply's body in `target`, and return a file name for it."""
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as reply:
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
                for chunk in _body(reply):
                    check_upload_size(file.tell() + len(chunk))
                    file.write(chunk)
            return _name(reply)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise Invalid(f"The address could not be fetched: {str(error).rstrip('.')}. Check it.") from error


def _body(reply: httpx2.Response) -> Iterator[bytes]:
    """A file has no header to name its encoding, so text is saved as UTF-8, and marked as such."""
    # Some servers name an encoding for everything, PDFs and zips too.
    is_text = _kind(reply).startswith("text/") or _kind(reply).endswith(("json", "/xml", "+xml"))
    if not is_text or (reply.charset_encoding or "utf-8").lower() == "utf-8":
        return reply.iter_bytes()
    return codecs.iterencode(reply.iter_text(), "utf-8-sig")


def _kind(reply: httpx2.Response) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()


def _name(reply: httpx2.Response) -> str:
    """The address's last part, with the ending that the content's type calls for."""
    name = PurePosixPath(reply.url.path).name or reply.url.host
    kind = _kind(reply)
    # Servers give these two types to anything.
    is_vague = kind in ("text/plain", "application/octet-stream")
    if mimetypes.guess_type(name)[0] == kind or (is_vague and PurePosixPath(reply.url.path).suffix):
        return name
    ending = {"text/markdown": ".md", "application/octet-stream": ""}.get(kind, mimetypes.guess_extension(kind))
    return name if not ending or name.lower().endswith(ending) else name + ending
