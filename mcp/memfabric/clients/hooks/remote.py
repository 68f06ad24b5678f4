"""Putting a hook's call to a hosted memory."""

import dataclasses
import json
import urllib.request
from http.client import HTTPException

from memfabric.clients.hooks.calls import ROUTE, Call, for_sending
from memfabric.clients.places import Hosted
from memfabric.errors import Invalid, MemFabricError
from memfabric.settings import addresses

_TIMEOUT_SECONDS = 2
_LONGEST_REPLY = 100_000


class NoAnswer(MemFabricError):
    code = "no_answer"


def ask(hosted: Hosted, call: Call) -> str:
    if not addresses.is_secure(hosted.url):
        raise Invalid("The saved address is not https. Run `memfabric setup CLIENT` again, with --url.")
    headers = {"Content-Type": "application/json", "User-Agent": "memfabric-hook"}
    if hosted.token:
        headers["Authorization"] = f"Bearer {hosted.token}"
    body = json.dumps(dataclasses.asdict(for_sending(call)), ensure_ascii=False).encode(errors="replace")
    request = urllib.request.Request(hosted.url + ROUTE, body, headers)
    try:
        with _opener(hosted).open(request, timeout=_TIMEOUT_SECONDS) as response:
            if response.status != 200:
                raise NoAnswer(_refusal(hosted, response.status))
            context = json.loads(response.read(_LONGEST_REPLY))["context"]
    except OSError as error:
        raise NoAnswer(
            f"No answer from {hosted.url} ({error}). Check it with: memfabric doctor {hosted.url}"
        ) from error
    except (HTTPException, LookupError, TypeError, ValueError):
        context = None
    if not isinstance(context, str):
        raise NoAnswer(f"{hosted.url} did not answer as MemFabric does. Check it with: memfabric doctor {hosted.url}")
    return context


def _opener(hosted: Hosted) -> urllib.request.OpenerDirector:
    """Unlike the usual one, it has no handler for redirects, which could carry the token elsewhere."""
    opener = urllib.request.OpenerDirector()
    is_https = hosted.url.startswith("https:")
    opener.add_handler(urllib.request.HTTPSHandler() if is_https else urllib.request.HTTPHandler())
    if not addresses.is_local(hosted.url):
        opener.add_handler(urllib.request.ProxyHandler())
    return opener


def _refusal(hosted: Hosted, status: int) -> str:
    match status:
        case 400:
            return (
                f"{hosted.url} answered 400. It may be too old for spaces and for this client's conversations, or not "
                "have a folder that was named."
            )
        case 401:
            return (
                f"{hosted.url} answered 401. Set MEMFABRIC_TOKEN to a token that it accepts, and run setup again with "
                "--url."
            )
        case 403:
            return (
                f"{hosted.url} answered 403. Check that the token is not read-only, as archiving conversations writes."
            )
    return f"{hosted.url} answered {status}. Check it with: memfabric doctor {hosted.url}"
