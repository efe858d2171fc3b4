"""The monitor's own recurring work. One that was missed is caught up once."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session

from checks.schedules import Schedule, Timetable, parse_schedule
from monitor.alerts.all_clear import post_all_clear
from monitor.expiry import expire
from monitor.reports import prepare_report
from monitor.settings import Settings
from monitor.store import Store
from monitor.store.tables import Appointment

Preparation = Callable[[Store, Settings, datetime], Callable[[Session], None]]


@dataclass(frozen=True, slots=True)
class Routine:
    schedule: Callable[[Settings], Schedule | None]
    prepare: Preparation
    """Does the slow part, and gives the part that needs the transaction."""


def _at_once(do: Callable[[Session, Settings, datetime], None]) -> Preparation:
    return lambda _, settings, now: lambda session: do(session, settings, now)


ROUTINES = {
    "the report": Routine(lambda settings: settings.report.schedule, prepare_report),
    "the all-clear": Routine(lambda settings: settings.all_clear, _at_once(post_all_clear)),
    "the tidying": Routine(lambda _: parse_schedule("daily at 03:30"), _at_once(expire)),
}


def make_appointments(session: Session, settings: Settings, now: datetime) -> None:
    for name, routine in ROUTINES.items():
        schedule, appointment = routine.schedule(settings), session.get(Appointment, name)
        if schedule:
            timing = f"{schedule.text} {settings.timezone}"
            timetable = Timetable(schedule, settings.timezone)
            # Only a clock that ran ahead can have put it off for longer than this.
            furthest = timetable.next_after(now + timedelta(minutes=1))
            if not appointment or appointment.timing != timing or appointment.due > furthest:
                session.merge(Appointment(name=name, timing=timing, due=timetable.next_after(now)))
        elif appointment:
            session.delete(appointment)


def keep_appointment(store: Store, settings: Settings, name: str, now: datetime) -> None:
    routine = ROUTINES[name]
    finish = routine.prepare(store, settings, now)
    with store.writing() as session:
        schedule, appointment = routine.schedule(settings), session.get(Appointment, name)
        if schedule and appointment and appointment.due <= now:
            appointment.due = Timetable(schedule, settings.timezone).next_after(now)
            finish(session)
