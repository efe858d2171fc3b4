"""Schedules, hours and holidays as settings of checks.toml."""

from datetime import date
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from checks.schedules.days_off import Holidays, parse_holidays
from checks.schedules.hours import Hours, parse_hours
from checks.schedules.schedule import Schedule, parse_schedule
from checks.settings import AS_TEXT
from checks.words import quoted


def _entries(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _schedule(value: object) -> Schedule:
    if isinstance(value, list):
        raise ValueError('Write one schedule, such as "mondays and thursdays at 9:30 and 17:00".')
    return value if isinstance(value, Schedule) else parse_schedule(str(value))


def _hours(value: object) -> Hours:
    return value if isinstance(value, Hours) else parse_hours(list(map(str, _entries(value))))


def _quiet_hours(value: object) -> Hours:
    hours = _hours(value)
    if hours.never_end:
        raise ValueError(
            f"{quoted(hours.text)} covers the whole week, so no message would ever be sent. "
            'Leave some hours free, as in "22:00-07:00".'
        )
    return hours


def _holidays(value: object) -> Holidays:
    if isinstance(value, Holidays):
        return value
    return parse_holidays([e if isinstance(e, date) else str(e) for e in _entries(value)])


def _holiday_texts(holidays: Holidays) -> str | list[str]:
    return holidays.texts[0] if len(holidays.texts) == 1 else list(holidays.texts)


_ONE_OR_MANY = str | list[str]

ScheduleSetting = Annotated[Schedule, PlainValidator(_schedule), PlainSerializer(str), AS_TEXT]
DuringSetting = Annotated[
    Hours, PlainValidator(_hours, json_schema_input_type=_ONE_OR_MANY), PlainSerializer(str)
]
HoursSetting = Annotated[
    Hours, PlainValidator(_quiet_hours, json_schema_input_type=_ONE_OR_MANY), PlainSerializer(str)
]
HolidaysSetting = Annotated[
    Holidays,
    PlainValidator(_holidays, json_schema_input_type=_ONE_OR_MANY),
    PlainSerializer(_holiday_texts),
]
