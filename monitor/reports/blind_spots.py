"""What a week's figures do not show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo

from sqlmodel import Session, col, func, select

from checks.conventions import Period
from checks.durations import duration_in_words
from checks.figure_words import left_out, left_out_earlier
from checks.figures import Figures, Kind
from checks.findings import About
from checks.heartbeats.watch import Outcome, Pulse
from checks.spot_checks.settings import SpotCheck
from checks.words import count_of, moment_in_words, shortened
from monitor.problems import STALE, UNCHECKED
from monitor.settings import Settings
from monitor.settings.model import Automation
from monitor.store.tables import Incident, Problem, SpotCheckRow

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
    if undecided := left_out(figures):
        # The newest items of a sample are often still waiting, and that is no gap.
        has_gap = figures.week.items[Kind.UNCHECKED] > 0 or not figures.week.tally.judged
        yield Limit(undecided, has_gap)
    if undecided := left_out_earlier(figures):
        yield Limit(undecided)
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


def past_outages(session: Session, settings: Settings, week: Period) -> dict[str, list[Limit]]:
    """Sources that we lost sight of for a while. No gap, since their checks caught up after."""
    # An incident that flaps stays open for some time after its source is back.
    ended = func.coalesce(Incident.fine_since, Incident.closed_at)
    query = select(Incident, ended).where(col(Incident.subject).startswith("source:"))
    outages: dict[tuple[str, str], list[Period]] = defaultdict(list)
    readers: dict[str, list[str]] = {}
    for incident, end in session.exec(query.where(ended > week.start).order_by(col(Incident.id))):
        source = incident.subject.removeprefix("source:")
        outages[source, incident.cause].append(Period(incident.opened_at, end))
        readers[source] = incident.automations
    found: dict[str, list[Limit]] = defaultdict(list)
    for (source, cause), periods in outages.items():
        for name in readers[source]:
            found[name].append(_outage(source, cause, periods, settings.timezone))
    return found


def time_within(periods: Iterable[Period], week: Period) -> timedelta:
    lengths = (min(end, week.end) - max(start, week.start) for start, end in periods)
    return sum((length for length in lengths if length > timedelta(0)), timedelta(0))


def _outage(source: str, cause: str, periods: Sequence[Period], zone: tzinfo) -> Limit:
    what = f'"{source}" was out of date' if cause == STALE else f'We could not read "{source}"'
    start, end = moment_in_words(periods[0].start, zone), moment_in_words(periods[-1].end, zone)
    if len(periods) > 1:
        return Limit(f"{what} {len(periods):,} times between {start} and {end}.")
    if start == end:
        return Limit(f"{what} for a moment on {start}.")
    return Limit(f"{what} from {start} until {end}.")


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
