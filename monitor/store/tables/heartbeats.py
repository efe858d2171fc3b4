"""Pings, runs, and where each heartbeat stands."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, SQLModel

from monitor.store.tables.base import Numbered, index_where_set


class Ping(Numbered, table=True):
    """A pushed run event, from the moment it is answered until it is judged."""

    automation: str
    signal: str
    at: datetime
    run_id: str | None = None
    text: str = ""
    link: str | None = None
    items: int | None = Field(default=None, sa_type=BigInteger)
    cause: str = ""
    direct: bool = False


class WatchRow(SQLModel, table=True):
    __tablename__ = "watch"

    automation: str = Field(primary_key=True)
    state: str
    """A checks.heartbeats.watch.Watch, as JSON."""
    due: datetime | None = None
    deadline: datetime | None = None
    """Left unset while it is silent."""
    judge_at: datetime | None = None
    read_at: datetime | None = None


class RunRow(Numbered, table=True):
    __tablename__ = "run"
    __table_args__ = (
        Index("ix_run_counts", "automation", "outcome", "at", "times"),
        index_where_set("ix_run_ids", "automation", "run_id"),
    )

    automation: str
    at: datetime
    outcome: str
    run_id: str | None = None
    started_at: datetime | None = None
    text: str = ""
    link: str | None = None
    items: int | None = Field(default=None, sa_type=BigInteger)
    cause: str = ""
    filled_slot: bool = False
    times: int = 1
    """Above one, the row stands for a day's expired runs."""
