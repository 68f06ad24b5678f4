"""The MCP server: the tools and prompts, put on fastmcp."""

import logging
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from anyio import to_thread
from fastmcp import FastMCP
from fastmcp.server.dependencies import get_context, get_http_headers
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import Tool, ToolResult
from mcp import MCPError
from mcp.types import (
    INVALID_PARAMS,
    CallToolRequestParams,
    InitializeRequest,
    InitializeRequestParams,
    InitializeResult,
    ListToolsRequest,
    ToolAnnotations,
)
from pydantic import PrivateAttr

from memfabric.errors import MemFabricError, Unfinished
from memfabric.memory import Memory
from memfabric.tools import definitions
from memfabric.tools.calls import CALLS
from memfabric.topics import projects
from memfabric.topics.opening.lines import BYTES_A_CHARACTER
from memfabric.topics.phrasing import MAX_REPLY_BYTES, capped, prompt
from memfabric.view.project import CODING_AGENT_HEADER, Project

log = logging.getLogger(__name__)


def build_server(memory: Memory, signed_in: Callable[[], Memory | None] = lambda: None) -> FastMCP:
    """Make the server. During a call, `signed_in` returns the memory as the caller's token has it, if there is one."""
    for_caller = partial(_for_caller, memory, signed_in)
    info = definitions.server_info()
    server = FastMCP(
        info["name"],
        prompt("instructions.md"),
        version=info["version"],
        tools=[_tool(each, for_caller) for each in definitions.tools()],
        middleware=[_Requests(for_caller)],
        mask_error_details=True,
        dereference_schemas=False,
    )
    for name, description in definitions.prompts().items():
        server.prompt(_text_of(name), name=name, description=description)
    return server


class _MemoryTool(Tool):
    _for_caller: Callable[[], Memory] = PrivateAttr()

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        # Failures are returned, not raised: fastmcp would log their text, which can quote a memory.
        try:
            return ToolResult(await to_thread.run_sync(partial(self._reply, self._for_caller(), arguments)))
        except Unfinished as error:
            message = str(error)
        except MemFabricError as error:
            only_reads = self.annotations and self.annotations.read_only_hint
            message = str(error) if only_reads else f"Nothing changed. {error}"
        except Exception as error:
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s failed with %s\n%s", self.name, type(error).__name__, place)
            message = "The server failed unexpectedly. get_status shows whether a change was made. Tell the user."
        return ToolResult(capped(message), is_error=True)

    def _reply(self, memory: Memory, arguments: dict[str, Any]) -> str:
        limit = max(MAX_REPLY_BYTES, int(memory.view.opening_characters * BYTES_A_CHARACTER))
        return capped(CALLS[self.name].parse(arguments).run(memory), limit)


def _for_caller(
    memory: Memory, signed_in: Callable[[], Memory | None], introduction: InitializeRequestParams | None = None
) -> Memory:
    """Return the memory as the caller may use it. A caller with no token is noted, as others are listed by theirs."""
    if not (caller := signed_in()):
        introduction = introduction or get_context().session.client_params
        name = introduction.client_info.name if introduction else "local client"
        caller = memory.as_client(name)
        if introduction and name != "doctor":
            caller.view.note_seen("stdio" if get_context().transport == "stdio" else "http")
    if CODING_AGENT_HEADER.lower() in get_http_headers():  # No topic is known to be its own; its hooks give those.
        caller.view = replace(caller.view, project=Project())
    elif caller.view.project:
        caller.view = replace(caller.view, project=projects.current(caller.view))
    return caller


def _text_of(name: str) -> Callable[[], str]:
    return lambda: prompt(f"{name}.md")


def _tool(definition: dict[str, Any], for_caller: Callable[[], Memory]) -> Tool:
    tool = _MemoryTool(
        name=definition["name"],
        title=definition["title"],
        description=definition["description"],
        parameters=definition["inputSchema"],
        annotations=ToolAnnotations.model_validate(definition["annotations"]),
        meta=definition.get("_meta"),
    )
    tool._for_caller = for_caller
    return tool


class _Requests(Middleware):
    """Refuses unknown tools, and notes each client that introduces itself or asks for the tools as connected."""

    def __init__(self, for_caller: Callable[..., Memory]) -> None:
        self._for_caller = for_caller

    async def on_call_tool(
        self,
        context: MiddlewareContext[CallToolRequestParams],
        call_next: CallNext[CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        if context.message.name not in CALLS:  # The specification wants a protocol error, where fastmcp gives a result.
            raise MCPError(INVALID_PARAMS, f"Unknown tool. The tools are {', '.join(CALLS)}.")
        return await call_next(context)

    async def on_initialize(
        self,
        context: MiddlewareContext[InitializeRequest],
        call_next: CallNext[InitializeRequest, InitializeResult | None],
    ) -> InitializeResult | None:
        result = await call_next(context)  # First, as this refuses a request that introduces nobody.
        self._for_caller(context.message.params)  # Over HTTP, its later requests do not say who it is.
        return result

    async def on_list_tools(
        self, context: MiddlewareContext[ListToolsRequest], call_next: CallNext[ListToolsRequest, Sequence[Tool]]
    ) -> Sequence[Tool]:
        self._for_caller()
        return await call_next(context)
