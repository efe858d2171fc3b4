import json
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pydantic import TypeAdapter, ValidationError

from checks.schedules import (
    HoursSetting,
    NeverDue,
    Timetable,
    parse_holidays,
    parse_hours,
    parse_schedule,
    working_deadline,
)
from tests.support import ROOT

NEW_YORK = ZoneInfo("America/New_York")
CASES = json.loads((ROOT / "tests" / "cases" / "schedules.json").read_text())
OFFICE = "weekdays 08:00-18:00"


def local(text):
    return datetime.fromisoformat(f"2026-{text}").replace(tzinfo=NEW_YORK)


def timetable(schedule, holidays=None, during=None):
    return Timetable(
        parse_schedule(schedule),
        NEW_YORK,
        holidays and parse_holidays(holidays),
        during and parse_hours(during),
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["note"][:40])
def test_cron_keeps_its_times_across_clock_changes_and_month_ends(case):
    times = Timetable(parse_schedule(case["cron"]), ZoneInfo(case["timezone"]))
    moment = datetime.fromisoformat(case["after"])
    for expected in case["next"]:
        moment = times.next_after(moment)
        assert moment == datetime.fromisoformat(expected)


def test_a_gap_is_real_time_when_the_clocks_change():
    assert timetable("every 2h").next_after(local("03-08 01:00")) == local("03-08 04:00")


@pytest.mark.parametrize(
    ("schedule", "holidays", "after", "due"),
    [
        ("weekdays at 9", "US", "11-25 10:00", "11-27 09:00"),
        ("weekdays at 9", "US-CA", "11-25 10:00", "11-30 09:00"),
        ("monday at 9", "US", "09-01 10:00", "09-14 09:00"),
        ("daily at 9", "2026-06-02 to 2026-06-04", "06-01 10:00", "06-05 09:00"),
        ("daily at 9", ["Germany", "24 December"], "12-23 10:00", "12-27 09:00"),
        ("every 1h", "US", "11-25 23:30", "11-27 01:00"),
        ("last working day of the month at 17:00", None, "05-01 00:00", "05-29 17:00"),
        ("last working day of the month at 17:00", "GB-ENG", "08-01 00:00", "08-28 17:00"),
        ("0 17 LW * *", [date(2026, 6, 30)], "06-01 00:00", "06-29 17:00"),
        ("first working day of the month at 9", "US", "01-01 00:00", "01-02 09:00"),
    ],
)
def test_a_holiday_excuses_a_run_or_moves_a_working_day(schedule, holidays, after, due):
    assert timetable(schedule, holidays).next_after(local(after)) == local(due)


@pytest.mark.parametrize(
    ("schedule", "during", "after", "due"),
    [
        ("every 15m", OFFICE, "06-05 12:00", "06-05 12:15"),
        ("every 15m", OFFICE, "06-05 17:50", "06-08 08:15"),
        ("0 * * * *", OFFICE, "06-05 17:00", "06-08 08:00"),
        ("daily at 18:00", OFFICE, "06-05 17:00", "06-05 18:00"),
        ("daily by 20:00", OFFICE, "06-05 21:00", "06-08 20:00"),
        ("daily at midnight", "weekdays", "06-05 12:00", "06-08 00:00"),
        ("every 1h", "fridays 22:00-06:00", "06-06 02:00", "06-06 03:00"),
        ("every 1h", ["mon-fri 9am-5pm", "sat 10-14"], "06-05 16:30", "06-06 11:00"),
        ("every 1h", "9-12 and 1-5pm on weekdays", "06-05 11:30", "06-05 14:00"),
    ],
)
def test_runs_are_due_only_in_working_hours(schedule, during, after, due):
    assert timetable(schedule, during=during).next_after(local(after)) == local(due)


def test_hours_that_shut_out_every_run_are_noticed():
    with pytest.raises(NeverDue):
        timetable("sunday at 9", during=OFFICE).next_after(local("06-01 00:00"))


@pytest.mark.parametrize(
    ("schedule", "opens"),
    [
        ("daily at 18:00", "06-01 17:55"),
        ("every 4m", "06-01 17:58"),
        ("*/2 * * * *", "06-01 17:59"),
        ("daily at 17:54 and 18:00", "06-01 17:57"),
        ("daily by 18:00", "06-01 00:00"),
        ("daily by 12:00 and 18:00", "06-01 12:00"),
    ],
)
def test_a_run_may_come_early_by_five_minutes_or_half_the_gap(schedule, opens):
    assert timetable(schedule).opens(local("06-01 18:00")) == local(opens)


def test_a_timetable_reads_back_in_words():
    words = timetable("mon-fri at 9am", "us").in_words()
    assert words == "every weekday at 09:00, except on US holidays"


@pytest.mark.parametrize(
    ("came_in", "late"), [("11-25 17:50", "11-25 18:20"), ("11-25 19:00", "11-27 08:30")]
)
def test_work_that_comes_in_after_hours_counts_from_the_next_opening(came_in, late):
    week = (NEW_YORK, parse_holidays("US"), parse_hours(OFFICE))
    assert working_deadline(local(came_in), timedelta(minutes=30), *week) == local(late)


@pytest.mark.parametrize(
    ("hours", "moment", "end"),
    [
        ("22:00-07:00", "06-01 23:00", "06-02 07:00"),
        ("22:00-07:00", "03-08 01:00", "03-08 07:00"),
        ("22:00-07:00", "06-01 07:00", None),
        ("10pm to 7am, and weekends", "06-05 23:00", "06-08 07:00"),
    ],
)
def test_quiet_hours_say_when_they_end(hours, moment, end):
    assert parse_hours(hours).end_after(local(moment), NEW_YORK) == (end and local(end))


def test_quiet_hours_may_not_cover_the_whole_week():
    with pytest.raises(ValidationError, match="no message would ever be sent"):
        TypeAdapter(HoursSetting).validate_python(["weekdays", "weekends"])


@pytest.mark.parametrize(
    ("text", "cure"),
    [("9-5", '"am" and "pm"'), ("from 08:00", "a start and an end"), ("9:00-9:00", "the same")],
)
def test_unclear_hours_are_refused(text, cure):
    with pytest.raises(ValueError, match=cure):
        parse_hours(text)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("Germny", 'Did you mean "DE"'),
        ("US-XX", "Its regions are AK"),
        ("3/4/2026", "year, month and day"),
        ("2026-02-30", "is not a date"),
        ("2026-03-02 to 2026-03-01", "must end after it starts"),
    ],
)
def test_unknown_holidays_are_refused(text, cure):
    with pytest.raises(ValueError, match=cure):
        parse_holidays(text)
