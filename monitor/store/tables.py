"""Everything that we remember. A change here needs a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, MetaData, text
from sqlmodel import Field, SQLModel

# SQLite can only drop a constraint that has a name.
SQLModel.metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def index_where_set(name: str, *columns: str) -> Index:
    """An index of only the rows in which the last column is set."""
    return Index(name, *columns, sqlite_where=text(f"{columns[-1]} IS NOT NULL"))


class Numbered(SQLModel):
    id: int = Field(default=None, primary_key=True)


class Key(SQLModel, table=True):
    """A secret that we made ourselves."""

    name: str = Field(primary_key=True)
    value: str


class Uptime(Numbered, table=True):
    """A stretch in which the daemon was taking pings."""

    start: datetime
    end: datetime = Field(index=True)
    stopped: bool = False
    absence_told: bool = False


class Pause(Numbered, table=True):
    automation: str
    start: datetime
    end: datetime


class Appointment(SQLModel, table=True):
    """Recurring work of the monitor's own, such as the report."""

    name: str = Field(primary_key=True)
    timing: str
    due: datetime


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


class SpotCheckRow(Numbered, table=True):
    __tablename__ = "spot_check"
    __table_args__ = (Index("ix_spot_check_name", "automation", "name", unique=True),)

    automation: str
    name: str
    timing: str = ""
    draw_at: datetime | None = None
    """The next scheduled draw."""
    retry_at: datetime | None = None
    """No unprompted look before this, since the items could not be read."""
    basis: str = ""
    """The settings that its items' identities rest on."""
    reaches_back: datetime | None = None
    """Items from before this belong to no pool."""
    last_draw: datetime | None = None
    last_post: int = 0
    """The newest post of a claim that a draw has taken in."""
    last_sweep: datetime | None = None
    """When the record was last searched for extras."""


class RuleSet(Numbered, table=True):
    """A spot check's settings as they stood."""

    text: str = Field(unique=True)


class Draw(Numbered, table=True):
    __table_args__ = (Index("ix_draw_when", "spot_check_id", "at"),)

    spot_check_id: int = Field(foreign_key="spot_check.id")
    rule_set_id: int = Field(foreign_key="ruleset.id")
    at: datetime
    pool: int
    seed: str
    seen: bytes
    """The identities of the items first seen here, eight bytes each."""


class ItemRow(Numbered, table=True):
    """A drawn item. Its verdicts and decisions are the history; these columns sum them up."""

    __tablename__ = "item"
    __table_args__ = (
        index_where_set("ix_item_open", "spot_check_id", "look_at"),
        index_where_set("ix_item_claim", "claim_id"),
    )

    spot_check_id: int = Field(foreign_key="spot_check.id")
    draw_id: int = Field(foreign_key="draw.id", index=True)
    identity: int = Field(sa_type=BigInteger)
    key: str
    at: datetime | None = None
    """Unset for a row with no time that was there at the very first read."""
    cells: str
    """The columns that the rules use, as JSON. Empty once expired."""
    row_number: int | None = None
    link: str | None = None
    role: str = Field(default="item", sa_column_kwargs={"server_default": "item"})
    """Plain "item"; a claim's "done", "failed" or "planned"; or "extra", an unasked-for record."""
    claim_id: int | None = None
    """No foreign key, since the claim expires and the item stays."""
    verdict: str = "pending"
    """The latest."""
    counted: str | None = None
    """The first that was right or wrong, which is the one that the failure rate counts."""
    decision: str | None = None
    """A person's latest."""
    look_at: datetime | None = None
    """When to read its record again. An item is open for as long as this is set."""


class VerdictRow(Numbered, table=True):
    """Only ever appended."""

    __tablename__ = "verdict"

    item_id: int = Field(foreign_key="item.id", index=True)
    rule_set_id: int = Field(foreign_key="ruleset.id")
    at: datetime
    verdict: str
    reason: str = ""
    cause: str = ""
    differences: str = ""
    """A list of checks.rules.Difference, as JSON."""
    found: str = ""
    """The record's compared fields, as JSON."""
    place: str = ""
    link: str | None = None


class Reread(Numbered, table=True):
    """A read of an item's record that found it as its last verdict did."""

    item_id: int = Field(foreign_key="item.id", index=True)
    at: datetime


class Decision(Numbered, table=True):
    """What a person said of an item. Only ever appended."""

    item_id: int = Field(foreign_key="item.id", index=True)
    at: datetime
    decision: str
    note: str = ""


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
