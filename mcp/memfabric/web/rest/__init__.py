"""The REST API, for agents that do not speak MCP. Each route is a call to `Memory`."""

from memfabric.web.rest import connections, files, finding, history, organizing

CALLS = (*files.CALLS, *finding.CALLS, *history.CALLS, *organizing.CALLS, *connections.CALLS)
