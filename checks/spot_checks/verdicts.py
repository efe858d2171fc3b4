"""What can be said of an item."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from checks.readings import Row
from checks.rules import Difference


class Verdict(StrEnum):
    VERIFIED = "verified"
    MISMATCH = "mismatch"
    MISSING = "missing"
    DUPLICATE = "duplicate"
    UNEXPECTED = "unexpected"
    PENDING = "pending"
    UNCHECKED = "unchecked"


class Role(StrEnum):
    """A plain item; a claim, by its outcome; or a record that nobody asked for."""

    ITEM = "item"
    DONE = "done"
    FAILED = "failed"
    PLANNED = "planned"
    EXTRA = "extra"


WRONG = frozenset({Verdict.MISMATCH, Verdict.MISSING, Verdict.DUPLICATE, Verdict.UNEXPECTED})
COUNTED = WRONG | {Verdict.VERIFIED}


@dataclass(slots=True)
class Judgement:
    verdict: Verdict
    reason: str = ""
    """For the owner. It may quote customers' values."""
    cause: str = ""
    differences: Sequence[Difference] = ()
    record: Row | None = None
    until: datetime | None = None
    """For a pending item, when its wait ends, if that is known."""
    twins: Sequence[Row] = ()
    """For a duplicate, the records besides `record`."""


@dataclass(slots=True)
class CheckedItem:
    """A drawn item with its latest verdict, as messages and commands show it."""

    id: int
    automation: str
    spot_check: str
    key: str
    drawn_at: datetime
    verdict: Verdict
    reason: str = ""
    cause: str = ""
    differences: Sequence[Difference] = ()
    row_number: int | None = None
    item_link: str | None = None
    place: str = ""
    record_link: str | None = None
    decision: str | None = None
    is_open: bool = False
    role: str = Role.ITEM

    @property
    def is_unfinished(self) -> bool:
        """A plan with no outcome: nothing to count, but the owner must hear of it."""
        return self.role == Role.PLANNED and self.verdict is Verdict.UNCHECKED

    @property
    def needs_attention(self) -> bool:
        return self.is_open and (self.verdict in WRONG or self.is_unfinished)
