"""Telling a MemFabric server's replies from those of a site that answers 200 to anything."""

import json
from contextlib import suppress

_OTHER_SHAPE = (LookupError, TypeError, ValueError)


def is_health(body: bytes) -> bool:
    with suppress(*_OTHER_SHAPE):
        return bool(json.loads(body)["status"] == "ok")
    return False


def is_tool_list(body: bytes) -> bool:
    with suppress(*_OTHER_SHAPE):
        return any(tool["name"] == "remember" for tool in json.loads(body)["result"]["tools"])
    return False
