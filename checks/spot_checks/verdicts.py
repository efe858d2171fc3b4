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

    @property
    def needs_attention(self) -> bool:
        return self.is_open and self.verdict in WRONG
