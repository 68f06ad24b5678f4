"""Who may use a memory over HTTP. Nothing here imports fastmcp, so commands can use it."""
