from memfabric.cli.shared import open_memory, show


def command(*about: str, folder: str = "", page: int = 1) -> None:
    """Print what an AI is given when a conversation starts.

    Parameters
    ----------
    about
        Words that the facts you want are likely to have. They choose the entries when not all fit.
    folder
        Only this folder's topics and entries.
    page
        A later page, which names the topics that the first has no room for.
    """
    with open_memory() as memory:
        show(memory.opening(" ".join(about), folder=folder, page=page))
