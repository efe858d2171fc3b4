from datetime import UTC, datetime, timedelta

import pytest

from checks.heartbeats.logs import runs_in
from checks.readings import CannotCheck, Reading, Row
from checks.runs import Signal

NOW = datetime(2026, 3, 9, 12, tzinfo=UTC)
SINCE = NOW - timedelta(days=2)


def read(*lines, header="When", status=None, error=None, **facts):
    columns = header.split(",")
    rows = [Row(dict(zip(columns, line.split(","), strict=True))) for line in lines]
    reading = Reading("log", columns, rows, **{"as_of": NOW, "time_column": "When", **facts})
    return runs_in(reading, status, error, SINCE)


def logged(*lines, **facts):
    return read(*lines, header="When,Status,Error", status="status", error="error", **facts)


def ids(reading):
    return [event.run_id for event in reading.events]


def test_rows_written_close_together_are_one_run():
    events = read("2026-03-09 09:00", "2026-03-09 09:04", "2026-03-09 11:00").events
    assert [(f"{event.at:%H:%M}", event.items) for event in events] == [("09:04", 2), ("11:00", 1)]


def test_a_run_keeps_its_id_until_a_newer_row_joins():
    first = ids(read("2026-03-09 09:00"))
    assert ids(read("2026-03-09 09:00", as_of=NOW + timedelta(hours=1))) == first
    assert ids(read("2026-03-09 09:00", "2026-03-09 09:01")) != first


def test_of_old_runs_only_the_newest_is_given():
    (event,) = read("2025-01-02 09:00", "2025-01-01 09:00").events
    assert event.at == datetime(2025, 1, 2, 9, tzinfo=UTC)


def test_a_time_in_the_future_is_no_run():
    reading = read("2026-03-09 12:01", "2026-03-10")
    assert reading.events == []
    assert "2 rows dated in the future" in reading.warnings[0]


def test_todays_bare_date_counts_as_of_now_and_once():
    today, tomorrow = read("2026-03-09"), read("2026-03-09", as_of=NOW + timedelta(days=1))
    assert today.events[0].at == NOW
    assert ids(today) == ids(tomorrow)


def test_a_zone_in_the_header_is_applied():
    header = "When (UTC+2)"
    assert read("2026-03-09 09:00", header=header, time_column=header).events[0].at.hour == 7


@pytest.mark.parametrize(
    ("status", "error", "signal"),
    [
        ("Success", "", Signal.SUCCESS),
        ("✅ done", "None", Signal.SUCCESS),
        ("finished with 0 errors", "", Signal.SUCCESS),
        ("200", "", Signal.SUCCESS),
        ("FAILED", "", Signal.FAIL),
        ("not sent", "", Signal.FAIL),
        ("completed with errors", "", Signal.FAIL),
        ("ok", "Timed out", Signal.FAIL),
        ("", "Timed out", Signal.FAIL),
        ("In progress", "", Signal.START),
    ],
)
def test_each_row_of_a_log_is_a_run(status, error, signal):
    assert [event.signal for event in logged(f"2026-03-09 09:00,{status},{error}").events] == [
        signal
    ]


def test_a_logged_error_is_told_without_its_token():
    (event,) = logged("2026-03-09 09:00,error,refused token=abc123").events
    assert event.text == "refused token=[hidden]"


@pytest.mark.parametrize("status", ["purple", ""])
def test_an_unknown_status_is_never_a_success(status):
    reading = logged(f"2026-03-09 09:00,{status},")
    assert reading.events == []
    assert "cannot tell" in reading.blind


def test_an_old_unknown_status_excuses_nothing():
    assert logged("2025-01-01 09:00,purple,", "2026-03-09 09:00,ok,").blind is None


def test_rows_of_the_same_minute_are_separate_runs_with_lasting_ids():
    two, three = (ids(logged(*["2026-03-09 09:00,ok,"] * count)) for count in (2, 3))
    assert len(set(three)) == 3
    assert three[:2] == two


def test_a_run_id_column_names_the_run():
    assert ids(read("2026-03-09 09:00,ok,77", header="When,Status,Run ID", status="Status")) == [
        "77"
    ]


def test_a_finish_in_a_row_of_its_own_ends_the_start_before_it():
    start, finish = ids(logged("2026-03-09 09:00,started,", "2026-03-09 09:10,done,"))
    assert start == finish


def test_without_a_time_column_the_last_change_is_the_run():
    assert [event.at for event in read("x", time_column=None, changed_at=SINCE).events] == [SINCE]


def test_with_no_time_at_all_the_cure_is_named():
    with pytest.raises(CannotCheck, match="time_column"):
        read("x", time_column=None)


@pytest.mark.parametrize("cell", ["soon", ""])
def test_a_column_without_times_cannot_be_checked(cell):
    with pytest.raises(CannotCheck, match='"When"'):
        read(cell)


def test_only_an_unreadable_newest_row_excuses_silence():
    assert "soon" in read("2026-03-09 09:00", "soon").blind
    assert read("soon", "2026-03-09 09:00").blind is None


def test_a_reading_that_may_lack_rows_is_blind():
    assert read("2026-03-09 09:00", incomplete="Cut off.").blind == "Cut off."


def test_an_unknown_column_cannot_be_checked():
    with pytest.raises(CannotCheck, match="Status"):
        read("2026-03-09 09:00,ok", header="When,Status", status="Statos")


def test_a_record_that_is_written_anew_is_a_new_run():
    def id_at(time):
        row = Row({"When": f"2026-03-09 {time}", "Status": "ok"}, id="rec1")
        reading = Reading("log", list(row.cells), [row], NOW, time_column="When")
        return ids(runs_in(reading, "Status", None, SINCE))

    assert id_at("09:00") == id_at("09:00") != id_at("10:00")


def test_overlapping_runs_without_ids_each_find_a_finish():
    words = ("started", "started", "done", "done")
    found = ids(logged(*(f"2026-03-09 09:0{n},{word}," for n, word in enumerate(words))))
    assert len(set(found)) == 2
