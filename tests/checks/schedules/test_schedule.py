from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from checks.schedules import (
    DuringSetting,
    HolidaysSetting,
    ScheduleSetting,
    Timetable,
    parse_schedule,
)

MONDAY = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("every 2s", timedelta(seconds=2)),
        ("Every 15 Minutes", timedelta(minutes=15)),
        ("every five minutes", timedelta(minutes=5)),
        ("every 1h30m", timedelta(minutes=90)),
        ("15m", timedelta(minutes=15)),
        ("hourly", timedelta(hours=1)),
        ("every hour", timedelta(hours=1)),
        ("daily", timedelta(days=1)),
        ("once a day", timedelta(days=1)),
        ("weekly", timedelta(days=7)),
    ],
)
def test_a_gap_counts_from_the_last_run(text, gap):
    assert parse_schedule(text).every == gap


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("daily at 09:00", "06-01 09:00, 06-02 09:00"),
        ("every day at 9", "06-01 09:00, 06-02 09:00"),
        ("9.30\u00a0p.m. daily", "06-01 21:30"),
        ("daily at 12am", "06-02 00:00"),
        ("every evening at 6", "06-01 18:00"),
        ("twice a day at 9 and 17", "06-01 09:00, 06-01 17:00"),
        ("every monday at 8am", "06-01 08:00, 06-08 08:00"),
        ("weekly on Sunday at 7", "06-07 07:00, 06-14 07:00"),
        ("mondays and thursdays at 9:30 and 17:00", "06-01 09:30, 06-01 17:00, 06-04 09:30"),
        ("thu–fri at noon", "06-04 12:00, 06-05 12:00, 06-11 12:00"),
        ("saturday to monday at 1pm", "06-01 13:00, 06-06 13:00, 06-07 13:00"),
        ("daily except tuesday at 7", "06-01 07:00, 06-03 07:00"),
        ("fridays at 9, saturday at 10", "06-05 09:00, 06-06 10:00, 06-12 09:00"),
        ("weekends", "06-06 23:59, 06-07 23:59, 06-13 23:59"),
        ("daily by 18:00", "06-01 18:00"),
        ("monday by midnight", "06-01 23:59"),
        ("first monday of the month at 9am", "06-01 09:00, 07-06 09:00"),
        ("last friday of every month at 5pm", "06-26 17:00, 07-31 17:00"),
        ("monthly on the 1st and 15th at 6", "06-01 06:00, 06-15 06:00, 07-01 06:00"),
        ("last day of the month at 20:00", "06-30 20:00, 07-31 20:00"),
        ("first working day of the month at 9", "06-01 09:00, 07-01 09:00, 08-03 09:00"),
        ("hourly at :15", "06-01 00:15, 06-01 01:15"),
        ("@daily", "06-02 00:00"),
        ("0 9 ? * mon", "06-01 09:00, 06-08 09:00"),
    ],
)
def test_words_give_the_times_that_they_name(text, times):
    timetable, moment = Timetable(parse_schedule(text), UTC), MONDAY
    for expected in times.split(", "):
        moment = timetable.next_after(moment)
        assert f"{moment:%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("", "Write it like this"),
        ("mondy at 9", 'Did you mean "monday"?'),
        ("daily at 25:00", "not a time of day"),
        ("daily at 9am EST", "Leave out the zone"),
        ("twice a day", "Say when"),
        ("weekly at 9", "Name the day"),
        ("every night at 11", '"am" or "pm"'),
        ("every 15", "Add a unit"),
        ("every 0s", "a second or more"),
        ("every 15m on weekdays", "during ="),
        ("every other monday", "either a gap"),
        ("32nd of the month", "No month has"),
        ("mondays at 9, fridays by 17:00", '"at" or "by" throughout'),
        ("0 0 30 2 *", "day of month"),
        ("0 0 9 * * *", "Leave out the seconds"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_a_cure(text, cure):
    with pytest.raises(ValueError, match="is not a schedule") as refusal:
        parse_schedule(text)
    assert cure in str(refusal.value)


WORDS = "every daily at by and , - 9 17:30 0 * */5 5pm noon last 1st day mon fri of the month L 2h"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_schedule_that_is_accepted_comes_due(text):
    try:
        schedule = parse_schedule(text)
    except ValueError as refusal:
        assert "is not a schedule" in str(refusal)
    else:
        assert Timetable(schedule, UTC).next_after(MONDAY) > MONDAY


@pytest.mark.parametrize(
    ("setting", "written", "dumped"),
    [
        (ScheduleSetting, "Weekdays at 9am", "Weekdays at 9am"),
        (DuringSetting, ["mon 9-17", "sat"], "mon 9-17; sat"),
        (HolidaysSetting, ["US", date(2026, 12, 24)], ["US", "2026-12-24"]),
    ],
)
def test_a_setting_dumps_to_text_that_reads_the_same(setting, written, dumped):
    adapter = TypeAdapter(setting)
    value = adapter.validate_python(written)
    assert adapter.dump_python(value, mode="json") == dumped
    assert adapter.validate_python(dumped) == value
