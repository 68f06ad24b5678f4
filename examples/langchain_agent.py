"""A LangChain agent that has your memory. Usage: python langchain_agent.py "What is my cat called?" """

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_openai import ChatOpenAI

INSTRUCTIONS = "Call list_memories before you answer. Save what is worth keeping with remember."


async def main(question: str) -> None:
    # The environment may name the memory's folder. In a git repository the server would show only that project.
    server = {"command": "memfabric", "args": ["stdio"], "env": dict(os.environ), "cwd": os.path.expanduser("~")}
    async with MCPAdapter({"mcpServers": {"memfabric": server}}) as memory:
        model = ChatOpenAI(model="gpt-5", use_responses_api=True)
        agent = create_agent(model, await memory.list_tools(), system_prompt=INSTRUCTIONS)
        result = await agent.ainvoke({"messages": [{"role": "user", "content": question}]})
    print(result["messages"][-1].text)


asyncio.run(main(sys.argv[1]))
