"""A developer's machine: a new home, a repository, and the vendors' clients, cut off from every network."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from e2e.installed import CACHE, installed
from memfabric.tools.calls import CALLS
from tests.serving import MEMFABRIC

EXAMPLES = Path(__file__).parents[2] / "examples"
PORT = 8123  # Each run has a network of its own.
MODEL = f"http://127.0.0.1:{PORT}"
OFFLINE = [
    "unshare",
    "--net",
    *(["--map-root-user"] if os.getuid() else []),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "-"),
]
SERVING = """
memfabric serve --port "$0" & server=$!
trap 'kill $server' EXIT
until : 2>/dev/null >"/dev/tcp/127.0.0.1/$0"; do kill -0 $server || exit; sleep 0.2; done
"$@"
"""
# Nothing here gives the clients MemFabric, or has them wait for it: that is left to `memfabric setup`.
COMMANDS = {
    "claude-code": [
        *("claude", "--allowedTools", "mcp__memfabric mcp__plugin_memfabric_memfabric Write"),
        "--print",
    ],
    "codex": [
        *("codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"),
        *("-c", "tools.update_plan.enabled=true", "-c", "model_provider=scripted"),
        *("-c", f'model_providers.scripted={{name="s",base_url="{MODEL}/v1",wire_api="responses",env_key="KEY"}}'),
    ],
    "gemini": ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt"],
    "opencode": ["opencode", "run", "--model", "scripted/scripted"],
    "openclaw": ["openclaw", "agent", "--local", "--agent", "main", "--message"],
    "openai_agents.py": [CACHE / "examples/bin/python", EXAMPLES / "openai_agents.py"],
    "langchain_agent.py": [CACHE / "examples/bin/python", EXAMPLES / "langchain_agent.py"],
}
VARIABLES = {
    "KEY": "dummy",
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_BASE_URL": MODEL,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    "GEMINI_API_KEY": "dummy",
    "GOOGLE_GEMINI_BASE_URL": MODEL,
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
}
LISTING = "This is MemFabric, the user's long-term memory"


def missing_tools(request):
    """Each client has a prefix of its own, and Codex declares the tools in TypeScript."""
    return [name for name in CALLS if not re.search(rf'memfabric_+{name}(?:"|\(args)', request)]


class Machine:
    def __init__(self, folder):
        self.home = folder / "Ada Lovelace"  # Every path that setup writes then has a space.
        self.repository = self.home / "code/shop"
        self.log = folder / "requests.jsonl"
        programs = [self.home / "bin", installed("node/bin"), installed("npm/node_modules/.bin")]
        self.env = VARIABLES | {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([*map(str, programs), "/usr/bin", "/bin", "/usr/sbin"]),
        }
        self.repository.mkdir(parents=True)
        (self.home / "bin").mkdir()
        (self.home / "bin/memfabric").symlink_to(MEMFABRIC)
        self.run("git", "init", "--quiet", "--initial-branch", "fix-rounding")
        self.write(".gemini/settings.json", json.dumps(GEMINI_SETTINGS))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.repository): "TRUST_FOLDER"}))
        self.write(
            ".codex/config.toml",
            f'[analytics]\nenabled = false\n\n[projects."{self.repository}"]\ntrust_level = "trusted"\n',
        )

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(text)

    def run(self, *command, check=True):
        done = subprocess.run(
            [*OFFLINE, *command],
            env=self.env,
            cwd=self.repository,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
        )
        print(done.stdout, done.stderr)
        assert done.returncode == 0 or not check
        return done.stdout + done.stderr

    def converse(self, client, prompt, *steps, options=(), port=None):
        """The requests that the model got, as text. After a last step that calls a tool, the client is killed.

        With a `port`, MemFabric serves HTTP there meanwhile.
        """
        command = *COMMANDS[client], prompt, *options
        return self.with_model(steps, *command, port=port, check="tool" not in steps[-1])[1]

    def with_model(self, steps, *command, port=None, check=True):
        """Run a command while the scripted model serves. Return its output, and the requests that the model got."""
        self.log.write_text("")
        model = [sys.executable, Path(__file__).with_name("model.py"), str(PORT), json.dumps(steps), self.log]
        server = ["bash", "-c", SERVING, str(port)] if port else []
        return self.run(*server, *model, *command, check=check), self.log.read_text().splitlines()
