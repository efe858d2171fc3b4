"""What is amiss, and who has been told."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel

from monitor.store.tables.base import Numbered


class Problem(SQLModel, table=True):
    """Why one check cannot see at present."""

    automation: str = Field(primary_key=True)
    reader: str = Field(primary_key=True)
    source: str = Field(primary_key=True)
    cause: str = ""
    message: str = ""
    since: datetime
    times: int = 0


class Incident(Numbered, table=True):
    __table_args__ = (Index("ix_incident_subject", "subject", "opened_at"),)

    subject: str
    automations: list[str] = Field(sa_type=JSON)
    state: str
    cause: str
    story: dict[str, Any] = Field(sa_type=JSON)
    once: bool = False
    opened_at: datetime
    closed_at: datetime | None = Field(default=None, index=True)
    causes_told: list[str] = Field(default_factory=list, sa_type=JSON)
    told_at: datetime | None = None
    reminders: int = 0
    acknowledged_at: datetime | None = None
    settle_seconds: float | None = None
    """Set while it flaps: how long it must stay fine before we believe it."""
    fine_since: datetime | None = None
    wake_at: datetime | None = None


class Letter(Numbered, table=True):
    """One message for one channel: the outbox."""

    __table_args__ = (Index("ix_letter_unsent", "sent_at", "channel"),)

    uid: str
    channel: str
    kind: str
    message: dict[str, Any] = Field(sa_type=JSON)
    written_at: datetime
    incident_id: int | None = Field(default=None, foreign_key="incident.id", index=True)
    summary_id: int | None = None
    """The letter that is carrying this one along with others."""
    maybe_sent: bool = False
    sent_at: datetime | None = None
    reference: str | None = None


class Channel(SQLModel, table=True):
    """How sending to a channel is going. There is a row only while something is amiss."""

    name: str = Field(primary_key=True)
    problem: str
    since: datetime
    failures: int = 0
    retry_at: datetime | None = None
    asked_to_wait: bool = False
