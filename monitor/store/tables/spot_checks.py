"""Draws, their items, and all that was said of them."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field

from monitor.store.tables.base import Numbered, index_where_set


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
    seen_since_draw: str = ""
    """When we first saw each row with no time that has replaced an open item, as JSON."""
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
    """The compared fields of each record, as a JSON list. Only a duplicate has several."""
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
