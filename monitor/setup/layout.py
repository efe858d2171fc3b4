"""Settings as the lines of checks.toml, with a note beside those that need one."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit

from monitor.settings.document import Table
from monitor.settings.syntax import heading_for

Heading = tuple[str, ...]

_OPENING = """\
# What recordcheck watches. A line that starts with # is a note.
# After a change here, run: recordcheck validate
# To add an automation, run: recordcheck init
"""
_ABOVE = {
    "notify": "Who is told. Passwords and keys are in the file .env, beside this one.",
    "heartbeat": "Did it run?",
    "spot_check": "Is the record right?",
    "expect": "What a right record holds: its field on the left, the item's column on the right.",
}
_BESIDE = {
    "timezone": "the clock that your schedules follow",
    "locale": "how 3/4/2026, 1,234 and phone numbers are read",
    "time_column": "says when each row came in",
    "group_by": "rows that share this are read as one",
    "snapshot": "an export made by hand: newer items wait for a newer one",
    "promise": "alerts repeat this",
    "grace": "how late a run may be",
    "source": "shows the runs, so that no ping is needed",
    "items": "what went in",
    "record": "where it should have ended up",
    "match": "how an item's record is found: the record's field = the item's column",
    "records": 'how many are right: "one_per_key", "one_per_item" or "any"',
    "sample": 'how many new items to check each week: a number, or "all"',
    "look_back": "how far back the very first sample reaches",
}


def laid_out(sections: Mapping[Heading, Table]) -> str:
    """The empty heading is the top of a new file."""
    return "\n".join(_section(heading, table) for heading, table in sections.items())


def literal(value: Any) -> Any:
    """The owner's text, kept from being taken for a ${NAME} to fill in."""
    if isinstance(value, dict):
        return {name: literal(each) for name, each in value.items()}
    return re.sub(r"\$(?=\{ *[A-Za-z_][\w.-]* *\})", "$$", value) if type(value) is str else value


def _section(heading: Heading, table: Table) -> str:
    lines = [_OPENING]
    if heading:
        kind = heading[-1] if len(heading) > 2 else heading[0]
        lines = [f"# {_ABOVE[kind]}"] if kind in _ABOVE else []
        lines.append(heading_for(heading))
    for name, value in table.items():
        note = _BESIDE.get(name) if len(heading) < 4 else None
        lines.append(f"{_setting(name, value):<34}  # {note}" if note else _setting(name, value))
    return "\n".join(lines) + "\n"


def _setting(name: str, value: Any) -> str:
    if isinstance(value, dict):
        text = f"{{ {', '.join(_setting(*each) for each in value.items())} }}"
    else:
        text = tomlkit.item(value).as_string()
    return f"{tomlkit.key(name).as_string()} = {text}"
