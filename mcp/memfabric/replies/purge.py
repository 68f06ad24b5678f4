"""What a purge did, for a terminal."""

from memfabric.results.purge import Purged


def purged(result: Purged, *, was_file: bool) -> str:
    files, earlier = ", ".join(result.files), ", ".join(result.earlier_names)
    if was_file:
        past = f"That includes its past as {earlier}. A file that has such a name now is untouched.\n" * bool(earlier)
        spared = "Text that was copied to other files is spared: erase that with --text."
        return f"Erased {files} and its history.\n{past}{spared}"
    if result.histories:
        return f"Erased the phrase from {files or 'no current file'}, and from history and the index."
    return "The phrase was in no file that could be read, and not in history."
