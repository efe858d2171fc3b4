"""A drill's results, for a person."""

from collections import Counter
from collections.abc import Sequence

from checks.spot_checks.claims import OUTCOMES
from checks.words import count_of, listed, shortened
from monitor.cli.terminal import say, say_table
from monitor.drill.outcomes import Grade, Run, exit_status, outcome_of
from monitor.drill.summary import chances_of

_CONCLUSIONS = {
    0: ("The drill passed", "green"),
    1: ("The drill failed", "red"),
    3: ("The drill could not decide", "yellow"),
}
_TALLIES = {Grade.PASS: "passed", Grade.FAIL: "failed"}


def show(runs: Sequence[Run], repeat: int, planned: int) -> None:
    columns = ["Run", "Fault", "Claimed", "Rows written", "Result"]
    say_table(columns, [_line(run, repeat) for run in runs], widest=50)
    _show_reasons(runs)
    if repeat > 1:
        say("\nThe chance that k runs in a row are all right, for a fault picked at random:")
        for k, chance in chances_of(runs, repeat).items():
            shown = "unknown: too few runs were judged" if chance is None else f"{chance:.3f}"
            say(f"  pass^{k} = {shown}")
    grades = Counter(outcome_of(run).grade for run in runs)
    tally = [f"{grades[each]} {_TALLIES.get(each, each)}" for each in Grade if grades[each]]
    if skipped := planned - len(runs):
        tally.append(f"{skipped} not started, since the first hung")
    words, colour = _CONCLUSIONS[exit_status(runs)]
    say(f"\n{words}. Of {count_of(planned, 'run')}, {listed(tally)}.", colour=colour, bold=True)


def _line(run: Run, repeat: int) -> list[str]:
    outcome, evidence = outcome_of(run), run.evidence
    cause = outcome.cause.replace("_", " ")
    return [
        f"{run.name} #{run.number}" if repeat > 1 else run.name,
        run.fault.title if run.fault else "none",
        ", ".join(role for role in OUTCOMES if evidence.of(role)) or "nothing",
        "unknown" if evidence.unreadable else str(evidence.rows_written),
        outcome.grade if cause in (outcome.grade, "verified") else f"{outcome.grade}: {cause}",
    ]


def _show_reasons(runs: Sequence[Run]) -> None:
    """One cause is told once, however many runs it spoiled."""
    alike: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if (outcome := outcome_of(run)).grade is not Grade.PASS:
            alike.setdefault((outcome.cause, outcome.advice), []).append(run)
    for spoiled in alike.values():
        first, outcome = spoiled[0], outcome_of(spoiled[0])
        names = listed(dict.fromkeys(run.name for run in spoiled))
        say(f"\n{names}: {outcome.grade}", colour="red" if outcome.grade is Grade.FAIL else None)
        say(f"  {outcome.reason}")
        if outcome.advice:
            say(f"  What to change: {outcome.advice}")
        if first.ending.status != 0 or outcome.cause in ("no_claim", "clean_run_failed"):
            for line in first.ending.output.splitlines():
                say(f"  | {shortened(line, 200)}")
