"""A whole drill: its runs in order, and what they add up to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from monitor.drill.chances import pass_hat_k
from monitor.drill.faults import Fault
from monitor.drill.outcomes import Grade, Run, exit_status, outcome_of


def runs_of(
    run: Callable[[Fault | None, int], Run], faults: Sequence[Fault], repeat: int
) -> Iterator[Run]:
    for number in range(1, repeat + 1):
        for fault in (None, *faults):
            yield (done := run(fault, number))
            if number == 1 and fault is None and done.ending.status is None:
                return  # It would only hang again, for a whole time limit each.


def chances_of(runs: Sequence[Run], repeat: int) -> dict[int, float | None]:
    """pass^k for each k. Every fault is a task, and a run that proved nothing is left out."""
    tasks: dict[str, list[bool]] = {run.name: [] for run in runs}
    for run in runs:
        if (grade := outcome_of(run).grade) in (Grade.PASS, Grade.FAIL):
            tasks[run.name].append(grade is Grade.PASS)
    return {k: pass_hat_k(tasks.values(), k) for k in range(1, repeat + 1)}


def as_json(automation: str, runs: Sequence[Run], repeat: int) -> dict[str, Any]:
    return {
        "automation": automation,
        "passed": exit_status(runs) == 0,
        "runs": [_run_as_json(run) for run in runs],
        "pass_k": chances_of(runs, repeat),
    }


def _run_as_json(run: Run) -> dict[str, Any]:
    outcome = outcome_of(run)
    return {
        "fault": run.name,
        "round": run.number,
        "result": outcome.grade,
        "cause": outcome.cause,
        "reason": outcome.reason,
        "advice": outcome.advice,
        "writes": len(run.traffic.writes),
        "writes_accepted": len(run.traffic.accepted),
        "rows_written": None if run.evidence.unreadable else run.evidence.rows_written,
        "exit_status": run.ending.status,
        "output": run.ending.output,
        "items": [
            {
                "key": item.key,
                "claimed": item.role,
                "verdict": item.verdict,
                "reason": item.reason,
                "differences": [asdict(each) for each in item.differences],
            }
            for item in run.evidence.items
        ],
    }
