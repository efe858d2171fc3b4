"""When a pulled heartbeat's source is next worth reading."""

from datetime import datetime, timedelta

from checks.heartbeats.logs import ONE_RUN
from checks.heartbeats.timeline import Timeline
from checks.schedules import Timetable

SLOWEST_WHILE_SILENT = timedelta(hours=1)


def one_run(timetable: Timetable | None, now: datetime) -> timedelta:
    """How far apart two rows of the same run may be."""
    if timetable is None:
        return ONE_RUN
    due = timetable.next_after(now)
    return min(ONE_RUN, (timetable.every or timetable.next_after(due) - due) / 2)


def next_read(timeline: Timeline, poll: timedelta, *, has_news: bool, now: datetime) -> datetime:
    """`has_news` says that the source can show errors or new items between deadlines."""
    watch, timetable = timeline.watch, timeline.timetable
    regular = [now + poll] if has_news or timetable is None else []
    gap = timetable.next_after(now) - now if timetable and timetable.every else poll
    soonest = min(poll, gap)
    if watch.missed and watch.first_missed:
        silent_for = now - watch.first_missed - timeline.heartbeat.grace
        slowest = max(poll, SLOWEST_WHILE_SILENT)
        return min([*regular, now + min(max(silent_for, soonest), slowest)])
    if watch.unreadable or any(limit <= now for limit in timeline.limits):
        return now + soonest
    return min([*regular, *timeline.limits])
