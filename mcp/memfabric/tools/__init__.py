"""The ten tools: their descriptions, their arguments, and the MCP server that offers them."""
