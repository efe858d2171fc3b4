"""What a week's figures do not show."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, select

from checks.conventions import Period
from checks.durations import duration_in_words
from checks.figures import Figures, Kind
from checks.findings import About
from checks.heartbeats.watch import Outcome, Pulse
from checks.spot_checks.settings import SpotCheck
from checks.words import count_of, shortened
from monitor.problems import UNCHECKED
from monitor.settings import Settings
from monitor.settings.model import Automation
from monitor.store.tables import Problem, SpotCheckRow

OVERDUE_AFTER = timedelta(hours=1)
LONGEST_REASON = 300


@dataclass(frozen=True, slots=True)
class Limit:
    text: str
    is_gap: bool = False
    """We ought to have seen it. Other limits come with the owner's own choices."""


def limits_of(
    automation: Automation,
    about: About,
    figures: Figures,
    pulse: Pulse | None,
    spot_checks: Mapping[str, SpotCheckRow],
    paused_for: timedelta,
    week: Period,
) -> Iterator[Limit]:
    if unknown := figures.runs[Outcome.UNKNOWN]:
        runs = count_of(unknown, "run")
        yield Limit(f"We cannot tell whether {runs} happened, since we could not look.", True)
    elif pulse is Pulse.UNKNOWN:
        yield Limit("We cannot tell whether its last run happened.", True)
    if paused_for:
        yield Limit(f"Paused for {duration_in_words(paused_for)}, and not checked in that time.")
    if figures.left_out:
        # The newest items of a sample are often still waiting, and that is no gap.
        has_gap = figures.week.items[Kind.UNCHECKED] > 0 or not figures.week.tally.judged
        yield Limit(figures.left_out, has_gap)
    for check in automation.spot_check:
        row = spot_checks.get(check.name) or SpotCheckRow(automation=about.name, name=check.name)
        its = f'The spot check "{check.name}"' if check.name else "The spot check"
        if not figures.by_spot_check[check.name].pool:
            yield _no_sample(its, check, row, about, week, has_run=figures.runs[Outcome.OK] > 0)
        if not check.items:
            yield Limit(f"{its} reads only the record, so rows that never arrived cannot be seen.")
    if not automation.spot_check:
        yield Limit("It has no spot check, so we cannot tell whether its work was right.")


def obstacles(session: Session, settings: Settings) -> dict[str, list[Limit]]:
    """Why single items cannot be checked at present. The reason may quote a customer's value."""
    found: dict[str, list[Limit]] = {name: [] for name in settings.automations}
    for problem in session.exec(select(Problem).where(Problem.cause == UNCHECKED)):
        if problem.automation in found:
            about = settings.about(problem.automation)
            discreet = f"Some items could not be checked. For why: {about.command('status')}"
            text = discreet if about.private else shortened(problem.message, LONGEST_REASON)
            found[about.name].append(Limit(text, True))
    return found


def time_within(periods: Iterable[Period], week: Period) -> timedelta:
    lengths = (min(end, week.end) - max(start, week.start) for start, end in periods)
    return sum((length for length in lengths if length > timedelta(0)), timedelta(0))


def _no_sample(
    its: str, check: SpotCheck, row: SpotCheckRow, about: About, week: Period, *, has_run: bool
) -> Limit:
    """Runs that went well with no look at their work are only a receipt, and so a gap."""
    if row.last_draw and row.last_draw > week.start:
        return Limit(f"{its} had nothing to check: no new items came in.")
    if check.takes_each_claim:
        return Limit(f"{its} had no claims to check this week.")
    did_not_run = f"{its} did not run this week" if row.last_draw else f"{its} has not run yet"
    if row.draw_at is None:
        return Limit(f"{did_not_run}.", has_run)
    is_overdue = week.end - row.draw_at > OVERDUE_AFTER
    due = f"It {'was' if is_overdue else 'is'} due on {about.when(row.draw_at)}"
    return Limit(f"{did_not_run}. {due}.", is_overdue or has_run)
