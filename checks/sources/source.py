"""What every source has in common."""

from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime, timedelta
from typing import ClassVar, Self

from pydantic import Field, PrivateAttr

from checks.conventions import Conventions
from checks.readings import CannotCheck, Reading, Request
from checks.rules import Rules, columns_of, find_column, item_columns_of, row_filter
from checks.runs import RunReading
from checks.settings import Duration, LocaleName, Section, Zone
from checks.values import storable


class Source(Section, ABC):
    """A system of record: its settings, and how to read it. It never writes."""

    usual_poll: ClassVar[timedelta] = timedelta(minutes=15)
    """How often it may be read unprompted. Longer where the service's allowance is small."""
    monthly_calls: ClassVar[int | None] = None
    """The smallest monthly cap on requests that the service is known to have."""
    read_whole: ClassVar[bool] = False
    """Every read fetches every row, so checking all items costs no more than checking five."""
    keeps_runs: ClassVar[bool] = False
    """It is a platform's own log, and answers `read_runs`."""

    type: str
    time_column: str | None = None
    """The column that says when a row happened."""
    where: Rules = Field(default_factory=dict)
    """Only rows that meet these rules are read."""
    timezone: Zone | None = None
    """The zone of times written without one, if not the one at the top of the file."""
    locale: LocaleName | None = None
    """How this source writes dates and numbers, if not as at the top of the file."""
    snapshot: bool = False
    """It is an export made by hand, which says nothing of what happened after it."""
    stale_after: Duration = timedelta(days=7)
    """How old an export may be before you are asked for a new one."""
    timeout: Duration = timedelta(seconds=30)
    """How long to wait for one answer."""

    _name: str = PrivateAttr("source")
    _home: Conventions = PrivateAttr(default_factory=Conventions)

    def named(self, name: str, home: Conventions) -> Self:
        """Tell it what checks.toml calls it, and the time zone and locale at the file's top."""
        self._name, self._home = name, home
        return self

    @property
    def name(self) -> str:
        return self._name

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.locale or self._home.locale, self.timezone or self._home.timezone)

    @property
    def own_time_column(self) -> str | None:
        """The time column of a service whose rows always have one."""
        return None

    @abstractmethod
    def fetch(self, request: Request) -> Reading:
        """Get the rows, or raise CannotCheck. Callers use `read`."""

    def read(self, request: Request) -> Reading:
        """Get the rows that pass `where`, with the time column settled."""
        time_column = self.time_column or self.own_time_column
        if request.columns:
            needed = [*request.columns, *columns_of(self.where), *item_columns_of(self.where)]
            needed += [time_column] if time_column else []
            request = replace(request, columns=list(dict.fromkeys(needed)))
        reading = _made_storable(self.fetch(request))
        if time_column:
            reading = replace(reading, time_column=find_column(time_column, reading))
        if not self.where:
            return reading
        passes = row_filter(self.where, reading)
        # A row that the filter cannot read stays: dropping it could make its item look missing.
        rows = [row for row in reading.rows if passes(row) is not False]
        return replace(reading, rows=rows, is_filtered=len(rows) < len(reading.rows))

    def read_runs(self, since: datetime, bookmark: str, now: datetime) -> RunReading:
        """Get a platform's runs: from `bookmark` on, or from `since` when that is empty."""
        raise CannotCheck(f'"{self.name}" keeps no list of runs.')


def _made_storable(reading: Reading) -> Reading:
    columns = [storable(name) for name in reading.columns]
    are_names_mended = columns != list(reading.columns)
    for row in reading.rows:
        # One look at the whole row costs a fraction of a look at each cell.
        whole = "".join(row.cells.values())
        if are_names_mended or storable(whole) != whole:
            row.cells = {storable(name): storable(cell) for name, cell in row.cells.items()}
        if row.id or row.link:
            row.id, row.link = (text and storable(text) for text in (row.id, row.link))
    return replace(reading, columns=list(dict.fromkeys(columns)), place=storable(reading.place))
