"""The server's routes and middleware, assembled."""

import logging
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from memfabric.auth.exposure import fit_to_serve
from memfabric.auth.grants import Grants
from memfabric.errors import NewerFormat, StorageError
from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.tools.server import build_server
from memfabric.web import console, research
from memfabric.web.authentication import LOCAL, Authenticator
from memfabric.web.console.router import ConsoleRouter
from memfabric.web.endpoints import Backup, McpEndpoint, hook_route, mcp_caller, sync_routes
from memfabric.web.middleware import LARGEST_REQUEST, LoopbackOnly, NameTheBodyLimit, SecurityHeaders
from memfabric.web.oauth import consent, endpoints
from memfabric.web.responses import API, EXCEPTION_HANDLERS
from memfabric.web.rest import RestEndpoint

log = logging.getLogger(__name__)


def build_app(settings: Settings, *, grants: Grants | None = None) -> Starlette:
    settings = fit_to_serve(settings)
    grants = grants or Grants(settings)
    memory = Memory.from_settings(settings)
    _prepare(grants, memory, has_secret=bool(settings.token))
    authenticator = Authenticator(settings, grants, memory)

    def signed_in() -> Memory | None:
        caller = mcp_caller()
        return None if caller is LOCAL else caller.view_of(memory)

    tools = McpEndpoint(build_server(memory, signed_in), authenticator)
    research_tools = McpEndpoint(research.build_server(memory, authenticator), authenticator)

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def download(request: Request) -> Response:
        caller = await authenticator.authenticate(request)
        return await run_in_threadpool(lambda: Backup(caller.view_of(memory)).response(request))

    routes: list[BaseRoute] = [
        Route("/mcp", tools),
        Route("/mcp/", tools),
        Route("/mcp/research", research_tools),
        Route("/mcp/research/", research_tools),
        Route("/health", health),
        hook_route(memory, authenticator),
        Mount("/static", StaticFiles(packages=[("memfabric.web", "static")])),
        *sync_routes(memory, authenticator),
        Route(API + "/{path:path}", RestEndpoint(authenticator, memory)),
        *console.routes(ConsoleRouter(authenticator, memory), download),
    ]
    if settings.token:
        routes += [*consent.routes(authenticator, memory), *endpoints.routes(authenticator)]

    middleware = [Middleware(SecurityHeaders, https=settings.url.startswith("https:"))]
    if not settings.token:
        middleware.append(Middleware(LoopbackOnly))
    middleware += [Middleware(NameTheBodyLimit), Middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_REQUEST)]

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with ExitStack() as running:
            running.callback(grants.close)
            running.callback(memory.close)
            await run_in_threadpool(running.enter_context, memory.watching())
            async with tools.app.lifespan(tools.app), research_tools.app.lifespan(research_tools.app):
                yield

    app = Starlette(routes=routes, middleware=middleware, exception_handlers=EXCEPTION_HANDLERS, lifespan=lifespan)
    # Behind a proxy, such a redirect would point to http and turn a POST into a GET.
    app.router.redirect_slashes = False
    return app


def _prepare(grants: Grants, memory: Memory, *, has_secret: bool) -> None:
    """Check the grants, and tie them to today's secret and folders. The owner's secret works though this fails."""
    if not (has_secret or grants.database.path.exists()):
        return
    try:
        grants.database.check()
        if has_secret and (ended := grants.adopt_secret()):
            log.warning("MEMFABRIC_TOKEN has changed, which ended %d connections.", ended)
        grants.adopt_folders(memory)
    except StorageError as error:
        if has_secret and isinstance(error, NewerFormat):
            raise
        log.warning("%s", error)
    for problem in grants.database.problems():
        log.warning("%s", problem)
