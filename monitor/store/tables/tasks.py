"""What we remember of an agent's tasks."""

from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field

from monitor.store.tables.base import Numbered, index_where_set


class TaskRow(Numbered, table=True):
    """Its events are the history; this row sums them up."""

    __tablename__ = "task"
    __table_args__ = (
        Index("ix_task_name", "automation", "name"),
        index_where_set("ix_task_due", "judge_at"),
        index_where_set("ix_task_wrong", "automation", "wrong_at"),
    )

    automation: str
    name: str
    """The id that the agent gave it."""
    state: str
    """A checks.tasks.task.Task, as JSON."""
    finished_at: datetime | None = Field(default=None, index=True)
    """Set once it is completed or closed, and has no fault."""
    judge_at: datetime | None = None
    wrong_at: datetime | None = None
    """Set while it has a fault: when its newest was found."""


class TaskEvent(Numbered, table=True):
    """An agent's post or an owner's decision. Only ever appended."""

    __tablename__ = "task_event"

    task_id: int = Field(foreign_key="task.id", index=True)
    at: datetime
    kind: str
    """From the agent, "posted" or "refused"; from the owner, "renewed", "closed" or "reopened"."""
    said: str
    """What was posted, or the owner's reason, as a JSON object."""
