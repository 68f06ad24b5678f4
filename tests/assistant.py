"""A real MCP client, called without `await`: `ai.remember(filename=..., content=...)` gives the reply's text."""

import re
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal


class Refused(Exception):
    """The tool's result had `isError` set."""


class Assistant:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    @classmethod
    @contextmanager
    def connected_to(cls, target, **options):
        """`target` is a `Memory`, a URL or a fastmcp transport."""
        from fastmcp import Client

        from memfabric import Memory
        from memfabric.tools.server import build_server

        client = Client(build_server(target) if isinstance(target, Memory) else target, **options)
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
            yield cls(portal, client)

    def tools(self):
        return self.portal.call(self.client.list_tools)

    def call(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool_mcp, tool, arguments)
        (content,) = result.content
        assert result.structured_content is None
        assert len(content.text.encode()) <= 32_000
        if result.is_error:
            raise Refused(content.text)
        return content.text

    def refusal(self, tool, /, **arguments):
        with pytest.raises(Refused) as refused:
            self.call(tool, **arguments)
        assert ("Nothing changed" in str(refused.value)) != tool.startswith(("list_", "read_", "get_"))
        return str(refused.value)

    def __getattr__(self, tool):
        return partial(self.call, tool)


def change_in(reply):
    return int(re.search(r"change (\d+)", reply)[1])


def version_in(reply):
    return re.search(r"version ([a-f][0-9a-f]{7})\b", reply)[1]
