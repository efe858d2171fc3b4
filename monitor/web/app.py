"""Every route."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from monitor.web.pings import Pings
from monitor.web.site import Site


def web_app(site: Site) -> Starlette:
    async def health(_: Request) -> Response:
        fault = site.fault()
        body = {"status": "failing", "reason": fault} if fault else {"status": "ok"}
        return JSONResponse(body, 503 if fault else 200, {"Cache-Control": "no-store"})

    return Starlette(routes=[Route("/ping/{address:path}", Pings(site)), Route("/health", health)])
