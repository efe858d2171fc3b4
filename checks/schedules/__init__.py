"""When things are due: schedules, working hours and holidays, as an owner writes them."""

from checks.schedules.days_off import Holidays, parse_holidays
from checks.schedules.hours import Hours, parse_hours
from checks.schedules.schedule import Schedule, parse_schedule
from checks.schedules.settings import DuringSetting, HolidaysSetting, HoursSetting, ScheduleSetting
from checks.schedules.timetable import NeverDue, Timetable, working_deadline

__all__ = [
    "DuringSetting",
    "Holidays",
    "HolidaysSetting",
    "Hours",
    "HoursSetting",
    "NeverDue",
    "Schedule",
    "ScheduleSetting",
    "Timetable",
    "parse_holidays",
    "parse_hours",
    "parse_schedule",
    "working_deadline",
]
