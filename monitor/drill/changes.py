"""Tells the rows that one run wrote from those that were in the record before it."""

from collections import Counter
from collections.abc import Sequence

from checks.readings import Reading, Row
from checks.rules import columns_of, find_column
from checks.spot_checks.settings import SpotCheck


def rows_written(check: SpotCheck, before: Reading, after: Reading) -> list[Row]:
    """New rows, and changed ones unless each item is meant to add a row of its own.

    Only the columns that the check reads are compared, since others may move by themselves.
    """
    if not before.rows or not after.rows:
        return list(after.rows)
    time = [after.time_column] if after.time_column else []
    compared = [find_column(name, after) for name in check.record_columns]
    gone, new = _without_twins(before.rows, after.rows, [*compared, *time])
    if check.records != "one_per_item":
        return new
    key = [find_column(name, after) for name in columns_of(check.match)]
    return _without_twins(gone, new, [] if all(row.id for row in new) else [*key, *time])[1]


def _without_twins(
    before: Sequence[Row], after: Sequence[Row], columns: Sequence[str]
) -> tuple[list[Row], list[Row]]:
    """What is left of each side once rows with the same id and cells are paired off."""

    def marks(row: Row) -> tuple[str | None, ...]:
        return row.id, *(row.cells.get(column, "") for column in columns)

    def left_of(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
        twins = Counter(map(marks, others))
        left = []
        for row in rows:
            twins[marks(row)] -= 1
            if twins[marks(row)] < 0:
                left.append(row)
        return left

    return left_of(before, after), left_of(after, before)
