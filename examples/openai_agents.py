"""An agent of the OpenAI Agents SDK that has your memory. Usage: python openai_agents.py "What is my cat called?" """

import asyncio
import os
import sys

from agents import Agent, Runner
from agents.mcp import MCPServerStdio

INSTRUCTIONS = "Call list_memories before you answer. Save what is worth keeping with remember."


async def main(question: str) -> None:
    # The environment may name the memory's folder. In a git repository the server would show only that project.
    server = {"command": "memfabric", "args": ["stdio"], "env": dict(os.environ), "cwd": os.path.expanduser("~")}
    async with MCPServerStdio(server, client_session_timeout_seconds=60) as memory:
        agent = Agent(name="Assistant", instructions=INSTRUCTIONS, mcp_servers=[memory])
        result = await Runner.run(agent, question)
    print(result.final_output)


asyncio.run(main(sys.argv[1]))
