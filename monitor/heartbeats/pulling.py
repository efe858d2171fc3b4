"""Reads the sources that a heartbeat depends on: its runs, and the items that should cause one."""

import contextlib
from dataclasses import replace
from datetime import datetime, timedelta

from checks.conventions import Period
from checks.heartbeats.logs import runs_in
from checks.heartbeats.polling import next_read, one_run
from checks.heartbeats.settings import Heartbeat
from checks.heartbeats.timeline import Timeline
from checks.heartbeats.watch import Watch
from checks.readings import CannotCheck, Request
from checks.runs import RunReading
from checks.spot_checks.items import periods_of
from monitor.heartbeats.judging import (
    heartbeat_of,
    judge_heartbeats,
    load_timelines,
    save_timelines,
    stored_timing,
)
from monitor.problems import UNREADABLE, Reader
from monitor.secrets import without_secrets
from monitor.settings import Settings
from monitor.store import Store
from monitor.store.runs import earliest_start

FIRST_LOOK_BACK = timedelta(days=7)
# Rows can show up a while after the time that they carry.
OVERLAP = timedelta(hours=1)


def is_pulled(heartbeat: Heartbeat) -> bool:
    return bool(heartbeat.source or heartbeat.after)


def read_time(timeline: Timeline, settings: Settings, now: datetime) -> datetime:
    heartbeat = timeline.heartbeat
    sources = [settings.sources[name] for name in (heartbeat.source, heartbeat.after) if name]
    poll = heartbeat.poll or max(source.usual_poll for source in sources)
    has_news = sources[0].keeps_runs or heartbeat.status or heartbeat.error or heartbeat.after
    return next_read(timeline, poll, has_news=bool(has_news), now=now)


def pull(store: Store, settings: Settings, name: str, now: datetime) -> None:
    with store.reading() as session:
        watch = load_timelines(session, settings, [name], {}, now)[name].watch
        timing = stored_timing(session, name)
        started = earliest_start(session, name, _runs_wanted_since(watch, now))
    reader, heartbeat = Reader(settings), heartbeat_of(settings, name)
    arrivals, reading = read_for(reader, heartbeat, watch, now, started)
    with store.writing() as session:
        if stored_timing(session, name) != timing:
            return  # It was edited, renamed or removed while we read.
        judge_heartbeats(session, settings, now)
        events = {name: list(reading.events)} if reading else {}
        timeline = load_timelines(session, settings, [name], events, now)[name]
        take_in(timeline, arrivals, reading, now)
        row = save_timelines(session, settings, {name: timeline}, now)[name]
        row.read_at = read_time(timeline, settings, now)
        reader.save(session, name, "heartbeat", now)


def read_for(
    reader: Reader,
    heartbeat: Heartbeat,
    watch: Watch,
    now: datetime,
    started: datetime | None = None,
) -> tuple[list[Period] | None, RunReading | None]:
    """Each is None when there is no such source, or it could not be read.

    A log is read back to `started`: without its start row, a finish would pass for another run.
    """
    arrivals = reading = None
    # Items first: read second, one could be newer than our list of runs, and look neglected.
    if heartbeat.after:
        with contextlib.suppress(CannotCheck), reader.using(heartbeat.after) as source:
            since = watch.last_run or now - FIRST_LOOK_BACK
            items = reader.read(source, Request(now, since=since))
            if items.incomplete:
                reader.blocked(source.name, UNREADABLE, items.incomplete)
            arrivals = list(filter(None, periods_of(items)))
    if heartbeat.source:
        since = _runs_wanted_since(watch, now)
        with contextlib.suppress(CannotCheck), reader.using(heartbeat.source) as source:
            if source.keeps_runs:
                reading = source.read_runs(since, watch.bookmark, now)
            else:
                columns = [name for name in (heartbeat.status, heartbeat.error) if name]
                rows = reader.read(source, Request(now, columns, min(since, started or since)))
                apart = one_run(heartbeat.timetable(reader.settings.timezone), now)
                reading = runs_in(rows, heartbeat.status, heartbeat.error, since, apart)
                if watch.last_run and reading.events and reading.events[-1].at < since:
                    # Long since counted, though its id may have expired.
                    news = [event for event in reading.events if event.at > watch.last_run]
                    reading = replace(reading, events=news)
            for event in reading.events:
                event.text = without_secrets(event.text)
            if reading.blind:
                reader.blocked(source.name, UNREADABLE, reading.blind)
    return arrivals, reading


def take_in(
    timeline: Timeline, arrivals: list[Period] | None, reading: RunReading | None, now: datetime
) -> None:
    watch, heartbeat = timeline.watch, timeline.heartbeat
    watch.unreadable = bool(
        (heartbeat.source and reading is None) or (heartbeat.after and arrivals is None)
    )
    if reading:
        timeline.take_reading(reading)
    if arrivals is not None:
        timeline.notice(arrivals)
    timeline.pass_time(now)


def _runs_wanted_since(watch: Watch, now: datetime) -> datetime:
    return watch.read_until - OVERLAP if watch.read_until else now - FIRST_LOOK_BACK
