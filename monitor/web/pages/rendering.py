"""Turns templates into responses. jinja2 is loaded for the first page, to keep the daemon small."""

from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from checks.durations import duration_in_words
from checks.spot_checks.stories import title_of
from checks.words import count_of, listed, moment_in_words, shortened
from monitor.reports.chart import TALLEST_BAR, bars_of
from monitor.review.deciding import LONGEST_NOTE
from monitor.review.links import automation_path
from monitor.secrets import without_secrets
from monitor.web.pages.visit import Visit
from notifiers.message import is_web_link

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
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("monitor.web.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Before escaping, which would disguise a secret that has an ampersand in it.
        finalize=lambda value: without_secrets(value) if type(value) is str else value,
    )
    helpers = (
        *(automation_path, bars_of, count_of, duration_in_words),
        *(is_web_link, listed, shortened, title_of),
    )
    environment.globals |= {helper.__name__: helper for helper in helpers}
    environment.globals |= {"TALLEST_BAR": TALLEST_BAR, "LONGEST_NOTE": LONGEST_NOTE}
    environment.filters["number"] = "{:,}".format
    return environment
