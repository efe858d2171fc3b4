from starlette.requests import Request
from starlette.responses import Response

from monitor.web.site import Site


async def take_tasks(site: Site, automation: str, request: Request) -> Response:
    raise NotImplementedError
