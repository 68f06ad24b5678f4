"""A log that holds no memory text and no secret."""

import logging
import traceback


class DiscreetFormatter(logging.Formatter):
    """Keeps only the place and the type of an exception or of a library's message, as those quote their input."""

    def format(self, record: logging.LogRecord) -> str:
        if record.name.partition(".")[0] in ("memfabric", "uvicorn"):
            text = record.getMessage().strip()
        else:
            text = f"in {record.name}, {record.funcName}, line {record.lineno}"
        if record.exc_info and (error := record.exc_info[1]):
            text += f"\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}"
        return f"{record.levelname.lower()}: {text}"


def log_discreetly() -> None:
    """Set up the log. Call this after importing fastmcp, which installs handlers of its own."""
    handler = logging.StreamHandler()
    handler.setFormatter(DiscreetFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("memfabric").setLevel(logging.INFO)
    fastmcp = logging.getLogger("fastmcp")
    fastmcp.handlers.clear()
    fastmcp.setLevel(logging.NOTSET)
    fastmcp.propagate = True
