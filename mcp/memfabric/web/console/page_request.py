"""One request from the owner's browser, the ways to answer it, and the paging of long lists."""

import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from memfabric.auth import sessions
from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError
from memfabric.importing.undo import has_anything_to_undo
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.markdown.shown_ids import without_ids
from memfabric.memory import Memory
from memfabric.store.changes import Change, Event
from memfabric.topics import history, phrasing
from memfabric.topics.files import File
from memfabric.web import places, responses
from memfabric.web.authentication import Authenticator, Cookie
from memfabric.web.console.rendering import diffs, markdown, wording

T = TypeVar("T")

SESSION_COOKIE = "memfabric-console"

_OWN_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]*")  # Browsers read a backslash as a slash, and skip tabs.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_NOTICES = ("done", "merged", "still_in", "gone")  # These parameters tell a page what the last form did.
_CHARACTERS_A_PAGE = 100_000


@dataclass(frozen=True)
class PageRequest:
    """What a page's function is given. Templates have it too, as `request`."""

    http: Request
    authenticator: Authenticator
    memory: Memory
    cookie: str  # A random value for each browser. Signing in replaces it with a session.
    form: Mapping[str, str] = field(default_factory=dict)

    @property
    def form_token(self) -> str:
        """Return the CSRF token that this browser's forms carry."""
        return digest(f"form:{self.cookie}")

    def text(self, name: str) -> str:
        """Return a value from the path, the form or the query."""
        given = {**self.http.query_params, **self.form, **self.http.path_params}
        return str(given.get(name, ""))

    def number(self, name: str) -> int:
        text = self.text(name) or "0"
        if not re.fullmatch(r"[0-9]{1,15}", text):
            raise Invalid(f"In this address, {name} must be a whole number. Check it.")
        return int(text)

    def texts(self, name: str) -> list[str]:
        """Return the values of the ticked boxes that share a name."""
        return self.form[name].splitlines() if name in self.form else self.http.query_params.getlist(name)

    def day(self, name: str) -> date | None:
        text = self.text(name).strip()
        try:
            return date.fromisoformat(text) if text else None
        except ValueError:
            raise Invalid(f"{text[:40]} is not a date. Write it as 2027-03-31.") from None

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

    def just_done(self) -> tuple[Change, str] | None:
        """Return the change that the last form made, and the words that confirm it."""
        with suppress(MemFabricError):
            if number := self.number("done"):
                change = self.memory.view.history.change(number)
                return change, wording.done(self.memory.view, change)
        return None

    def back(self, otherwise: str, *, field: str = "back") -> str:
        """Return where the request asks to go next, if that is on this server."""
        return self.text(field) if _OWN_ADDRESS.fullmatch(self.text(field)) else otherwise

    def address(self, **changes: object) -> str:
        """Return this page's address without its notices. A change sets a parameter or, with None, removes it."""
        query = [pair for pair in self.http.query_params.multi_items() if pair[0] not in (*_NOTICES, *changes)]
        query += [(name, str(value)) for name, value in changes.items() if value is not None]
        return quote(self.http.scope["path"]) + (f"?{urlencode(query)}" if query else "")

    def show(self, template: str, *, refusal: MemFabricError | None = None, **values: Any) -> Response:
        response = responses.page(self.fill(template, refusal=refusal, **values), refusal)
        response.headers["Content-Security-Policy"] = _POLICY
        cookie = Cookie(SESSION_COOKIE, self.authenticator.settings)
        if not cookie.get(self.http):
            cookie.set(response, self.cookie, max_age=sessions.LIFETIME)
        return response

    def fill(self, template: str, **values: Any) -> str:
        own = {"request": self, "form_id": secrets.token_urlsafe(9), "now": self.memory.view.now()}
        return markdown.reveal(responses.fill(f"console/{template}.html", **_HELPERS, **own, **values))


def entry_version(entry: Entry) -> str:
    """Return what a form sends to show that it was filled in for the entry as it still is."""
    return digest(repr(history.state_of(entry)))[:16]


_HELPERS = {
    "url": places.url,
    "file_url": places.file_url,
    "entry_url": places.entry_url,
    "folder_url": places.folder_url,
    "event_url": places.event_url,
    "way_to": places.way_to,
    "version_of": entry_version,
    "names": names,
    "counted": phrasing.counted,
    "size": phrasing.size,
    "say": wording,
    "diffs": diffs,
    "without_ids": without_ids,
}


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def done(address: str, change: int | str | None, **query: object) -> Response:
    """Lead to a page that confirms a change, or says that nothing had to change."""
    path, mark, fragment = address.partition("#")
    return redirect(places.url(path, done=change or "nothing", **query) + mark + fragment)


@dataclass(frozen=True)
class Pager:
    number: int
    count: int

    @classmethod
    def at(cls, number: int, count: int) -> "Pager":
        """Go to the nearest page that exists, as a list may have shrunk since its link was made."""
        return cls(max(1, min(number, count)), max(1, count))


def page_of(
    items: Iterable[T],
    number: int,
    *,
    most: int,
    length: Callable[[T], int] = lambda item: 0,
    is_reached: Callable[[T], bool] = lambda item: False,
) -> tuple[list[T], Pager]:
    """Return one page of up to `most` items. A page ends early where their `length` would make it slow to show.

    Without a `number`, it is the last page whose first item `is_reached`.
    """
    pages: list[list[T]] = [[]]
    characters = 0
    for item in items:
        if len(pages[-1]) == most or characters > _CHARACTERS_A_PAGE:
            pages.append([])
            characters = 0
        pages[-1].append(item)
        characters += length(item)
    pager = Pager.at(number or sum(is_reached(page[0]) for page in pages if page), len(pages))
    return pages[pager.number - 1], pager
