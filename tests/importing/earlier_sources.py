"""The sources that releases imported to write `tests/released/data-COMMIT-imports`: 7436492, and second aa301ea."""

from tests.importing.samples import JANUARY_5, chatgpt_chat, claude_chat, zipped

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


def mem0(city):
    facts = {"a": f"Lives in {city}", "b": "Keeps bees"}
    return [{"id": id, "memory": fact, "created_at": "2026-01-05T10:00:00Z"} for id, fact in facts.items()]


SECOND_VAULT = {
    "Overview.md": "# Overview\n\nRate: 100\n\nContact: Ana\n\nSee [[Todo]].\n",
    "Todo.md": "- [ ] Invoice\n- [ ] Call\n",
    "Door.md": "The code is quokka77.\n\nIt sticks.\n",
    "People/Wombat.md": "A friend.\n",
}
SECOND_FILES = {
    "vault.zip": zipped(SECOND_VAULT),
    "chatgpt.json": [
        chatgpt_chat("a", "Lisbon", "I fly in May", "Noted.", "I am shy", "So?"),
        chatgpt_chat("b", "Faro", "I swim", "Good.", time=JANUARY_5 - 86400),
    ],
    "memories.txt": "Has a cat.\nLives in Faro.\nBakes.",
    "mem0.json": mem0("Braga"),
}
