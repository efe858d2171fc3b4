"""When a row happened. This runs on every row of a source, so the usual spellings go first."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from checks.conventions import Conventions, Period
from checks.values.times import DAY, MINUTE, SECOND, precision_of, read_time

_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(?:\.\d+)?)?(?:Z| ?[-+]\d\d:?\d\d)?")
_MINUTES_APART = re.compile(r"([^:]{6,40} \d\d?):([0-5][0-9](:[0-5][0-9])?)( .{0,60}|)")


def read_period(text: str, conventions: Conventions) -> Period | None:
    """The stretch of time that the text stands for, or None if it is not a time."""
    if iso := _ISO.fullmatch(text):
        try:
            start = datetime.fromisoformat(text)
        except ValueError:
            return None
        if start.tzinfo is None:
            start = datetime.combine(start, start.time(), conventions.timezone)
        start = start.astimezone(UTC)
        return Period(start, start + (precision_of(start.microsecond) if iso[1] else MINUTE))
    # Rows differ in their minutes and seconds, but share their hour with many others.
    if parts := _MINUTES_APART.fullmatch(text):
        before, past, seconds, after = parts.groups()
        if hour := _period(f"{before}:00{after}", conventions.locale, conventions.timezone):
            start = hour.start + _past_the_hour(past)
            return Period(start, start + (SECOND if seconds else MINUTE))
    return _period(text, conventions.locale, conventions.timezone)


@lru_cache(maxsize=4_096)
def _past_the_hour(text: str) -> timedelta:
    return timedelta(minutes=int(text[:2]), seconds=int(text[3:] or 0))


@lru_cache(maxsize=16_384)
def _period(text: str, locale: str, zone: tzinfo) -> Period | None:
    written = read_time(text, Conventions(locale, zone))
    # If 25/03 were let through in the US, the 04/03 beside it would be misread in silence.
    if not written or not written.day or written.out_of_order:
        return None
    start = written.moment(zone)
    if written.clock:
        return Period(start, start + written.precision)
    return Period(start, written._replace(day=written.day + DAY).moment(zone))
