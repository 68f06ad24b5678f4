"""Whatever a user can name is in the manual.

tests/released/test_surface.py sees to it that the commands, flags and routes of earlier releases still exist.
"""

import re

import pytest

from memfabric.cli.app import build_app
from tests.docs.pages import MANUAL, ROOT
from tests.released.surface import surface

# Earlier releases document these, though other programs than MemFabric read most of them.
RELEASED_VARIABLES = """
    CLAUDE_CONFIG_DIR CODEX_HOME FORWARDED_ALLOW_IPS GEMINI_CLI_HOME MEMFABRIC_DATA_DIR MEMFABRIC_MEMORY_DIR
    MEMFABRIC_RATE_LIMIT MEMFABRIC_SERVER_URL MEMFABRIC_SPACES MEMFABRIC_TIMEZONE MEMFABRIC_TOKEN OPENAI_API_KEY PORT
    RAILWAY_DEPLOYMENT_DRAINING_SECONDS RAILWAY_PUBLIC_DOMAIN SYNC_SEEDS WATCHFILES_FORCE_POLLING XDG_CONFIG_HOME
"""


def read(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def facts():
    return surface([name for name in build_app() if not name.startswith("-")])


def test_the_table_of_commands_has_exactly_the_commands_and_flags_that_exist(facts):
    documented = set()
    for command, options in re.findall(r"^\| `([a-z]+(?: [a-z]+)?).*\|(.*)\|$", read("commands.md"), re.MULTILINE):
        documented |= {command.split()[0], command, *(f"{command} {flag}" for flag in re.findall("`(.+?)`", options))}
    commands = {fact.removeprefix("command ") for fact in facts if fact.startswith("command ")}

    # Positional arguments are in capitals.
    assert documented == {command for command in commands if command.islower()}


def test_every_tool_and_argument_is_documented(facts):
    names = {name for fact in facts if fact.startswith("tool ") for name in fact.split()[1].split(".")}
    assert names - set(re.findall(r"`(\w+)`", read("tools.md"))) == set()


def test_every_rest_route_is_documented(facts):
    routes = [fact.split()[1:3] for fact in facts if fact.startswith("rest ")]
    existing = {f"{method.upper()} {path.removeprefix('/api/v1/')}" for method, path in routes}
    assert set(re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) \S+)`", read("rest.md"))) == {*existing, "GET openapi.json"}


def test_every_variable_is_documented():
    source = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "mcp").rglob("*.py"))
    manual = "".join(page.read_text(encoding="utf-8") for page in MANUAL)
    variables = {*re.findall(r"\bMEMFABRIC_[A-Z_]+", source), *RELEASED_VARIABLES.split()}
    assert variables - set(re.findall(r"\w+", manual)) == set()
