"""A table out of CSV and its relatives."""

import csv
import io
from collections.abc import Sequence

from checks.readings import Row
from checks.sources.tables.grid import table_from_grid


def table_from_csv(
    data: bytes,
    *,
    place: str,
    wanted: Sequence[str] = (),
    header_row: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> tuple[list[str], list[Row]]:
    text = data.decode(encoding or "utf-8-sig")
    separator = separator or max(",;\t", key=text[:5000].count)
    grid = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return table_from_grid(grid, place=place, wanted=wanted, header_row=header_row)
