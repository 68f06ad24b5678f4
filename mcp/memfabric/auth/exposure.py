"""The settings with which a server must not start."""

from dataclasses import replace

from memfabric.auth import tokens
from memfabric.errors import Invalid
from memfabric.settings import Settings, addresses


def fit_to_serve(settings: Settings) -> Settings:
    """Refuse settings that would expose or lose memories. Return them with the public address normalized."""
    if not 0 <= settings.port <= 65535:
        raise Invalid(f"There is no port {settings.port}. Choose one up to 65535, such as {Settings.port}.")
    if url := settings.server_url:
        settings = replace(settings, server_url=addresses.require_server(url, called="MEMFABRIC_SERVER_URL"))
    if settings.token:
        tokens.check_secret(settings.token)
    elif not (addresses.is_loopback(settings.host) and addresses.is_local(settings.url)):
        raise Invalid(
            f"MEMFABRIC_TOKEN is not set, so anyone who can reach {settings.server_url or settings.host} could read "
            f"and change your memory. Set it to a long random secret. {tokens.HOW_TO_MAKE_A_SECRET}"
        )
    if settings.server_url and not addresses.is_secure(settings.server_url):
        raise Invalid(
            "MEMFABRIC_SERVER_URL must start with https://, because people sign in there. Leave it unset if your "
            "clients only send bearer tokens."
        )
    if settings.on_railway:
        _check_volume(settings)
    return settings


def _check_volume(settings: Settings) -> None:
    if not (volume := settings.railway_volume):
        raise Invalid(
            "This Railway service has no volume, so every deploy would erase your memory. Attach a volume to it with "
            "the mount path /data, and deploy again."
        )
    folders = {"MEMFABRIC_DATA_DIR": settings.data_dir, "MEMFABRIC_MEMORY_DIR": settings.memory_dir}
    for variable, folder in folders.items():
        if folder and not folder.resolve().is_relative_to(volume.resolve()):
            raise Invalid(
                f"{variable} is {folder}, outside the volume at {volume}, so every deploy would erase it. Remove that "
                "variable."
            )
