"""The lists that a person goes through."""

from typing import Any

from sqlmodel import Session, col, select

from checks.heartbeats.watch import Outcome
from checks.spot_checks.verdicts import Verdict
from monitor.store.items import IS_OPEN, IS_WITHDRAWN
from monitor.store.tables import ItemRow, RunRow, VerdictRow

_ASKING = select(VerdictRow).where(VerdictRow.item_id == ItemRow.id, VerdictRow.cause == "asked")
_HAS_NO_ANSWER = (col(ItemRow.verdict) == Verdict.PENDING) & _ASKING.exists()
IS_UNANSWERED = IS_OPEN & _HAS_NO_ANSWER
IS_EXPIRED_QUESTION = ~IS_OPEN & _HAS_NO_ANSWER


def item_ids(session: Session, *conditions: Any) -> list[int]:
    """Oldest first."""
    return sorted(session.exec(select(ItemRow.id).where(*conditions, ~IS_WITHDRAWN)))


def latest_runs(session: Session, automation: str, most: int) -> tuple[list[RunRow], list[RunRow]]:
    """The latest runs, and the latest failed or missed ones before those. Newest first."""
    its_own = select(RunRow).where(RunRow.automation == automation, RunRow.cause != "expired")
    newest_first = its_own.order_by(col(RunRow.at).desc()).limit(most)
    # One outcome at a time, since only then does the index spare us a sort of every run.
    runs = [
        run for each in Outcome for run in session.exec(newest_first.where(RunRow.outcome == each))
    ]
    runs.sort(key=lambda run: (run.at, run.id), reverse=True)
    faults = [run for run in runs[most:] if run.outcome in (Outcome.FAILED, Outcome.MISSED)]
    return runs[:most], faults[:most]
