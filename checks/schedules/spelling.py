"""Times of day and days of the week, which schedules and hours spell alike."""

import re
from collections.abc import Collection

from checks.words import listed, quoted, suggestion

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY = frozenset(range(7))
WEEKDAYS = frozenset(range(5))
WEEKEND = EVERY_DAY - WEEKDAYS
MINUTES_IN_A_DAY = 24 * 60

TIME = r"(?:noon|midday|midnight|\d{1,2}(?:[:.h]?\d\d(?::00)?)?h?(?: ?[ap]m)?)(?![\w:])"
UP_TO = r"(?: ?- ?| (?:to|through|thru|until|till) )"
AND = r"(?: ?, ?(?:and )?| and )"

_CLOCK = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)?h? ?([ap]m)?")
_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_DAY_SPELLINGS = {
    spelling: number
    for number, name in enumerate(map(str.lower, DAY_NAMES))
    for spelling in (name, f"{name}s", name[:2], name[:3], name[:4], name[:5])
} | {"weds": 2}
_GROUPS = {
    **dict.fromkeys(("day", "days", "daily", "everyday", "night", "nightly"), EVERY_DAY),
    **dict.fromkeys(("morning", "afternoon", "evening"), EVERY_DAY),
    **dict.fromkeys(("weekday", "weekdays", "workday", "workdays"), WEEKDAYS),
    **dict.fromkeys(("weekend", "weekends"), WEEKEND),
}


def tidied(text: str) -> str:
    """Take out the differences of spelling that change nothing."""
    text = " ".join(text.lower().split())
    text = re.sub(r"[‐-―−]", "-", text).replace("&", " and ")
    text = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text)
    text = re.sub(r"\b12(?::00)? (noon|midday|midnight)", r"\1", text)
    text = re.sub(r" ?o['’]?clock\b", "", text)
    text = re.sub(r"\b(?:work|working|business) ?day", "workday", text)
    text = re.sub(r"\bweek day", "weekday", text)
    return " ".join(text.split()).removesuffix(".")


def without(words: str, text: str) -> str:
    """Drop filler words, given as "a|b", and any commas left at the ends."""
    return " ".join(re.sub(rf"\b(?:{words})\b", " ", text).split()).strip(" ,")


def read_time(text: str) -> int:
    """Read a match of TIME as minutes since midnight. "24:00" is the day's end."""
    if text in _NAMED_HOURS:
        return _NAMED_HOURS[text] * 60
    if clock := _CLOCK.fullmatch(text):
        hour, minute, half = int(clock[1]), int(clock[2] or 0), clock[3]
        if half and hour <= 12:
            hour = hour % 12 + (12 if half == "pm" else 0)
        contradicts = half == "am" and hour > 12
        if minute < 60 and hour * 60 + minute <= MINUTES_IN_A_DAY and not contradicts:
            return hour * 60 + minute
    raise ValueError(f"{quoted(text)} is not a time of day.")


def read_day(word: str) -> int:
    if word in _DAY_SPELLINGS:
        return _DAY_SPELLINGS[word]
    cure = suggestion(word, [*map(str.lower, DAY_NAMES), "daily", "weekdays", "weekends"], 0.7)
    raise ValueError(f"{quoted(word)} is not a day of the week. {cure}".strip())


def read_days(text: str) -> frozenset[int]:
    """Read "weekdays", "mon-fri", "mondays and thursdays" or "daily except sunday"."""
    wanted, _, left_out = text.partition("except")
    return (_days_named(wanted) or EVERY_DAY) - _days_named(left_out)


def _days_named(text: str) -> frozenset[int]:
    text = without("every|each|on|from|and|for|only|weekly|once a|once|week", text)
    days: set[int] = set()
    for word in re.findall(r"[^\s,/.]+", re.sub(UP_TO, "-", text)):
        if word in _GROUPS:
            # "monday morning" and "weekend days" keep to the days already named.
            days |= set() if days and _GROUPS[word] == EVERY_DAY else _GROUPS[word]
        elif "-" in word:
            first, last = map(read_day, word.split("-", 1))
            days |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
        else:
            days.add(read_day(word))
    return frozenset(days)


def time_in_words(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def days_in_words(days: Collection[int]) -> str:
    """Give what follows "every": "day", "weekday", "Monday and Thursday"."""
    if days == EVERY_DAY:
        return "day"
    if days == WEEKDAYS:
        return "weekday"
    return listed(DAY_NAMES[day] for day in sorted(days))
