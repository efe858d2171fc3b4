"""Time zones that are valid, and seldom mean what their names suggest."""

import re

_OFFSET = re.compile(r"ETC/GMT([+-][1-9]\d?)")
_WITHOUT_SUMMER_TIME = {"EST": -5, "MST": -7, "GMT": 0}
_CITY_BY_HOURS_AHEAD = {
    -10: "Pacific/Honolulu",
    -8: "America/Los_Angeles",
    -7: "America/Denver",
    -6: "America/Chicago",
    -5: "America/New_York",
    -4: "America/Halifax",
    -3: "America/Sao_Paulo",
    0: "Europe/London",
    1: "Europe/Paris",
    2: "Europe/Athens",
    3: "Europe/Istanbul",
    4: "Asia/Dubai",
    7: "Asia/Bangkok",
    8: "Asia/Singapore",
    9: "Asia/Tokyo",
    10: "Australia/Sydney",
    12: "Pacific/Auckland",
}


def zone_warning(zone: str) -> str | None:
    if offset := _OFFSET.fullmatch(zone.upper()):
        meant = int(offset[1])
        meaning = f"is UTC{-meant:+}, since such names have their sign reversed, and it"
    elif zone.upper() in _WITHOUT_SUMMER_TIME:
        meant = _WITHOUT_SUMMER_TIME[zone.upper()]
        meaning = f"is UTC{meant:+} all year, so it"
    else:
        return None
    city = _CITY_BY_HOURS_AHEAD.get(meant)
    example = f'"{city}" for UTC{meant:+}' if city else '"Europe/London"'
    return (
        f'The time zone "{zone}" {meaning} has no summer time. '
        f"To follow the clock on your wall, name a city, such as {example}."
    )
