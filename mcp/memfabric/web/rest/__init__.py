"""The REST API, for agents that do not speak MCP. Each route is a call to `Memory`."""

from memfabric.web.rest import connections, files, history, organizing
from memfabric.web.rest import searching as finding

CALLS = (*files.CALLS, *finding.CALLS, *history.CALLS, *organizing.CALLS, *connections.CALLS)
