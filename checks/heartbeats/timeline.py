"""Moves one heartbeat through time: runs start, finish, fail and overrun."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from checks.conventions import Period
from checks.heartbeats.settings import Heartbeat
from checks.heartbeats.slots import Circumstances, Slots
from checks.heartbeats.watch import Outcome, Pulse, Run, Watch
from checks.heartbeats.wording import gist_of
from checks.runs import ROW_ID, SWITCHED_OFF, RunEvent, RunReading, Signal

# Some senders use one id for every run. Past this, or once the next run is due, it means a new run.
REPEATS_WITHIN = timedelta(hours=1)
# A platform reports its own crashes, so its runs need no tight limit.
PULLED_RUNTIME = timedelta(days=1)
ERRORS_OVER_AFTER = timedelta(hours=12)


class Timeline(Slots):
    def __init__(
        self, heartbeat: Heartbeat, watch: Watch, runs: Iterable[Run], around: Circumstances
    ) -> None:
        """`runs` are those still running, and those whose ids the coming events name."""
        super().__init__(heartbeat, watch, around)
        self.longest_run = heartbeat.max_runtime or (
            PULLED_RUNTIME if heartbeat.source else heartbeat.grace
        )
        in_order = sorted(runs, key=lambda run: run.at)
        self.by_id = {run.run_id: run for run in in_order if run.run_id}
        self.running = {run.run_id: run for run in in_order if run.outcome is Outcome.RUNNING}
        self.errors: dict[str, Watch] = {}
        """In a feed of errors alone, how things stood at each different one, by its gist."""
        self.lapse: Watch | None = None
        """How things stood when a run first cleared a problem, which must not go untold."""
        self.is_let_off = False
        """An edit has ended its problem, which is no recovery."""

    @property
    def run_limit(self) -> datetime | None:
        """When the oldest unfinished run will have taken too long."""
        oldest = next(iter(self.running.values()), None)
        return oldest.at + self.longest_run if oldest else None

    @property
    def has_only_errors(self) -> bool:
        """Such as a mailbox of error mails, which may speak for several automations."""
        return not (self.watch.last_success or self.expects_runs)

    @property
    def error_limit(self) -> datetime | None:
        """When to let go of a failure that no success will ever clear, so that the next is told."""
        failure = self.watch.last_failure
        return failure.at + ERRORS_OVER_AFTER if failure and self.has_only_errors else None

    @property
    def limits(self) -> list[datetime]:
        """The moments at which time alone will change something."""
        return list(filter(None, [self.deadline, self.run_limit, self.error_limit]))

    def has_failed(self, watch: Watch) -> bool:
        """Whether enough runs in a row had failed for the owner to be told."""
        return watch.failures >= self.heartbeat.failures_before_alert

    def follow_edit(self, now: datetime) -> None:
        """Count from now, and let go of what the new settings no longer ask for."""
        watch, source = self.watch, self.heartbeat.source
        if not self.expects_runs:
            self.is_let_off = bool(watch.missed or watch.unknown)
            watch.missed = watch.unknown = 0
            if not source and (watch.due or watch.source):
                self.is_let_off, watch.failures, watch.last_failure = True, 0, None
        if source != watch.source:
            self.is_let_off |= watch.trouble is not None
            watch.source, watch.bookmark, watch.read_until = source, "", None
            watch.trouble = watch.blind = None
        watch.unreadable &= bool(source or self.heartbeat.after)
        self.start_from(now)

    def take(self, event: RunEvent, *, pulled: bool = False) -> None:
        self.pass_time(event.at)
        if event.signal is Signal.LOG:
            self._keep(Run(event.at, Outcome.LOG, text=event.text))
        elif event.signal is Signal.START:
            self._start(event, pulled)
        else:
            self._finish(event, pulled)

    def take_reading(self, reading: RunReading) -> None:
        watch = self.watch
        # What a first reading shows is history: it sets the scene, and is not news itself.
        is_history = watch.read_until is None and bool(reading.events)
        watch.read_until, watch.bookmark = reading.as_of, reading.bookmark
        watch.trouble, watch.blind = reading.trouble, reading.blind
        if is_history:
            watch.due = None
        signs = sorted(reading.signs_of_life, reverse=True)
        for event in sorted(reading.events, key=lambda event: event.at):
            while signs and signs[-1] < event.at:
                self.pass_time(sign := signs.pop())
                self._fill_slot(sign)
            self.take(event, pulled=True)
        if is_history:
            self._pass_over_history(reading.as_of)
            self.start_from(watch.last_run or watch.since)
            self._fill_slot(watch.last_run or watch.since)

    def pass_time(self, until: datetime) -> None:
        watch = self.watch
        if self.heartbeat.source:
            until = min(until, watch.read_until or watch.since)
        while (limit := self.run_limit) and limit <= until:
            self._overrun(limit)
        self._let_go_of_errors(until)
        self._pass_deadlines(until)

    def pulse(self, now: datetime) -> Pulse:
        watch = self.watch
        if any(pause.start <= now < pause.end for pause in self.around.pauses):
            return Pulse.PAUSED
        if watch.trouble and watch.trouble.cause == SWITCHED_OFF:
            return Pulse.SILENT
        back = watch.last_run and watch.last_missed and watch.last_run > watch.last_missed
        if watch.missed and not (self.running and back):
            return Pulse.SILENT
        if watch.failures or watch.trouble:
            return Pulse.FAILING
        overdue_but_unread = self.deadline is not None and self.deadline <= now
        if watch.unknown or watch.unreadable or overdue_but_unread:
            return Pulse.UNKNOWN
        if self.running:
            return Pulse.RUNNING
        if watch.due and watch.due <= now:
            return Pulse.LATE
        return Pulse.OK if watch.last_success else Pulse.NEW

    def _pass_over_history(self, now: datetime) -> None:
        self._let_go_of_errors(now)
        self.lapse = None
        self.errors = {
            gist: then
            for gist, then in self.errors.items()
            if self.error_limit and then.last_run and then.last_run > now - ERRORS_OVER_AFTER
        }

    def _start(self, event: RunEvent, pulled: bool) -> None:
        if event.run_id and self._known(event, pulled):
            return
        filled = self._fill_slot(event.at)
        # Starts without an id cannot be told apart, so the first of them is the one timed.
        if event.run_id not in self.running:
            run = Run(event.at, Outcome.RUNNING, event.run_id, event.at, filled_slot=filled)
            run.link = event.link
            self.running[event.run_id] = run
            self._keep(run)

    def _finish(self, event: RunEvent, pulled: bool) -> None:
        least = self.heartbeat.min_items
        idle = least is not None and event.items is not None and event.items < least
        failed = event.signal is Signal.FAIL or idle
        run = self._known(event, pulled) or self._unpaired(event) or Run(event.at, Outcome.RUNNING)
        overran = run.cause == "overran"
        if run.outcome is Outcome.FAILED and not overran:
            return
        if run.outcome is Outcome.OK and not failed:
            return
        if self.running.get(run.run_id) is run:
            del self.running[run.run_id]
        if not run.filled_slot and run.outcome is not Outcome.OK:
            run.filled_slot = self._fill_slot(event.at)
        run.at, run.run_id = event.at, event.run_id or run.run_id
        run.link, run.items = event.link or run.link, event.items
        run.outcome = Outcome.FAILED if failed or overran else Outcome.OK
        if failed:
            run.text = event.text
            run.cause = (event.cause or "error") if event.signal is Signal.FAIL else "did_nothing"
        elif overran:
            run.cause = "finished_late"
        self._keep(run)
        self._settle(run, failed)

    def _known(self, event: RunEvent, pulled: bool) -> Run | None:
        run = self.by_id.get(event.run_id) if event.run_id else None
        if run is None or pulled or run.outcome is Outcome.RUNNING or run.cause == "overran":
            return run
        next_is_due = self.watch.opens is not None and run.at < self.watch.opens <= event.at
        return None if next_is_due or event.at > run.at + REPEATS_WITHIN else run

    def _unpaired(self, event: RunEvent) -> Run | None:
        """The start that a finish belongs to, when the two do not share an id."""
        if event.run_id and event.run_id.startswith(ROW_ID):
            row = event.run_id.rpartition("@")[0] + "@"
            return next(
                (run for key, run in self.running.items() if str(key).startswith(row)), None
            )
        if None in self.running or event.run_id:
            return self.running.get(None)
        return next(reversed(self.running.values()), None)

    def _settle(self, run: Run, failed: bool) -> None:
        watch = self.watch
        watch.last_run = max(run.at, watch.last_run or run.at)
        if failed:
            watch.failures += 1
            watch.last_failure = replace(run)
            if self.has_only_errors and self.has_failed(watch):
                self.errors[gist_of(run.text)] = replace(watch)
        elif watch.last_failure and run.at < watch.last_failure.at:
            return
        elif watch.missed and run.at < watch.last_run:
            return  # It showed up late, and says nothing of the silence that came after it.
        else:
            self._clear_failures()
            watch.last_success = max(run.at, watch.last_success or run.at)
        watch.missed = watch.unknown = 0

    def _let_go_of_errors(self, until: datetime) -> None:
        if (limit := self.error_limit) and limit <= until:
            self._clear_failures()

    def _clear_failures(self) -> None:
        watch = self.watch
        if watch.missed or self.has_failed(watch):
            self.lapse = self.lapse or replace(watch)
        watch.failures, watch.last_failure = 0, None

    def _overrun(self, limit: datetime) -> None:
        run = self.running.pop(next(iter(self.running)))
        self._keep(run)
        if self._could_not_see(Period(run.at, limit)):
            run.outcome = Outcome.UNKNOWN
            self.watch.unknown += 1
        else:
            run.outcome, run.cause = Outcome.FAILED, "overran"
            self._settle(run, failed=True)

    def _keep(self, run: Run) -> None:
        super()._keep(run)
        if run.run_id:
            self.by_id[run.run_id] = run
