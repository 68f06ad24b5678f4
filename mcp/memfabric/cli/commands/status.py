from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.status import reply


def command(*, as_json: AsJson = False) -> None:
    """Show where the memory is, its size, recent changes, problems and what to tidy."""
    with open_memory() as memory:
        status = memory.status()
    if as_json:
        show_json({"data_dir": memory.data_dir, "memory_dir": memory.memory_dir, **vars(status)})
    else:
        show(f"Data dir: {memory.data_dir}\nMemory files: {memory.memory_dir}\n{reply(status)}")
