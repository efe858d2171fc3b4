from datetime import UTC, datetime, timedelta

import pytest

from tests.standins.server import Reply, StandIn


class Log(StandIn):
    """Any service that lists rows."""

    def __init__(self):
        super().__init__()
        self.rows = []

    def answer(self, call):
        return self.rows


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr("checks.sources.api.sleep", lambda _: None)
    with Log() as standin:
        yield standin


def watch(world, log, *settings, names=("leads",)):
    heartbeats = "".join(
        f'[automations.{name}.heartbeat]\nsource = "log"\n' + "\n".join(settings) + "\n"
        for name in names
    )
    world.start(
        f'[sources.log]\ntype = "http"\nurl = "{log.url}"\ntime_column = "at"\n{heartbeats}'
    )
    return world.slack


def ran(world, log, status="ok", error="", **ago):
    log.rows.append({"at": world.ago(**ago), "status": status, "error": error})


DAILY = 'schedule = "daily at 09:00"'
FEED = ('schedule = "every 1d"', 'status = "status"', 'error = "error"')
NINE = datetime(2026, 6, 2, 9, tzinfo=UTC)


def test_the_newest_row_shows_a_run_for_one_read_a_day(world, log):
    slack = watch(world, log, DAILY)
    for day in range(5):
        world.advance_to(NINE + timedelta(days=day, minutes=1))
        ran(world, log)
    world.advance(hours=1)
    assert (world.state("leads"), slack.titles, len(log.calls)) == ("ok", [], 6)
    assert world.runs("leads") == {"ok": 5}


def test_silence_is_read_less_and_less_often_and_recovers(world, log):
    ran(world, log, hours=3)
    slack = watch(world, log, DAILY)
    world.advance_to(NINE + timedelta(hours=12))
    assert slack.titles == ["leads has gone silent"]
    assert len(log.calls) < 20
    ran(world, log)
    world.advance(hours=1)
    assert slack.titles[1:] == ["leads has recovered"]


def test_one_that_stopped_before_we_came_is_silent_at_once(world, log):
    ran(world, log, days=30)
    slack = watch(world, log, DAILY)
    assert slack.titles == ["leads has gone silent"]


def test_errors_from_before_we_came_are_counted_but_are_no_news(world, log):
    ran(world, log, "error", "old trouble", hours=5)
    ran(world, log, hours=2)
    slack = watch(world, log, *FEED)
    assert (world.runs("leads"), slack.titles) == ({"failed": 1, "ok": 1}, [])


def test_an_error_between_two_polls_is_told_though_it_has_passed(world, log):
    ran(world, log, hours=2)
    slack = watch(world, log, *FEED)
    world.advance(minutes=5)
    ran(world, log, "error", "CRM said no", minutes=2)
    ran(world, log)
    world.advance(hours=3)
    assert slack.titles == ["leads failed", "leads has recovered"]
    assert "CRM said no" in slack.texts[0]
    assert world.runs("leads") == {"failed": 1, "ok": 2}


def test_a_dead_source_blames_no_automation_and_makes_one_message(world, log):
    ran(world, log, hours=3)
    slack = watch(world, log, DAILY, names=("a", "b", "c"))
    log.fault = Reply("no", 401)
    world.advance_to(NINE + timedelta(minutes=1))
    ran(world, log)
    world.advance(hours=3)
    assert (world.state("a"), slack.titles) == ("unknown", ['We cannot read "log"'])
    log.fault = None
    world.advance(hours=1)
    assert (world.state("a"), slack.titles[1:]) == ("ok", ['We can read "log" again'])


def test_runs_during_our_absence_are_judged_afterwards(world, log):
    ran(world, log, hours=3)
    slack = watch(world, log, DAILY)
    log.rows += [{"at": (NINE + timedelta(days=day)).isoformat()} for day in (0, 1)]
    world.restart(days=2)
    assert (world.runs("leads"), slack.titles) == ({"ok": 3}, ["recordcheck was off for 2 days"])


def follow_signups(world, log):
    world.start(f"""
        [sources.signups]
        type = "http"
        url = "{log.url}"
        time_column = "at"
        [automations.leads.heartbeat]
        after = "signups"
        grace = "30m"
    """)
    return world.slack


def test_a_quiet_day_is_fine_for_work_that_runs_on_events(world, log):
    ran(world, log, days=3)
    slack = follow_signups(world, log)
    world.advance(hours=2)
    ran(world, log)
    world.advance(seconds=20)
    world.ping("leads")
    world.advance(hours=12)
    assert (world.state("leads"), slack.titles) == ("ok", [])


def test_an_item_with_no_run_after_it_is_a_dead_trigger(world, log):
    slack = follow_signups(world, log)
    world.ping("leads")
    world.advance(minutes=7)
    ran(world, log)
    world.advance(minutes=29)
    assert (world.state("leads"), slack.titles) == ("late", [])
    world.advance(hours=3)
    assert slack.titles == ["leads has gone silent"]
    assert 'waiting in "signups"' in slack.texts[0]
    world.ping("leads")
    assert slack.titles[1:] == ["leads has recovered"]
    assert world.runs("leads") == {"ok": 2, "missed": 1}
