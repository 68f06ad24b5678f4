"""Putting a hook's call to a hosted memory."""

import dataclasses
import json
import urllib.request
from http.client import HTTPException

from memfabric.clients.hooks.calls import ROUTE, Call, for_sending
from memfabric.clients.places import Hosted
from memfabric.errors import Invalid, MemFabricError, Message
from memfabric.settings import addresses

_PATIENCE_SECONDS = 2
_LONGEST_REPLY = 100_000


class NoAnswer(MemFabricError):
    code = "no_answer"


def ask(hosted: Hosted, call: Call) -> str:
    if not addresses.is_secure(hosted.url):
        raise Invalid(Message("hooks.not_https"))
    headers = {"Content-Type": "application/json", "User-Agent": "memfabric-hook"}
    if hosted.token:
        headers["Authorization"] = f"Bearer {hosted.token}"
    body = json.dumps(dataclasses.asdict(for_sending(call)), ensure_ascii=False).encode(errors="replace")
    request = urllib.request.Request(hosted.url + ROUTE, body, headers)
    try:
        with _opener(hosted).open(request, timeout=_PATIENCE_SECONDS) as response:
            if response.status != 200:
                raise NoAnswer(_refusal(hosted, response.status))
            context = json.loads(response.read(_LONGEST_REPLY))["context"]
    except OSError as error:
        raise NoAnswer(Message("hooks.no_answer", url=hosted.url, error=error)) from error
    except (HTTPException, LookupError, TypeError, ValueError):
        context = None
    if not isinstance(context, str):
        raise NoAnswer(Message("hooks.not_memfabric", url=hosted.url))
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
            return Message("hooks.call_refused", url=hosted.url)
        case 401:
            return Message("hooks.token_refused", url=hosted.url)
        case 403:
            return Message("hooks.forbidden", url=hosted.url)
    return Message("hooks.bad_status", url=hosted.url, status=status)
