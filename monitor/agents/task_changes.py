"""The two ways in which a task changes: an agent's post, and an owner's decision."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from sqlmodel import Session

from checks.spot_checks.claims import Claim
from checks.tasks.states import TaskState
from checks.tasks.task import Fault, Task
from checks.tasks.updates import Update
from checks.words import quoted
from monitor.agents.claims import claim_checks, store_claims
from monitor.agents.tasks import judge_tasks, limits_of
from monitor.errors import Refusal
from monitor.settings import Settings
from monitor.store.tables import TaskRow
from monitor.store.tasks import Event, add_events, put_task, task_in, tasks_named

Decision = Literal["renewed", "closed", "reopened"]

HAS_ENDED = "This task has ended, and only its owner can reopen it. The post was recorded."


@dataclass(frozen=True, slots=True)
class Receipt:
    """What the agent is told of one update."""

    id: str
    state: TaskState
    ended: bool
    allowance_left: int | None
    faults: Sequence[Fault]
    refused: str | None


def take_updates(
    session: Session, settings: Settings, automation: str, updates: Sequence[Update], now: datetime
) -> list[Receipt]:
    limits = limits_of(session, settings, automation)
    rows = tasks_named(session, automation, {update.id for update in updates})
    receipts, events, claims = [], [], []
    for update in updates:
        if update.id not in rows:
            rows[update.id] = TaskRow(automation=automation, name=update.id, state="")
        row = rows[update.id]
        task = task_in(row) if row.state else Task(update.id, now, now)
        before = row.state
        is_accepted = task.take(update, limits, now)
        put_task(row, task, now)
        if row.state != before or not is_accepted:
            said = {name: value for name, value in asdict(update).items() if value and name != "id"}
            events.append(Event(row, "posted" if is_accepted else "refused", said))
        if is_accepted and task.state is TaskState.COMPLETED:
            claims.append(_claim_of(task))
        left, faults = task.allowance_left(limits), task.faults(limits, now)
        refused = None if is_accepted else HAS_ENDED
        receipts.append(Receipt(task.id, task.state, task.has_ended, left, faults, refused))
    add_events(session, events, now)
    if claims and claim_checks(settings, automation):
        store_claims(session, settings, automation, claims, now)
    judge_tasks(session, settings, now)
    return receipts


def decide(
    session: Session,
    settings: Settings,
    row: TaskRow,
    decision: Decision,
    reason: str,
    now: datetime,
    contacts: int | None = None,
) -> None:
    """`contacts` is how many a renewal grants, when that is not the usual allowance."""
    task, limits = task_in(row), limits_of(session, settings, row.automation)
    said: dict[str, object] = {"reason": reason}
    match decision:
        case "renewed" if task.has_ended:
            raise Refusal(f"Task {quoted(task.id)} has ended. Reopen it first, with --reopen.")
        case "reopened" if not task.has_ended:
            raise Refusal(
                f"Task {quoted(task.id)} has not ended, so there is nothing to reopen. To give it "
                "more time and contacts, use --renew."
            )
        case "renewed":
            task.renew(contacts, limits, now)
            said["allowance_left"] = task.allowance_left(limits)
        case "reopened":
            task.reopen(now)
        case "closed":
            task.close(reason)
    put_task(row, task, now)
    add_events(session, [Event(row, decision, said)], now)
    judge_tasks(session, settings, now)


def _claim_of(task: Task) -> Claim:
    fields = dict(task.fields)
    fields.pop("outcome", None)
    return Claim(task.id, "done", fields.pop("run_id", None) or None, fields, task.began)
