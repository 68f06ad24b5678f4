"""How long `memfabric hook` takes, from the start of its process to the end."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from memfabric import Memory

_ROUNDS = 15
_FACT = "Refunds over 500 euros need a manager's approval. See src/billing.py."


def timings(data_dir: Path) -> dict[str, float]:
    """Median seconds by label, on an indexed memory. It gains a topic and an archived chat."""
    with Memory(data_dir) as memory:
        memory.as_client("claude-code").remember("shop-payments", _FACT)
        memory.search("refunds")  # Indexes the new topic, as a running server would have.
        # The memory's own words, which give the search the most to rank.
        entries = (memory.read(file.name).entries for file in memory.list(limit=20))
        own_words = " ".join(each[0].content for each in entries if each)[:400]
    program = shutil.which("memfabric", path=sysconfig.get_path("scripts")) or "memfabric"
    hook = [program, "hook", "--data-dir", str(data_dir)]
    matching: dict[str, object] = {"prompt": "Who must approve a refund?"}
    # With each, words that its output must have. The last start finds the session before it killed in mid-turn.
    cases: dict[str, tuple[dict[str, object], str]] = {
        "UserPromptSubmit, a match": (matching, "manager"),
        "UserPromptSubmit, 400 characters": ({"prompt": own_words}, ""),
        "PostToolUse": ({"tool_name": "Edit", "tool_input": {"file_path": "src/billing.py"}}, "manager"),
        "Stop, captured": ({}, ""),
        "SessionStart": ({"session_id": "next"}, "The last session"),
        "UserPromptSubmit, captured": (matching, "manager"),
        "SessionStart, after a kill": ({"session_id": "next"}, "Replied: Halfway"),
    }
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        project, transcript = Path(scratch, "shop"), Path(scratch, "session.jsonl")
        (project / ".git").mkdir(parents=True)
        # An installed package is compiled once, and a hook keeps its own notes in the config folder.
        env = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(Path(scratch, "compiled")),
            "XDG_CONFIG_HOME": scratch,
        }
        common = {"session_id": scratch, "cwd": str(project), "transcript_path": str(transcript)}
        for number in range(1 + _ROUNDS):
            _converse(transcript, f"{number}. {own_words}", own_words * 4)
            seconds["Python's start alone"].append(_timed([sys.executable, "-c", "pass"], "", env, ""))
            for label, (fields, expected) in cases.items():
                if label.endswith("kill"):
                    _converse(transcript, str(matching["prompt"]), "Halfway")
                event = json.dumps({"hook_event_name": label.partition(",")[0], **common, **fields})
                seconds[label].append(_timed(hook + ["--capture"] * label.endswith("captured"), event, env, expected))
    return {label: statistics.median(taken[1:]) for label, taken in seconds.items()}


def _converse(transcript: Path, text: str, reply: str) -> None:
    result = [{"type": "tool_result", "content": "output " * 20_000}]
    with transcript.open("a", encoding="utf-8") as file:
        for role, content in ("user", text), ("user", result), ("assistant", reply):
            print(json.dumps({"type": role, "message": {"content": content}}), file=file)


def _timed(command: list[str], event: str, env: dict[str, str], expected: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, input=event, env=env, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - started
    # A hook exits 0 whatever happens, and one that fails is fast.
    if done.stderr or expected not in done.stdout:
        raise RuntimeError(f"The hook did not answer {event[:60]}: {done.stderr}")
    return seconds
