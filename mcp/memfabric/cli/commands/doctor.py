from collections.abc import Iterator
from itertools import chain

from memfabric.cli.shared import AsJson, show, show_json
from memfabric.clients.doctor.checks import Check
from memfabric.settings import Settings


def command(url: str | None = None, /, *, json: AsJson = False) -> int:
    """Check this machine's memory and clients, or rehearse a connector's sign-in to a server.

    Parameters
    ----------
    url
        The server to check. Set MEMFABRIC_TOKEN to its secret to get past the consent page.
    """
    settings = Settings.from_env()
    coming: Iterator[Check]
    if url is None:
        from memfabric.clients.doctor.client_checks import check_clients
        from memfabric.clients.doctor.local_checks import check_local

        coming = chain(check_local(settings), check_clients())
    else:
        from memfabric.clients.doctor.handshake import check_server

        coming = check_server(url, settings.token)

    checks = []
    for check in coming:
        checks.append(check)
        if not json:
            show(f"{check.outcome:<9}{check.name:<16}{check.detail}")
            if check.remedy:
                show(f"{'':<25}{check.remedy}")
    if json:
        show_json(checks)
    return int(any(check.outcome == "failed" for check in checks))
