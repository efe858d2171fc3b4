"""Rows and columns out of what people and programs save: grids, CSV, workbooks and JSON."""

from checks.sources.tables.delimited import table_from_csv
from checks.sources.tables.grid import Table, table_from_grid
from checks.sources.tables.groups import grouped
from checks.sources.tables.objects import table_from_objects
from checks.sources.tables.refusals import MOST_ROWS, HalfWritten

__all__ = [
    "MOST_ROWS",
    "HalfWritten",
    "Table",
    "grouped",
    "table_from_csv",
    "table_from_grid",
    "table_from_objects",
]
