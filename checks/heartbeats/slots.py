"""The times at which runs are due. Each is filled by a run, or passes without one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from checks.conventions import Period
from checks.heartbeats.settings import Heartbeat
from checks.heartbeats.watch import Outcome, Run, Watch
from checks.schedules import working_deadline

# Being off excuses a missed ping once it covers this share of the run's window, or this long,
# or the very moment when the run was due and for longer than a short restart.
REAL_SHARE = 0.25
REAL_ABSENCE = timedelta(hours=1)
SHORT_RESTART = timedelta(minutes=1)
MOST_SLOTS_AT_ONCE = 10_000
NO_TIME = timedelta(0)


@dataclass(frozen=True, slots=True)
class Circumstances:
    zone: tzinfo
    absences: Sequence[Period] = ()
    """When we could not have received a ping."""
    pauses: Sequence[Period] = ()


class Slots:
    def __init__(self, heartbeat: Heartbeat, watch: Watch, around: Circumstances) -> None:
        self.heartbeat, self.watch, self.around = heartbeat, watch, around
        self.timetable = heartbeat.timetable(around.zone)
        self.changed: dict[int, Run] = {}

    @property
    def expects_runs(self) -> bool:
        return bool(self.timetable or self.heartbeat.after)

    @property
    def deadline(self) -> datetime | None:
        return self.watch.due and self.watch.due + self.heartbeat.grace

    def start_from(self, moment: datetime) -> None:
        """Expect the first run after `moment`."""
        self._expect(self.timetable.next_after(moment) if self.timetable else None)

    def follow_clock(self, now: datetime) -> None:
        """After a clock that ran ahead is put right, wait for no time that it made up."""
        watch, timetable, soon = self.watch, self.timetable, now + SHORT_RESTART
        if watch.last_run and watch.last_run > soon:
            watch.last_run = now
        if watch.last_failure and watch.last_failure.at > soon:
            watch.last_failure.at = now
        # Today's run may have come early, so the next but one can rightly be due.
        if timetable and watch.due and watch.due > timetable.next_after(timetable.next_after(soon)):
            self.start_from(now)

    def notice(self, arrivals: Iterable[Period]) -> None:
        """For `after`: expect a run for the oldest item that none has followed."""
        watch, heartbeat = self.watch, self.heartbeat
        handled = watch.last_run or watch.since
        if heartbeat.source and not handled.microsecond:
            # Its source writes times to the second or the minute, so the run may have been later.
            handled = handled.replace(second=handled.second or 59, microsecond=999_999)
        handled = max(handled, watch.items_judged_until or handled)
        waiting = min((each for each in arrivals if each.start > handled), default=None)
        watch.opens = waiting and waiting.start
        watch.due = waiting and working_deadline(
            waiting.end, NO_TIME, self.around.zone, heartbeat.holidays, heartbeat.during
        )

    def _pass_deadlines(self, until: datetime) -> None:
        watch = self.watch
        for _ in range(MOST_SLOTS_AT_ONCE):
            if watch.due is None or watch.due + self.heartbeat.grace > until:
                return
            self._count(watch.due, self._pass_slot(watch.due))
        self.start_from(until)

    def _fill_slot(self, at: datetime) -> bool:
        watch, timetable = self.watch, self.timetable
        watch.last_run = max(at, watch.last_run or at)
        if watch.due is None or watch.opens is None:
            return False
        if timetable and timetable.every:
            self._expect(max(watch.due, timetable.next_after(watch.last_run)))
            return False  # Its finish moves the next one on again.
        if at < watch.opens:
            return False
        # With a grace longer than the gap, a skipped slot would otherwise put every later
        # run one slot behind, until months of small skips added up to a false alarm.
        ahead_of_source = self.heartbeat.source and at > (watch.read_until or watch.since)
        while timetable and timetable.next_after(watch.due) <= at:
            if ahead_of_source:
                self.start_from(watch.due)  # The next read may well show that slot's run.
            else:
                self._pass_slot(watch.due)
        self.start_from(watch.due)
        return True

    def _pass_slot(self, due: datetime) -> Outcome:
        watch, deadline = self.watch, due + self.heartbeat.grace
        if any(pause.start <= deadline and due <= pause.end for pause in self.around.pauses):
            outcome = Outcome.PAUSED
        elif self._could_not_see(Period(max(watch.opens or due, watch.since), deadline), due):
            outcome = Outcome.UNKNOWN
        else:
            outcome = Outcome.MISSED
        self._keep(Run(due, outcome))
        watch.items_judged_until = deadline
        self.start_from(due)
        return outcome

    def _count(self, due: datetime, outcome: Outcome) -> None:
        watch = self.watch
        if outcome is Outcome.UNKNOWN:
            watch.unknown += 1
        elif outcome is Outcome.MISSED:
            watch.first_missed = watch.first_missed if watch.missed else due
            watch.last_missed = due
            watch.missed += 1

    def _could_not_see(self, window: Period, due: datetime | None = None) -> bool:
        if self.heartbeat.source:
            return self.watch.blind is not None
        if self.watch.hears_while_off:
            return False
        away = NO_TIME
        for absence in self.around.absences:
            overlap = min(absence.end, window.end) - max(absence.start, window.start)
            if overlap >= SHORT_RESTART and due and absence.start <= due <= absence.end:
                return True
            away += max(overlap, NO_TIME)
        length = window.end - window.start
        return away > NO_TIME and away >= min(length * REAL_SHARE, REAL_ABSENCE)

    def _expect(self, due: datetime | None) -> None:
        self.watch.due = due
        self.watch.opens = self.timetable.opens(due) if self.timetable and due else None

    def _keep(self, run: Run) -> None:
        self.changed[id(run)] = run
