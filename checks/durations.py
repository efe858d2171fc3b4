"""Lengths of time, as owners write and read them."""

import re
from datetime import timedelta

_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_SPELLINGS = {
    spelling: unit
    for unit, short in {
        "week": "w wk wks",
        "day": "d",
        "hour": "h hr hrs",
        "minute": "m min mins",
        "second": "s sec secs",
    }.items()
    for spelling in (unit, f"{unit}s", *short.split())
}
_PART = re.compile(r"\s*(\d{1,9}(?:\.\d+)?|an? |one )\s*([a-z]+)(?:\s*,|\s+and\b)?")
LONGEST = timedelta(days=36_500)


def parse_duration(text: str) -> timedelta:
    """Read "90s", "1h30m" or "15 minutes"."""
    rest = text.strip().lower()
    seconds = 0.0
    while True:
        part = _PART.match(rest)
        if not part or part[2] not in _SPELLINGS:
            raise ValueError(
                f'"{text}" is not a length of time. '
                'Write a number and a unit, such as "90s", "15m", "2h", "7d" or "15 minutes".'
            )
        amount = float(part[1]) if part[1][0].isdigit() else 1
        seconds += amount * _SECONDS[_SPELLINGS[part[2]]]
        rest = rest[part.end() :]
        if not rest:
            break
    if seconds > LONGEST.total_seconds():
        raise ValueError(f'"{text}" is over a hundred years. Write a shorter time.')
    return timedelta(seconds=seconds)


def duration_in_words(length: timedelta) -> str:
    """Give the largest unit and the one after it: "1 hour 30 minutes"."""
    seconds = max(round(length.total_seconds()), 0)
    units = [(unit, size) for unit, size in _SECONDS.items() if unit != "week"]
    fitting = [(unit, size) for unit, size in units if size <= seconds][:2]
    words = []
    for unit, size in fitting:
        amount, seconds = divmod(seconds, size)
        if amount:
            words.append(f"{amount} {unit}" if amount == 1 else f"{amount} {unit}s")
    return " ".join(words) or "0 seconds"
