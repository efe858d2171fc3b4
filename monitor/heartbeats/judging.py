"""Judges heartbeats: stored pings and pulled runs in, runs and incidents out."""

from collections.abc import Collection
from datetime import datetime

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from checks.heartbeats.settings import Heartbeat
from checks.heartbeats.slots import Circumstances
from checks.heartbeats.stories import findings_of, subject_of
from checks.heartbeats.timeline import Timeline
from checks.heartbeats.watch import Outcome, Watch
from checks.runs import RunEvent
from monitor.alerts.incidents import drop_incident, report_findings
from monitor.presence import tell_of_absence
from monitor.settings import Settings
from monitor.store import runs
from monitor.store.absences import absences, pauses
from monitor.store.tables import Ping, WatchRow

WATCH = TypeAdapter(Watch)
ERRORS_ONLY = Heartbeat()


def heartbeat_of(settings: Settings, automation: str) -> Heartbeat:
    """An automation with no heartbeat settings may still report its errors."""
    return settings.automations[automation].heartbeat or ERRORS_ONLY


def judge_heartbeats(session: Session, settings: Settings, now: datetime) -> None:
    """Take in the pings that have come, and act on the deadlines that have passed."""
    inbox = runs.read_inbox(session)
    due = session.exec(select(WatchRow.automation).where(col(WatchRow.judge_at) <= now)).all()
    timelines = caught_up(session, settings, {*due, *inbox.events}, inbox, now)
    session.exec(delete(Ping).where(col(Ping.id) <= inbox.last_id))
    save_timelines(session, settings, timelines, now)
    unseen = [
        name
        for name, timeline in timelines.items()
        if not timeline.heartbeat.source
        and any(run.outcome is Outcome.UNKNOWN for run in timeline.changed.values())
    ]
    tell_of_absence(session, settings, unseen, now)


def caught_up(
    session: Session, settings: Settings, names: Collection[str], inbox: runs.Inbox, now: datetime
) -> dict[str, Timeline]:
    """Where these heartbeats stand, with the inbox taken in. Stores nothing."""
    timelines = load_timelines(session, settings, names, inbox.events, now)
    for name, timeline in timelines.items():
        timeline.watch.hears_while_off = inbox.direct.get(name, timeline.watch.hears_while_off)
        for event in inbox.events.get(name, ()):
            timeline.take(event)
        timeline.pass_time(inbox.more_at or now)
    return timelines


def load_timelines(
    session: Session,
    settings: Settings,
    names: Collection[str],
    events: dict[str, list[RunEvent]],
    now: datetime,
) -> dict[str, Timeline]:
    names = [name for name in settings.automations if name in names]
    if not names:
        return {}
    stored = select(WatchRow.automation, WatchRow.state).where(col(WatchRow.automation).in_(names))
    watches = {name: WATCH.validate_json(state) for name, state in session.exec(stored)}
    unfinished = runs.unfinished_runs(session, names)
    earliest = min(
        [now]
        + [watch.opens for watch in watches.values() if watch.opens]
        + [run.at for each in unfinished.values() for run in each]
    )
    away, paused = absences(session, earliest, now), pauses(session, earliest)
    timelines = {}
    for name in names:
        heartbeat, watch = heartbeat_of(settings, name), watches.get(name) or Watch(since=now)
        run_ids = {event.run_id for event in events.get(name, ()) if event.run_id}
        known = [*unfinished.get(name, ()), *runs.finished_runs(session, name, run_ids)]
        around = Circumstances(settings.timezone, away, paused.get(name, ()))
        timelines[name] = timeline = Timeline(heartbeat, watch, known, around)
        timing = _timing(heartbeat, settings)
        if watch.timing != timing:
            watch.timing = timing
            timeline.follow_edit(now)
    return timelines


def save_timelines(
    session: Session, settings: Settings, timelines: dict[str, Timeline], now: datetime
) -> dict[str, WatchRow]:
    stored = session.exec(select(WatchRow).where(col(WatchRow.automation).in_(timelines)))
    rows = {row.automation: row for row in stored}
    findings = []
    for name, timeline in timelines.items():
        watch, heartbeat = timeline.watch, timeline.heartbeat
        row = rows.get(name) or rows.setdefault(name, WatchRow(automation=name, state=""))
        row.state = WATCH.dump_json(watch).decode()
        row.due, row.deadline = watch.due, None if watch.missed else timeline.deadline
        limits = [] if heartbeat.source else timeline.limits
        pause_ends = [pause.end for pause in timeline.around.pauses if pause.end > now]
        row.judge_at = min([*limits, *pause_ends], default=None)
        session.add(row)
        runs.save_runs(session, name, timeline.changed.values())
        if timeline.is_let_off:
            drop_incident(session, subject_of(name), now)
        findings += findings_of(timeline, settings.about(name), now)
    report_findings(session, settings, findings, now)
    return rows


def stored_timing(session: Session, automation: str) -> str | None:
    row = session.get(WatchRow, automation)
    return WATCH.validate_json(row.state).timing if row else None


def _timing(heartbeat: Heartbeat, settings: Settings) -> str:
    shaping = {"schedule", "after", "holidays", "during", "source"}
    return f"{settings.timezone} {heartbeat.model_dump_json(include=shaping, exclude_none=True)}"
