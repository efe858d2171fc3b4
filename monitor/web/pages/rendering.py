"""Turns templates into responses."""

from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from checks.durations import duration_in_words
from checks.spot_checks.stories import title_of
from checks.words import moment_in_words
from monitor.reports.chart import TALLEST_BAR
from monitor.reports.templating import templates_of
from monitor.review.deciding import LONGEST_NOTE
from monitor.review.links import automation_path
from monitor.web.pages.visit import Visit

if TYPE_CHECKING:
    from jinja2 import Environment

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex, nofollow",
}


def page(visit: Visit, template: str, status: int = 200, **facts: object) -> Response:
    when = partial(moment_in_words, zone=visit.settings.timezone)
    html = (
        _templates()
        .get_template(f"{template}.html")
        .render(facts, visit=visit, root=visit.root, when=when)
    )
    return HTMLResponse(html, status, HEADERS)


def go_to(visit: Visit, path: str) -> Response:
    return RedirectResponse(visit.root + path, 303, HEADERS)


def stylesheet(_: Request) -> Response:
    text = files(__package__).joinpath("style.css").read_bytes()
    return Response(text, headers=HEADERS, media_type="text/css")


@cache
def _templates() -> "Environment":
    environment = templates_of("monitor.web.pages", automation_path, duration_in_words, title_of)
    environment.globals |= {"TALLEST_BAR": TALLEST_BAR, "LONGEST_NOTE": LONGEST_NOTE}
    return environment
