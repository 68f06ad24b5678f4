"""One request from the owner's browser, the ways to answer it, and the paging of long lists."""

import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError
from memfabric.importing.undo import has_anything_to_undo
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.markdown.shown_ids import without_ids
from memfabric.memory import Memory
from memfabric.store.changes import Event
from memfabric.topics import history, phrasing
from memfabric.topics.files import File
from memfabric.topics.history import state_of
from memfabric.web import places, responses
from memfabric.web.authentication import Authenticator
from memfabric.web.console.rendering import markdown, wording
from memfabric.web.places import entry_url, event_url, file_url, folder_url, url
from memfabric.web.responses import headers_of, status_of

_OWN_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]*")  # Browsers read a backslash as a slash, and skip tabs.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
T = TypeVar("T")


@dataclass(frozen=True)
class PageRequest:
    http: Request
    authenticator: Authenticator
    memory: Memory
    form_token: str
    form: Mapping[str, str] = field(default_factory=dict)

    def text(self, name: str) -> str:
        """Return a value from the path, the form or the query."""
        given = {**self.http.query_params, **self.form, **self.http.path_params}
        return str(given.get(name, ""))

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        if text and not re.fullmatch(r"[0-9]{1,15}", text):
            raise Invalid(f"In this address, {name} must be a whole number. Check it.")
        return int(text) if text else default

    def texts(self, name: str) -> list[str]:
        """Return the values of the ticked boxes that share a name."""
        return self.form[name].splitlines() if name in self.form else self.http.query_params.getlist(name)

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(self.text(name).strip()) if self.text(name).strip() else None
        except ValueError:
            raise Invalid(f"{self.text(name)[:40]} is not a date. Write it as 2027-03-31.") from None

    def file(self, *, links: bool = False) -> File:
        """Read the file that the address names or, if it was renamed or merged since, the one that it became."""
        name = self.text("name")
        return self.memory.read(history.successor(self.memory.view, name) or name, links=links, exact=True)

    def folders(self) -> list[str]:
        return [each.name for each in places.tree(self.memory.view.folders.all())]

    def can_undo(self, event: Event) -> bool:
        """Tell whether an undo would have anything left to take back."""
        if event.kind == "import" and event.latest.batch:
            return has_anything_to_undo(self.memory.view, event.latest.batch)
        return event.state != "undone"

    def back(self, otherwise: str, *, field: str = "back") -> str:
        """Return where the request asks to go next, if that is on this server."""
        return self.text(field) if _OWN_ADDRESS.fullmatch(self.text(field)) else otherwise

    def address_without(self, *names: str) -> str:
        query = [pair for pair in self.http.query_params.multi_items() if pair[0] not in names]
        return quote(self.http.scope["path"]) + (f"?{urlencode(query)}" if query else "")

    def show(self, template: str, *, refusal: MemFabricError | None = None, **values: Any) -> Response:
        headers = {"Content-Security-Policy": _POLICY, **(headers_of(refusal) if refusal else {})}
        page = self.fill(template, refusal=refusal, **values)
        return HTMLResponse(page, status_of(refusal) if refusal else 200, headers)

    def fill(self, template: str, **values: Any) -> str:
        page = responses.fill(
            f"console/{template}.html",
            request=self,
            form_id=secrets.token_urlsafe(9),
            now=self.memory.view.now(),
            url=url,
            file_url=file_url,
            entry_url=entry_url,
            version_of=entry_version,
            folder_url=folder_url,
            event_url=event_url,
            names=names,
            places=places,
            counted=phrasing.counted,
            size=phrasing.size,
            say=wording,
            without_ids=without_ids,
            **values,
        )
        return markdown.reveal(page)


def entry_version(entry: Entry) -> str:
    """Return what a form sends to show that it was filled in for the entry as it still is."""
    return digest(repr(state_of(entry)))[:16]


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def done(address: str, change: int | str | None, **query: object) -> Response:
    """Lead to a page that confirms a change, or says that nothing had to change."""
    path, mark, fragment = address.partition("#")
    added = url("", done=change or "nothing", **query)
    return redirect(path + (f"&{added[1:]}" if "?" in path else added) + mark + fragment)


@dataclass(frozen=True)
class Pager:
    number: int
    count: int
    link: Callable[[int], str]

    @classmethod
    def at(cls, number: int, count: int, link: Callable[[int], str]) -> "Pager":
        """Go to the nearest page that exists, as a list may have shrunk since its link was made."""
        return cls(max(1, min(number, count)), max(1, count), link)


def into_pages(items: Iterable[T], length: Callable[[T], int], *, most: int) -> list[list[T]]:
    """Split items into pages of up to `most` items, ended early where their text would be slow to show."""
    pages: list[list[T]] = [[]]
    characters = 0
    for item in items:
        if len(pages[-1]) == most or characters > 100_000:
            pages.append([])
            characters = 0
        pages[-1].append(item)
        characters += length(item)
    return pages
