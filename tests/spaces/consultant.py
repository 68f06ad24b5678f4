"""An invented memory in folders, and the tools without a transport."""

from memfabric import MemFabricError
from memfabric.tools.calls import CALLS

NOTES = {
    "profile.md": "---\npinned: true\n---\n# Profile\n\n## 2026-01-05\nIs allergic to peanuts.\n",
    "Clients/Northwind/Budget.md": "# Budget\n\n## 2026-02-01\nThe budget is 40,000. See [[Style]] and [[Sessions]].\n",
    "Clients/Oakline/Budget.md": "# Budget\n\n## 2026-02-02\nThe budget is 90,000.\n",
    "Shared/Style.md": "# Style\n\nWrite short sentences. See [[Clients/Northwind/Budget]].\n",
    "Therapy/Sessions.md": "# Sessions\n\n## 2026-02-03\nSees Dr Quill on Mondays.\n",
}


def put(root, texts):
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def snapshot(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def reply(memory, tool, /, **arguments):
    try:
        return CALLS[tool].parse(arguments).run(memory)
    except MemFabricError as error:
        return f"Refused: {error}"
