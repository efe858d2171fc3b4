"""How one source spells its numbers, dates and phone numbers."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Conventions:
    locale: str = "en_US"
    timezone: tzinfo = UTC
    plain_numbers: bool = False
    """Numbers use a decimal point whatever the locale, as APIs and databases write them."""


class Period(NamedTuple):
    """The stretch that a written time stands for, in UTC: a bare date is a whole day."""

    start: datetime
    end: datetime
