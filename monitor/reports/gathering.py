"""Puts a report together, from the database alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session, func, select

from checks.conventions import Period
from checks.durations import duration_in_words
from checks.figure_words import percent, percent_beside, run_faults
from checks.figures import Figures, Kind
from checks.heartbeats.watch import Outcome
from checks.spot_checks.settings import SpotCheck
from checks.words import listed
from monitor.agents.tasks import open_tasks
from monitor.presence import WORTH_MENTIONING
from monitor.reports.blind_spots import Limit, limits_of, obstacles, past_outages, time_within
from monitor.reports.concerns import concerns_of
from monitor.reports.report import BlindSpot, Entry, Mark, Report
from monitor.review.links import automation_path, page_link
from monitor.settings import Settings
from monitor.settings.model import Automation
from monitor.spot_checks.rates import figures_of_each, is_sampled, weeks_before
from monitor.standing import standing
from monitor.store.absences import absences, paused_until, pauses
from monitor.store.tables import SpotCheckRow, Uptime


def gather(session: Session, settings: Settings, now: datetime) -> Report:
    names, week = list(settings.automations), Period(weeks_before(now, 1, settings.timezone), now)
    figures = figures_of_each(session, settings, names, now)
    current = standing(session, settings, now, items=[])
    tasks = open_tasks(session, settings, names, now)
    concerns = concerns_of(session, settings, current, figures, tasks, now)
    in_need = list(dict.fromkeys(name for concern in concerns for name in concern.automations))
    heartbeats = {each.automation: each for each in current.heartbeats}
    all_pauses, paused_now = pauses(session, week.start), paused_until(session, now)
    reasons, outages = obstacles(session, settings), past_outages(session, settings, week)
    spot_checks: dict[str, dict[str, SpotCheckRow]] = defaultdict(dict)
    for row in session.exec(select(SpotCheckRow)):
        spot_checks[row.automation][row.name] = row

    entries, limited = [], defaultdict[Limit, list[str]](list)
    for name, automation in settings.automations.items():
        its, paused_for = figures[name], time_within(all_pauses.get(name, ()), week)
        about, heartbeat, rows = settings.about(name), heartbeats.get(name), spot_checks[name]
        pulse, due = (heartbeat.state, heartbeat.next_due) if heartbeat else (None, None)
        limits = list(limits_of(automation, about, its, pulse, rows, paused_for, week))
        limits += reasons[name] + outages[name]
        for limit in dict.fromkeys(limits):
            limited[limit].append(name)
        has_drawn = any(row.last_draw and row.last_draw > week.start for row in rows.values())
        mark = _mark(its, limits, is_paused=name in paused_now, has_drawn=has_drawn)
        entries.append(
            Entry(
                name,
                automation.promise,
                Mark.NEEDS_YOU if name in in_need else mark,
                its,
                has_heartbeat=bool(automation.heartbeat or its.runs),
                has_spot_check=bool(automation.spot_check or its.overall.pool),
                over_limit=_over_limit(automation, its),
                next_run=about.when(due) if due and due > now and not its.runs else "",
                paused_for=paused_for,
                link=page_link(settings, automation_path(name)),
            )
        )

    off_for = _time_off(session, week)
    blind_spots = _blind_spots(limited, off_for)
    entries.sort(key=lambda entry: _place(entry, in_need))
    tip, link = _tip(settings, figures), page_link(settings, "/")
    return Report(
        *week, settings.timezone, concerns, entries, tasks, blind_spots, off_for, tip, link
    )


def _blind_spots(limited: Mapping[Limit, list[str]], off_for: timedelta) -> list[BlindSpot]:
    gaps_first = sorted(limited, key=lambda limit: not limit.is_gap)
    spots = [BlindSpot(limited[limit], limit.text) for limit in gaps_first]
    if off_for >= WORTH_MENTIONING:
        off = f"recordcheck itself was off for {duration_in_words(off_for)}, and saw nothing then."
        spots.insert(0, BlindSpot([], off))
    return spots


def _mark(figures: Figures, limits: Sequence[Limit], *, is_paused: bool, has_drawn: bool) -> Mark:
    items, runs = figures.items_this_week, figures.runs
    if items[Kind.WRONG] or items[Kind.EXTRA] or items[Kind.UNFINISHED] or run_faults(runs):
        return Mark.HAD_FAULTS
    if is_paused:
        return Mark.PAUSED
    if any(limit.is_gap for limit in limits):
        return Mark.UNSEEN
    if items[Kind.JUDGED] or runs[Outcome.OK]:
        return Mark.FINE
    return Mark.IDLE if has_drawn else Mark.NOT_CHECKED


def _place(entry: Entry, in_need: list[str]) -> tuple[float, ...]:
    among_concerns = in_need.index(entry.name) if entry.name in in_need else 0
    return list(Mark).index(entry.mark), among_concerns, -(entry.figures.week.tally.rate or 0)


def _over_limit(automation: Automation, figures: Figures) -> str:
    limit, rate = automation.max_failure_rate, figures.recent.rate
    if limit is None or rate is None or rate <= limit or not is_sampled(automation):
        return ""
    return (
        f"At about {percent_beside(rate, limit)} wrong in the last four weeks it is above your "
        f"limit of {percent(limit, fine=True)}, so we check four times as many items."
    )


def _time_off(session: Session, week: Period) -> timedelta:
    """Only since the daemon first ran, and none for those who use `check --due` in its place."""
    first = session.exec(select(func.min(Uptime.start))).one()
    since = max(first or week.end, week.start)
    return time_within(absences(session, since, week.end), week)


def _tip(settings: Settings, figures: dict[str, Figures]) -> str:
    names = [
        name
        for name, automation in settings.automations.items()
        if any(
            _could_check_all(check, settings)
            and (tally := figures[name].by_spot_check[check.name]).pool > tally.judged > 0
            for check in automation.spot_check
        )
    ]
    if not names:
        return ""
    return (
        f"We already read every row for {listed(names, most=5)}. In checks.toml, "
        'sample = "all" costs nothing more and gives an exact rate.'
    )


def _could_check_all(check: SpotCheck, settings: Settings) -> bool:
    sides = [settings.sources.get(name or "") for name in (check.items, check.record)]
    if check.sample == "all" or check.ask:
        return False
    return all(source.read_whole for source in sides if source)
