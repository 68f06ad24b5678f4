"""The sources that commit 7436492 imported to write `tests/released/data-7436492-imports`."""

from tests.importing.samples import chatgpt_chat, claude_chat

NOTION_ID = "1a2b" * 8
VAULT = {
    "Overview.md": "# Overview\n\nRate: 100\n\nSee [[Todo]] and [Oakline](Clients/Oakline/notes.md).\n",
    "Todo.md": "- [ ] Send the invoice\n",
    "Garden.md": "Plant figs.\n",
    "Clients/Birchworks/notes.md": "Pays late.\n",
    "Clients/Oakline/notes.md": "Pays early.\n",
    f"Home {NOTION_ID}.md": "Welcome home.\n",
    "Plan.md": "Open in May.\n",
}
GROWN = VAULT | {"Garden.md": "Plant figs.\n\nDig a pond.\n"}
FILES = {
    "chatgpt.json": [chatgpt_chat("a", "Lisbon", "My key is zanzibar", "Noted. \ue200cite\ue202turn0\ue201")],
    "claude.json": [claude_chat("b", "Porto", "Hi", "<antThinking>Hmm.</antThinking>Hello.")],
    "mem0.json": [{"id": "1", "memory": "Likes tea", "userId": "ines", "createdAt": "2026-01-05T10:00:00Z"}],
    "memories.txt": "Has a cat.\nLives in Faro.",
    "lease.txt": "The deposit is 900, and it is due before the keys are handed over. " * 4,
}
