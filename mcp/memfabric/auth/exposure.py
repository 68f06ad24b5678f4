"""The settings with which a server must not start."""

from dataclasses import replace

from memfabric.auth import tokens
from memfabric.errors import Invalid, Message
from memfabric.settings import Settings, addresses


def fit_to_serve(settings: Settings) -> Settings:
    """The settings with the public address in its one spelling, unless they would expose or lose memories."""
    if not 0 <= settings.port <= 65535:
        raise Invalid(Message("serving.no_such_port", port=settings.port, usual=Settings.port))
    if url := settings.server_url:
        settings = replace(settings, server_url=addresses.require_server(url, called="MEMFABRIC_SERVER_URL"))
    if settings.token:
        tokens.check_secret(settings.token)
    elif not (addresses.is_loopback(settings.host) and addresses.is_local(settings.url)):
        raise Invalid(Message("serving.no_secret", address=settings.server_url or settings.host))
    if settings.server_url and not addresses.is_secure(settings.server_url):
        raise Invalid(Message("serving.not_https"))
    if settings.on_railway:
        _check_volume(settings)
    return settings


def _check_volume(settings: Settings) -> None:
    if not (volume := settings.railway_volume):
        raise Invalid(Message("serving.no_volume"))
    folders = {"MEMFABRIC_DATA_DIR": settings.data_dir, "MEMFABRIC_MEMORY_DIR": settings.memory_dir}
    for variable, folder in folders.items():
        if folder and not folder.resolve().is_relative_to(volume.resolve()):
            raise Invalid(Message("serving.outside_volume", variable=variable, folder=folder, volume=volume))
