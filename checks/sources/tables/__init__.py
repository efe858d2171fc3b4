"""Rows and columns out of what people and programs save: grids, CSV, workbooks and JSON."""

from checks.sources.tables.delimited import table_from_csv
from checks.sources.tables.grid import table_from_grid
from checks.sources.tables.groups import grouped
from checks.sources.tables.limits import MOST_ROWS
from checks.sources.tables.objects import table_from_objects

__all__ = ["MOST_ROWS", "grouped", "table_from_csv", "table_from_grid", "table_from_objects"]
