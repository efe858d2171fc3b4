"""Reading and writing tasks and their histories."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlmodel import Session, col, func, select, update

from checks.findings import About
from checks.tasks.states import TaskState
from checks.tasks.task import Task
from checks.words import quoted
from monitor.errors import Refusal
from monitor.store.task_tables import TaskEvent, TaskRow

IS_UNFINISHED = col(TaskRow.finished_at).is_(None)
IS_WRONG = col(TaskRow.wrong_at).is_not(None)
_TASK = TypeAdapter(Task)


def task_row(session: Session, automation: str, name: str) -> TaskRow | None:
    # Renaming an automation can bring two tasks of one name together.
    named = select(TaskRow).filter_by(automation=automation, name=name)
    return session.exec(named.order_by(IS_UNFINISHED.desc(), col(TaskRow.id))).first()


def task_called(session: Session, about: About, name: str) -> TaskRow:
    """By its id, or by the "no. 12" that stands for it in a private automation's messages."""
    row = task_row(session, about.name, name)
    if row is None and (number := re.fullmatch(r"(?:no. )?([0-9]{1,15})", name)) and about.private:
        row = session.get(TaskRow, int(number[1]))
    if row is None or row.automation != about.name:
        raise Refusal(
            f"{about.name} has no task {quoted(name)}. To list them: {about.command('tasks')}"
        )
    return row


def task_in(row: TaskRow) -> Task:
    return _TASK.validate_json(row.state)


def put_task(row: TaskRow, task: Task, now: datetime) -> None:
    is_over = task.closed_because or task.state is TaskState.COMPLETED
    row.state = _TASK.dump_json(task).decode()
    row.finished_at = (row.finished_at or now) if is_over and not task.breaches else None


def add_event(
    session: Session, row: TaskRow, kind: str, said: Mapping[str, object], now: datetime
) -> None:
    session.add(TaskEvent(task_id=row.id, at=now, kind=kind, said=to_json(said).decode()))


def events_of(session: Session, row: TaskRow) -> Sequence[TaskEvent]:
    its_own = select(TaskEvent).where(TaskEvent.task_id == row.id)
    return session.exec(its_own.order_by(col(TaskEvent.id))).all()


def tasks_due(session: Session) -> datetime | None:
    is_set = col(TaskRow.judge_at).is_not(None)
    return session.exec(select(func.min(TaskRow.judge_at)).where(is_set)).one()


def judge_tasks_afresh(session: Session, now: datetime) -> None:
    """For when the limits or the pauses have changed."""
    session.exec(update(TaskRow).where(IS_UNFINISHED | IS_WRONG).values(judge_at=now))
