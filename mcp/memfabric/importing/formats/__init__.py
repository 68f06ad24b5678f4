"""Readers of other products' files. They yield the shapes in `importing/sources.py`, and know nothing of the memory.

To add a format, write a module in this folder that defines `FORMAT`, and add its name to `MODULES`. `mem0.py` is a
short example for JSON, and `agent_sessions.py` is one for any other kind of file.
"""

# A file is read by the first module that recognizes it. Markdown and documents that none does are notes and documents.
MODULES = (
    "claude_code",
    "agent_sessions",
    "gemini",
    "chatgpt_chats",
    "claude_chats",
    "claude_memory",
    "server_memory",
    "mem0",
    "openmemory",
    "chatgpt_memories",
)
