"""What the parts of `memfabric doctor` share: a check's result, and asking a server whether it is up."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from memfabric import network
from memfabric.errors import MemFabricError

_CHECK_LOG = "Look in the server's log for a refusal to start."


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


class Failure(Exception):
    """A step raises this to end its check as failed."""

    def __init__(self, detail: str, remedy: str = "") -> None:
        self.detail, self.remedy = detail, remedy


def check_health(server: str) -> None:
    """Raise `Failure` unless a MemFabric server answers at this address. A sleeping host is given time to wake."""
    try:
        with network.Connection(server) as connection:
            reply = connection.request("GET", "/health", timeout=10, limit=10 * 1024**2)
    except network.Unreachable as error:
        raise Failure(str(error), _CHECK_LOG) from None
    except MemFabricError as error:
        raise Failure(str(error), "Then run this again.") from None
    if reply.status != 200:
        raise Failure(f"{server}/health answered {reply.status}.", f"Check the address. {_CHECK_LOG}")
    with suppress(LookupError, TypeError, ValueError):  # Some sites answer 200 to anything.
        if json.loads(reply.body)["status"] == "ok":
            return
    raise not_memfabric(server)


def not_memfabric(url: str) -> Failure:
    return Failure(
        f"What answers at {url} is not a MemFabric server.",
        "Check the address, where its DNS record points, and where any proxy sends it.",
    )
