"""A file on this computer."""

from datetime import UTC, datetime
from typing import ClassVar

from checks.readings import CannotCheck, Reading, Request
from checks.settings import LocalPath
from checks.sources.source import Source
from checks.sources.tables import grouped, table_from_csv


class FileSource(Source):
    """A spreadsheet or an export on this computer."""

    read_whole: ClassVar[bool] = True

    path: LocalPath
    """Where the file is."""
    group_by: str | None = None
    """Rows that share a value in this column are read as one."""

    def fetch(self, request: Request) -> Reading:
        try:
            data, status = self.path.read_bytes(), self.path.stat()
        except OSError as error:
            raise CannotCheck(f"{self.path} cannot be read: {error.strerror}.") from None
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        columns, rows = table_from_csv(data, place=self.path.name, wanted=request.columns)
        as_of = modified if self.snapshot else request.now
        reading = Reading(
            self.name, columns, rows, as_of, self.conventions, place=self.path.name, changed_at=modified
        )
        return grouped(reading, self.group_by) if self.group_by else reading
