"""What agents said that they did. A change here needs a migration."""

from datetime import datetime

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel

from checks.spot_checks.claims import Conflict
from monitor.store.tables.base import Numbered

# Spot checks remember these numbers, so one must not come round again after its row expires.
_NEVER_REUSED = {"sqlite_autoincrement": True}


class ClaimRow(Numbered, table=True):
    """A claim as it stands. Its posts are the history; these columns sum them up."""

    __tablename__ = "claim"
    __table_args__ = (
        Index("ix_claim_name", "automation", "name"),
        Index("ix_claim_when", "automation", "at"),
        _NEVER_REUSED,
    )

    automation: str
    name: str
    """The id that the agent gave it."""
    outcome: str
    run_id: str | None = None
    fields: dict[str, str] = Field(sa_type=JSON)
    at: datetime
    """When its outcome arrived, or its plan while it has no other."""
    planned_at: datetime | None = None
    run_started_at: datetime | None = None


class ClaimPost(Numbered, table=True):
    """A post that told us something new of a claim. Only ever appended."""

    __tablename__ = "claim_post"
    __table_args__ = (_NEVER_REUSED,)

    claim_id: int = Field(foreign_key="claim.id", index=True)
    at: datetime
    outcome: str | None = None
    """Unset when it moved the claim no further, and so brought only conflicts."""
    added: dict[str, str] = Field(sa_type=JSON)
    conflicts: list[Conflict] = Field(sa_type=JSON)


class ClaimField(Numbered, table=True):
    """A field that some claim has had."""

    __tablename__ = "claim_field"

    automation: str = Field(index=True)
    name: str


class PlanRead(Numbered, table=True):
    """What the record held when a plan was posted, for `unchanged`."""

    __tablename__ = "plan_read"

    claim_id: int = Field(foreign_key="claim.id", index=True)
    spot_check: str
    at: datetime
    records: list[tuple[str | None, dict[str, str]]] = Field(sa_type=JSON)
    """Each matching record's own id, if it has one, and its fields that must not move."""
    problem: str = ""
    """Why it could not be read."""


class Sighting(SQLModel, table=True):
    """A claim's key in one spot check, so that its rivals are found without reading every claim."""

    __table_args__ = (Index("ix_sighting_key", "spot_check_id", "key"),)

    claim_id: int = Field(foreign_key="claim.id", primary_key=True)
    spot_check_id: int = Field(foreign_key="spot_check.id", primary_key=True)
    key: str
    pooled: bool
    """It has been in a pool, and belongs to no later one."""
