"""Time zones as they are written after a time, or in a column's header."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from checks.conventions import Conventions

_ABBREVIATIONS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT AST",
    -3: "ADT BRT",
    0: "Z UT UTC GMT WET",
    1: "CET MEZ BST WEST",
    2: "CEST MESZ EET SAST",
    3: "EEST MSK",
    5.5: "IST",
    8: "AWST SGT HKT",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _ABBREVIATIONS.items() for name in names.split()}
_REGIONS = {
    spelling: zone
    for name, zone in {
        "EASTERN": "America/New_York",
        "CENTRAL": "America/Chicago",
        "MOUNTAIN": "America/Denver",
        "PACIFIC": "America/Los_Angeles",
    }.items()
    for spelling in (f"{name[0]}T", f"{name} TIME")
}
_OFFSET = r"(?:(?:UTC|GMT) ?)?([-+])([01]?\d)(?::?([0-5]\d))?"
_NAMED = r"[A-Z][A-Za-z]+(?:/[A-Z][\w-]+){1,2}"
_IN_HEADER = re.compile(
    r"[(\[](?:in )?([^()\[\]]+)[)\]]"
    rf"|(?<![A-Za-z])((?i:UTC|GMT)(?: ?[-+][\d:]+)?|{_NAMED})(?![A-Za-z])"
    r"|[ _]([A-Z]{3,4})$|(?<=[a-z])(Utc|UTC)$"
)


@lru_cache(maxsize=256)
def read_zone(text: str, local: tzinfo) -> tzinfo | None:
    """Read "Z", "GMT-4", "+05:30", "CEST" or "Europe/Paris"."""
    name = text.upper()
    if offset := re.fullmatch(_OFFSET, name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    # IST and CST mean different things around the world, so the source's own zone has first say.
    for month in (1, 7):
        season = datetime(2025, month, 15, tzinfo=local)
        if season.tzname() == name:
            return timezone(season.utcoffset() or timedelta(0))
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name])) if _HOURS[name] else UTC
    if name in _REGIONS or re.fullmatch(_NAMED, text):
        try:
            return ZoneInfo(_REGIONS.get(name, text))
        except (KeyError, ValueError, OSError):
            return None
    return None


def column_conventions(header: str, conventions: Conventions) -> Conventions:
    """Apply a time zone that is named only in the header, as in "Created (UTC)"."""
    for mention in _IN_HEADER.finditer(header):
        name = next(filter(None, mention.groups())).strip()
        # In lower case, "(est)" is an estimate and "(pt)" a language.
        is_meant = not name.islower() or name.startswith(("utc", "gmt"))
        if is_meant and (zone := read_zone(_all_year(name), conventions.timezone)):
            return replace(conventions, timezone=zone)
    return conventions


def _all_year(name: str) -> str:
    """A column headed "(EST)" holds summer times too."""
    if re.fullmatch("[EMP][SD]T|CDT", name):
        return f"{name[0]}T"
    return "Europe/Paris" if name in ("CET", "CEST", "MEZ", "MESZ") else name
