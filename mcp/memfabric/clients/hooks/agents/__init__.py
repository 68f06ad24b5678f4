"""One adapter for each coding agent: its events, the shape of its output, and its transcript."""

from memfabric.clients.hooks.agents.agent import Agent
from memfabric.clients.hooks.agents.claude_code import ClaudeCode
from memfabric.clients.hooks.agents.codex import Codex
from memfabric.clients.hooks.agents.cursor import Cursor
from memfabric.clients.hooks.agents.gemini import Gemini

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (ClaudeCode(), Codex(), Gemini(), Cursor())}
