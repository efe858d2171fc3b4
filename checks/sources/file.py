"""A spreadsheet or an export on this computer."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AfterValidator, PositiveInt

from checks.readings import Reading, Request
from checks.settings import LocalPath
from checks.sources.disk import cannot_open, newest, read_settled
from checks.sources.json_api.replies import JmesPath
from checks.sources.source import Source
from checks.sources.tables import HalfWritten, grouped, table_from_csv
from checks.sources.tables.encodings import as_utf8
from checks.sources.tables.json_files import table_from_json
from checks.sources.tables.locale_clash import refuse_locale_clash
from checks.sources.tables.workbooks import OLD_EXCEL_MARK, ZIP_MARK, table_from_workbook

_PAUSES = (0.2, 0.5, 1.0)
_LEFT_ALONE = 10
"""Seconds after which an unfinished file is no longer waited for."""
_JSON_LINES = (".jsonl", ".ndjson")
_OPENS_AS_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[{\]"]|[\[{]\s*$)')
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


def _separator(text: str) -> str:
    mark = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(mark) != 1 or mark in '"\r\n':
        raise ValueError(f'"{text}" is not a separator. Give one mark, such as ";", or "tab".')
    return mark


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f'"{name}" is not an encoding. Usual ones are "utf-8", "utf-16" and "windows-1252".'
        ) from None
    return name


class FileSource(Source):
    """A CSV, Excel, OpenDocument or JSON file on this computer."""

    read_whole: ClassVar[bool] = True

    path: LocalPath
    """Where the file is. With a * in it, the newest file that fits is read."""
    sheet: str | int | None = None
    """The workbook's sheet, by name or number. Left out, it is the one with your columns."""
    group_by: str | None = None
    """Rows that share a value in this column are read as one, such as an order's line items."""
    header_row: PositiveInt | None = None
    """The number of the row that names the columns, if we pick the wrong one."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """The mark between cells, such as ";" or "tab", if we pick the wrong one."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """How the file stores letters, such as "windows-1250", if accents come out wrong."""
    rows: JmesPath | None = None
    """Where in a JSON file the list of rows is, such as "data.orders"."""

    def fetch(self, request: Request) -> Reading:
        hints = [*request.columns, self.time_column, self.group_by]
        request = replace(request, columns=list(dict.fromkeys(filter(None, hints))))
        try:
            reading = self._read_patiently(request)
        except OSError as error:
            raise cannot_open(Path(error.filename or self.path), error) from None
        if not self.locale:
            refuse_locale_clash(reading, request.columns)
        return grouped(reading, self.group_by) if self.group_by else reading

    def _read_patiently(self, request: Request) -> Reading:
        """Give a program that is writing the file a moment to finish."""
        for pause in _PAUSES:
            path = newest(self.path)
            if abs(time.time() - path.stat().st_mtime) > _LEFT_ALONE:
                break
            # Windows refuses to open a file while another program is saving it.
            with suppress(HalfWritten, PermissionError):
                return self._read(path, request)
            time.sleep(pause)
        return self._read(newest(self.path), request)

    def _read(self, path: Path, request: Request) -> Reading:
        data, modified = read_settled(path)
        as_of = modified if self.snapshot else request.now
        blank = Reading(
            self.name, [], [], as_of, self.conventions, place=path.name, changed_at=modified
        )
        if data.startswith((ZIP_MARK, OLD_EXCEL_MARK)):
            return self._from_workbook(data, blank, request.columns)
        data = as_utf8(data, path.name, self.encoding, self.conventions.locale)
        if path.suffix.lower() in (".json", *_JSON_LINES) or _OPENS_AS_JSON.match(data):
            return self._from_json(data, blank, request.columns)
        return self._from_csv(data, blank, request.columns)

    def _from_csv(self, data: bytes, blank: Reading, wanted: Sequence[str]) -> Reading:
        columns, rows = table_from_csv(
            data,
            place=blank.place,
            wanted=wanted,
            header_row=self.header_row,
            separator=self.separator,
        )
        return replace(blank, columns=columns, rows=rows)

    def _from_workbook(self, data: bytes, blank: Reading, wanted: Sequence[str]) -> Reading:
        (columns, rows), place, incomplete = table_from_workbook(
            data,
            blank.conventions,
            place=blank.place,
            wanted=wanted,
            sheet=self.sheet,
            header_row=self.header_row,
        )
        return replace(blank, columns=columns, rows=rows, place=place, incomplete=incomplete)

    def _from_json(self, data: bytes, blank: Reading, wanted: Sequence[str]) -> Reading:
        conventions = replace(blank.conventions, plain_numbers=not self.locale)
        columns, rows = table_from_json(
            data.decode(),
            conventions,
            place=blank.place,
            wanted=wanted,
            rows=self.rows,
            one_per_line=blank.place.lower().endswith(_JSON_LINES),
        )
        return replace(
            blank, columns=columns, rows=rows, conventions=conventions, open_columns=not rows
        )
