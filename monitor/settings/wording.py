"""What pydantic finds, in an owner's words."""

import re

from pydantic_core import ErrorDetails

from checks.words import listed, nearest
from monitor.settings.problems import Place
from monitor.settings.shape import Model, fields_of
from monitor.settings.syntax import heading_for

_LIMITS = {
    "greater_than_equal": "This must be {ge} or more.",
    "greater_than": "This must be more than {gt}.",
    "less_than_equal": "This must be {le} or less.",
    "less_than": "This must be less than {lt}.",
}
# By the first word of pydantic's name for the error. No value is repeated: it may be a secret.
_WANTED = {
    "string": 'This must be one piece of text, in quotes: {key} = "…"',
    "path": 'This must be a path, in quotes: {key} = "…"',
    "url": 'This must be a web address, in quotes: {key} = "https://…"',
    "int": "This must be a whole number, such as 3.",
    "float": "This must be a number, such as 2.5.",
    "decimal": "This must be a number, such as 2.5.",
    "bool": "This must be true or false.",
    "list": 'This must be a list, in square brackets: {key} = ["…", "…"]',
    "tuple": 'This must be a list, in square brackets: {key} = ["…", "…"]',
    "dict": 'This must be pairs in braces: {key} = {{ "a name" = "…" }}',
}


def in_owners_words(error: ErrorDetails, place: Place) -> str:
    kind, details = error["type"], error.get("ctx", {})
    key = next((step for step in reversed(place) if isinstance(step, str)), "")
    if kind == "value_error":
        return str(details["error"])
    if kind in _LIMITS:
        return _LIMITS[kind].format(**details)
    if kind in ("too_short", "string_too_short"):
        return "This is empty or too short. Fill it in, or take the line out."
    if kind in ("literal_error", "enum"):
        return _choices(re.findall(r"'([^']*)'", details["expected"]), error["input"])
    if kind.startswith("model"):
        return needs_heading(place)
    wanted = _WANTED.get(kind.partition("_")[0], "This value cannot be used here.")
    return wanted.format(key=key)


def needs_heading(place: Place) -> str:
    return f"This must be a heading, {heading_for(place)}, with its settings on the lines below."


def missing(key: str, place: Place, model: Model) -> str:
    field = fields_of(model).get(key)
    where = "here" if place else "at the top of the file, above the first heading"
    help_text = field.description if field and field.description else ""
    return f'"{key}" is missing. Add it {where}: {key} = "…". {help_text}'.strip()


def _choices(choices: list[str], given: object) -> str:
    meant = nearest(str(given), choices)
    words = listed((f'"{choice}"' for choice in choices), "or")
    return f"This must be {words}." + (f' Did you mean "{meant}"?' if meant else "")
