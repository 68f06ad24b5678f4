"""What an undo did, for a terminal."""

from memfabric.results.changes import Undone


def undone(result: Undone) -> str:
    done = f"That is change {result.change}." if result.change else "No file had to change."
    kept = f"\nEntries added since then stay in {', '.join(result.kept_in)}." if result.kept_in else ""
    return f"Undid change {result.undone} in {', '.join(result.files)}. {done}{kept}"
