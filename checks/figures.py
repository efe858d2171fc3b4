"""One automation's counts for twelve weeks, and the sentences that say what they mean."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from math import ceil, isclose

from checks.heartbeats.watch import Outcome
from checks.rates import Change, Estimate, Tally, change_between
from checks.spot_checks.verdicts import WRONG, Role, Verdict
from checks.words import count_of, listed

WEEKS = 12
RECENT_WEEKS = 4
_WEIGHED = ", since samples from busy times count for more"
_NUMBERS = "no one two three four five six seven eight nine ten eleven twelve"


class Kind(StrEnum):
    """What a drawn item is counted as. One item can be of several kinds."""

    JUDGED = "judged"
    WRONG = "wrong"
    PENDING = "pending"
    UNCHECKED = "unchecked"
    FALSE_ALARM = "false_alarms"
    PUT_RIGHT = "put_right"
    SAID_DONE = "said_done"
    FALSE_SUCCESS = "false_successes"
    HONEST_FAILURE = "honest_failures"
    UNFINISHED = "unfinished"
    EXTRA = "extras"


def kinds_of(role: str, counted: str | None, latest: str, decision: str | None) -> list[Kind]:
    """`counted` is the item's first verdict of right or wrong, and `latest` its last of any."""
    is_false_alarm = decision == "false_alarm"
    is_wrong = counted in WRONG and not is_false_alarm
    if role == Role.EXTRA:
        return [Kind.EXTRA] if is_wrong else []
    if role == Role.PLANNED and latest == Verdict.UNCHECKED:
        return [Kind.UNFINISHED]
    if counted is None:
        return [Kind.UNCHECKED if latest == Verdict.UNCHECKED else Kind.PENDING]
    applies = {
        Kind.JUDGED: True,
        Kind.WRONG: is_wrong,
        Kind.FALSE_ALARM: is_false_alarm and counted in WRONG,
        Kind.PUT_RIGHT: is_wrong and latest == Verdict.VERIFIED,
        Kind.SAID_DONE: role == Role.DONE,
        Kind.FALSE_SUCCESS: role == Role.DONE and is_wrong,
        Kind.HONEST_FAILURE: role == Role.FAILED and not is_wrong,
    }
    return [kind for kind, holds in applies.items() if holds]


@dataclass(slots=True)
class Week:
    """An item belongs to the week of its draw, whenever it is judged."""

    start: datetime
    tally: Tally = field(default_factory=Tally)
    items: Counter[Kind] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Cause:
    what: str
    """Follows "Commonest cause:". It holds no customer's value."""
    explanation: str
    times: int
    is_tied: bool = False


@dataclass
class Figures:
    weeks: list[Week]
    """Oldest first. The last is the seven days up to now."""
    runs: Counter[Outcome] = field(default_factory=Counter)
    by_spot_check: dict[str, Tally] = field(default_factory=dict)
    judged_late: Counter[Kind] = field(default_factory=Counter)
    """Drawn in an earlier week, and first judged in this one."""
    cause: Cause | None = None

    @property
    def week(self) -> Week:
        return self.weeks[-1]

    @cached_property
    def overall(self) -> Tally:
        return _joined(self.weeks)

    @property
    def recent(self) -> Tally:
        return _joined(self.weeks[-RECENT_WEEKS:])

    @property
    def span(self) -> int:
        """How many weeks the judged items reach back."""
        ages = range(len(self.weeks), 0, -1)
        return next((age for age in ages if self.weeks[-age].tally.judged), 0)

    @cached_property
    def change(self) -> tuple[Change, int] | None:
        """With the number of latest weeks that differ from those before them."""
        for latest in (1, RECENT_WEEKS):
            earlier, later = _joined(self.weeks[:-latest]), _joined(self.weeks[-latest:])
            if change := change_between(earlier, later):
                return change, latest
        return None

    @property
    def ran(self) -> str:
        good, faults = self.runs[Outcome.OK], run_faults(self.runs)
        if not (runs := good + self.runs[Outcome.FAILED] + self.runs[Outcome.MISSED]):
            return "No run seen this week."
        went_well = f"{good:,} of {count_of(runs, 'run')} went well"
        return f"{went_well}: {faults}." if faults else f"{went_well}."

    @property
    def was_right(self) -> str:
        """Give "1 of 5 wrong this week, 3 of 40 in eight weeks: between 2% and 20%."."""
        week, overall = self.week.tally, self.overall
        if not overall.judged:
            return "No item has been found right or wrong yet, so there is no failure rate."
        so_far = f"{overall.wrong:,} of {overall.judged:,}"
        if self.span == 1:
            counts = f"{so_far} wrong this week"
        elif week.judged:
            counts = f"{week.wrong:,} of {week.judged:,} wrong this week, {so_far} in {self._weeks}"
        else:
            counts = f"No result this week, {so_far} wrong in {self._weeks}"
        return f"{counts}: {rate_in_words(overall)}."

    @property
    def by_week(self) -> str:
        """The chart, in words."""
        if self.span < 2:
            return ""
        rates = (week.tally.rate for week in self.weeks[-self.span :])
        shares = ", ".join("no result" if rate is None else percent(rate) for rate in rates)
        return f"Share found wrong in each of the last {self._weeks}, oldest first: {shares}."

    @property
    def meaning(self) -> str:
        """About how many of this week's items are wrong."""
        week = self.week.tally
        if week.is_exact:
            return "We checked every one of this week's items."
        # Calm weeks must not talk a fresh fault down, but they may sharpen a clean sample.
        basis = week if week.wrong or self.change else self.overall
        estimate, unseen = basis.tendency, week.covered - week.judged
        if not estimate or not unseen:
            return ""
        items = count_of(week.covered, "item")
        most = min(ceil(estimate.high * week.covered), week.wrong + unseen)
        if week.wrong:
            likely, least = round(week.likely_wrong), int(estimate.low * week.covered)
            return (
                f"Going by this week's sample, about {likely:,} of its {items} {_are(likely)} "
                f"likely wrong; it could be anywhere from {max(least, week.wrong):,} to {most:,}."
            )
        if likely := round(estimate.rate * unseen):
            return f"Going by past weeks, about {likely:,} of this week's {items} may be wrong."
        return f"A sample is no proof: up to {most:,} of this week's {items} may be wrong."

    @property
    def trend(self) -> str:
        if not self.change:
            return ""
        change, latest = self.change
        now, before = _joined(self.weeks[-latest:]), _joined(self.weeks[:-latest])
        period = "this week" if latest == 1 else f"in the last {_in_weeks(latest)}"
        return (
            f"{change.capitalize()} {period}: about {percent_beside(now.rate, before.rate)} "
            f"wrong, against {percent_beside(before.rate, now.rate)} before."
        )

    @property
    def commonest_cause(self) -> str:
        if not self.cause:
            return ""
        share = f"{self.cause.times:,} of {count_of(self.overall.wrong, 'wrong item')}"
        share += f" in {self._weeks}" if self.span > 1 else ""
        label = "No cause stands out. One was" if self.cause.is_tied else "Commonest cause"
        return f"{label}: {self.cause.what} ({share}). {self.cause.explanation}".strip()

    @property
    def corrections(self) -> str:
        items = sum((week.items for week in self.weeks), Counter[Kind]())
        sentences = []
        if alarms := items[Kind.FALSE_ALARM]:
            left = count_of(alarms, "false alarm has", "false alarms have")
            sentences.append(f"{left} been taken out of the wrong items.")
        if mended := items[Kind.PUT_RIGHT]:
            reads = count_of(mended, "wrong item has", "wrong items have")
            counts = "counts" if mended == 1 else "count"
            sentences.append(f"{reads} since been put right, but still {counts} in the rate.")
        return " ".join(sentences)

    @property
    def latecomers(self) -> str:
        judged, wrong = self.judged_late[Kind.JUDGED], self.judged_late[Kind.WRONG]
        if not judged:
            return ""
        return (
            f"{count_of(judged, 'item')} from an earlier week got a result only now: "
            f"{f'{wrong:,}' if wrong else 'none'} wrong. "
            f"{'It counts' if judged == 1 else 'They count'} in that earlier week."
        )

    @property
    def claims(self) -> str:
        items, sentences = self.week.items, []
        if done := items[Kind.SAID_DONE]:
            false = items[Kind.FALSE_SUCCESS]
            sentences.append(f"False successes: {false:,} of {done:,} that it said were done.")
        if honest := items[Kind.HONEST_FAILURE]:
            failures = count_of(honest, "honest failure")
            sentences.append(f"{failures}, not counted as wrong: it said that it had failed.")
        if unfinished := items[Kind.UNFINISHED]:
            sentences.append(f"{count_of(unfinished, 'plan was', 'plans were')} never finished.")
        return " ".join(sentences)

    @property
    def extras(self) -> str:
        if not (extras := self.week.items[Kind.EXTRA]):
            return ""
        return f"We found {count_of(extras, 'record')} that nobody asked for (not in the rate)."

    @property
    def each_spot_check(self) -> str:
        if len(self.by_spot_check) < 2:
            return ""
        counts = (
            f"{name or 'unnamed'}, "
            + (f"{tally.wrong:,} of {tally.judged:,} wrong" if tally.judged else "no result")
            for name, tally in self.by_spot_check.items()
        )
        return f"By spot check: {'; '.join(counts)}."

    @property
    def left_out(self) -> str:
        """This week's items that the rate does not speak for."""
        items, tally, sentences = self.week.items, self.week.tally, []
        undecided = (
            (items[Kind.PENDING], "pending (too early to say)"),
            (items[Kind.UNCHECKED], "unchecked (we could not tell)"),
            (items[Kind.UNFINISHED], "unfinished"),
        )
        if kinds := listed(_present(*undecided)):
            sentences.append(f"Counted as neither right nor wrong: {kinds}.")
        if (uncovered := tally.pool - tally.covered) > sum(number for number, _ in undecided):
            sentences.append(
                f"The rate says nothing of {count_of(uncovered, 'item')}, since their sample has "
                "no result."
            )
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """All that there is to say after `was_right`, but for `left_out`."""
        sentences = (
            *(self.meaning, self.trend, self.claims, self.extras, self.each_spot_check),
            *(self.commonest_cause, self.latecomers, self.corrections),
        )
        return [sentence for sentence in sentences if sentence]

    @property
    def _weeks(self) -> str:
        return _in_weeks(self.span)


def run_faults(runs: Counter[Outcome]) -> str:
    return listed(_present((runs[Outcome.FAILED], "failed"), (runs[Outcome.MISSED], "missed")))


def percent(share: float | None, *, fine: bool = False) -> str:
    """Only none is ever "0%", and only all "100%"."""
    hundredths = 100 * (share or 0)
    rounded = round(hundredths, 1 if fine else 0)
    if 0 < hundredths < 1:
        return f"{Decimal(f'{hundredths:.{2 if fine else 1}g}'):f}%"
    return f"{min(round(hundredths, 1), 99.9) if hundredths < 100 == rounded else rounded:g}%"


def percent_beside(share: float | None, other: float | None) -> str:
    """With a decimal only where the two would otherwise look the same."""
    return percent(share, fine=percent(share) == percent(other))


def rate_in_words(tally: Tally, limit: float | None = None) -> str:
    """Follows the plain counts and a colon, and is told apart from any `limit` beside it."""
    estimate = tally.estimate or Estimate(0, 0, 1)
    rate = percent(estimate.rate) if limit is None else percent_beside(estimate.rate, limit)
    if tally.is_exact:
        return f"{rate}, an exact rate"
    fine = estimate.high - estimate.low < 0.03
    low = estimate.low if estimate.low > estimate.high / 1000 else 0
    words = f"between {percent(low, fine=fine)} and {percent(estimate.high, fine=fine)}"
    if not tally.wrong:
        return words
    is_as_counted = isclose(estimate.rate, tally.wrong / tally.judged, rel_tol=0.2)
    return f"{words}. Best estimate: {rate}{'' if is_as_counted else _WEIGHED}"


def _joined(weeks: Iterable[Week]) -> Tally:
    return sum((week.tally for week in weeks), Tally())


def _present(*counts: tuple[int, str]) -> list[str]:
    return [f"{number:,} {words}" for number, words in counts if number]


def _in_weeks(number: int) -> str:
    return f"{_NUMBERS.split()[number]} weeks"


def _are(number: int) -> str:
    return "is" if number == 1 else "are"
