"""The console's addresses."""

from urllib.parse import quote, urlencode

from memfabric.markdown import names


def url(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{given}" if given else path


def file_url(name: str, view: str = "memory", /, **query: object) -> str:
    return url("/rules" if name == names.RULES else f"/{view}/{quote(name)}", **query)
