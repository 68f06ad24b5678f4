"""Stands in for Claude Code: it starts the server that it is given, and does what `AGENT_SCRIPT` says.

e2e/agents runs the real agents.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

META = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": {"name": "agent", "version": "1"}}


def main():
    (entry,) = json.loads(Path(sys.argv[sys.argv.index("--mcp-config") + 1]).read_text())["mcpServers"].values()
    with Path(os.environ["AGENT_LOG"]).open("a") as log:
        print(json.dumps({"pid": os.getpid(), "prompt": sys.stdin.read(), **entry["env"]}), file=log)
    script = json.loads(os.environ.get("AGENT_SCRIPT", "[]"))
    if "--fail" in script:
        sys.exit(script[-1])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([entry["command"], *entry["args"]], env=os.environ | entry["env"], **pipes) as server:
        batch = ""
        for step in script:
            if step == "--hang":
                time.sleep(600)
            tool, arguments = json.loads(json.dumps(step).replace("BATCH", batch))
            meta = {f"io.modelcontextprotocol/{key}": value for key, value in META.items()}
            params = {"name": tool, "arguments": arguments, "_meta": meta}
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            print(json.dumps(call), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())["result"]["content"][0]["text"]
            batch = "".join(re.findall(r'done="([^"]+)"', reply)[-1:]) or batch


if __name__ == "__main__":
    main()
