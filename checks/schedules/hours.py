"""Stretches of the week: working hours and quiet hours."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from checks.conventions import Period
from checks.schedules.spelling import (
    EVERY_DAY,
    MINUTES_IN_A_DAY,
    TIME,
    UP_TO,
    days_in_words,
    read_days,
    read_time,
    tidied,
    time_in_words,
    without,
)
from checks.words import listed, quoted

_FROM_TO = re.compile(rf"(?:between ({TIME}) and |({TIME}){UP_TO})({TIME})")
_TWELVE_HOUR_CLOCK = re.compile(r"(?:[1-9]|1[0-2])(?:[:.]\d\d)?")
_DAYS_AHEAD = 800


@dataclass(frozen=True, slots=True)
class Span:
    """Minutes since the midnight of each of its days. An overnight span ends on the next day."""

    days: frozenset[int] = EVERY_DAY
    start: int = 0
    end: int = MINUTES_IN_A_DAY

    def on(self, day: date, zone: tzinfo) -> Period:
        return Period(moment_on(day, self.start, zone), moment_on(day, self.end, zone))

    def in_words(self) -> str:
        days = "" if self.days == EVERY_DAY else f"every {days_in_words(self.days)}"
        if (self.start, self.end) == (0, MINUTES_IN_A_DAY):
            return days or "every day"
        end = time_in_words(self.end % MINUTES_IN_A_DAY)
        return f"{days} from {time_in_words(self.start)} to {end}".strip()


@dataclass(frozen=True, slots=True)
class Hours:
    text: str
    spans: tuple[Span, ...]

    def __str__(self) -> str:
        return self.text

    def includes_day(self, day: date) -> bool:
        return any(day.weekday() in span.days for span in self.spans)

    def stretches(
        self, moment: datetime, zone: tzinfo, counts: Callable[[date], bool] = lambda day: True
    ) -> Iterator[Period]:
        """Each stretch that has not ended by `moment`, in order, on the days that count."""
        today = moment.astimezone(zone).date()
        for day in (today + timedelta(days=ahead) for ahead in range(-1, _DAYS_AHEAD)):
            if counts(day):
                periods = [span.on(day, zone) for span in self.spans if day.weekday() in span.days]
                yield from sorted(period for period in periods if period.end > moment)

    def end_after(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """When these hours next let up, or None when `moment` is outside them."""
        end = moment
        for stretch in self.stretches(moment, zone):
            if stretch.start > end:
                break
            end = max(end, stretch.end)
        return end if end > moment else None

    @property
    def never_end(self) -> bool:
        monday = datetime(2024, 1, 1, tzinfo=UTC)
        return (self.end_after(monday, UTC) or monday) - monday > timedelta(days=7)

    def in_words(self) -> str:
        return listed(span.in_words() for span in self.spans)


ALWAYS = Hours("every day", (Span(),))


def moment_on(day: date, minutes: int, zone: tzinfo) -> datetime:
    """The moment, in UTC, when the wall clock stands so many minutes after that day's midnight."""
    return (datetime.combine(day, time(), zone) + timedelta(minutes=minutes)).astimezone(UTC)


def parse_hours(written: str | Sequence[str]) -> Hours:
    """Read "weekdays 08:00-18:00", "22:00-07:00", "mon-sat", or several of them."""
    text = written if isinstance(written, str) else "; ".join(written)
    try:
        return Hours(text, tuple(span for part in text.split(";") for span in _spans(tidied(part))))
    except ValueError as error:
        raise ValueError(
            f"{quoted(text)} cannot be read as hours. {error} "
            'Write it like this: "weekdays 08:00-18:00" or "22:00-07:00".'
        ) from None


def _spans(text: str) -> Iterator[Span]:
    if not text:
        raise ValueError("Name days, hours or both.")
    ranges = list(_FROM_TO.finditer(text))
    if not ranges:
        yield Span(_days(text))
        return
    around = _FROM_TO.split(text)[::4]
    names = [without("from|and", name) for name in around]
    if not any(names[:-1]) and not re.match(",? and ", around[-1]):  # "08:00-18:00 on weekdays"
        names = [names[-1], *names[1:-1], ""]
    days = EVERY_DAY
    for name, hours in zip(names, ranges, strict=False):
        days = _days(name) if name else days
        yield Span(days, *_start_and_end(hours[1] or hours[2], hours[3]))
    if names[-1]:  # "22:00-07:00, and weekends"
        yield Span(_days(names[-1]))


def _days(text: str) -> frozenset[int]:
    if re.search(r"\d", text):
        raise ValueError("Give both a start and an end.")
    if days := read_days(without("all day", text).removesuffix(":")):
        return days
    raise ValueError("That leaves no day at all.")


def _start_and_end(first: str, last: str) -> tuple[int, int]:
    start, end = read_time(first), read_time(last)
    if _TWELVE_HOUR_CLOCK.fullmatch(first):
        if _TWELVE_HOUR_CLOCK.fullmatch(last) and end < start:
            raise ValueError(f'"{first}-{last}" could be by day or by night: add "am" and "pm".')
        if last.endswith("pm") and start + 12 * 60 < end:  # "1-5pm"
            start += 12 * 60
    if start == end != 0:
        raise ValueError("The start and the end are the same.")
    start %= MINUTES_IN_A_DAY
    return start, end if end > start else end + MINUTES_IN_A_DAY
