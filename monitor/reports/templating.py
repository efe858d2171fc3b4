"""What the templates of the email and of the pages have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from checks import figure_words
from checks.words import count_of, listed, shortened
from monitor.reports.chart import bars_of
from monitor.secrets import without_secrets
from notifiers.message import is_web_link

if TYPE_CHECKING:
    from jinja2 import Environment


def templates_of(package: str, *helpers: Callable[..., object]) -> "Environment":
    """jinja2 is loaded only here, to keep the idle daemon small."""
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=PackageLoader(package),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Before escaping, which would disguise a secret that has an ampersand in it.
        finalize=lambda value: without_secrets(value) if type(value) is str else value,
    )
    for helper in (bars_of, count_of, is_web_link, listed, shortened, *helpers):
        environment.globals[helper.__name__] = helper
    environment.globals["figure_words"] = figure_words
    environment.filters["number"] = "{:,}".format
    return environment
