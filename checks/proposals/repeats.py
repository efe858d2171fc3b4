"""Why a key comes more than once: line items, a second order, or a second try."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from checks.proposals.columns import Column
from checks.proposals.keys import Candidate
from checks.readings import Row
from checks.rules import RecordIndex
from checks.values import Kind, is_blank, key_form


@dataclass(frozen=True, slots=True)
class Repeats:
    records: Literal["one_per_key", "one_per_item", "any"] = "one_per_key"
    group_items_by: str | None = None
    group_record_by: str | None = None


def line_item_column(columns: Sequence[Column]) -> str | None:
    """The order number of an export that fills in an order's details on its first line only."""
    codes = [each for each in columns if each.kind == "id" and len(each.keys("id")) > 1]
    for column in codes:
        groups = _repeated(column, "id")[:50]
        if groups and all(len(_only_on_first(rows)) >= 2 for rows in groups):
            return column.name
    return None


def repeats_of(key: Candidate, item_lines: str | None, record_lines: str | None) -> Repeats:
    """The last two are each side's `line_item_column`."""
    in_items = _repeated(key.item, key.kind)
    in_items = [rows for rows in in_items if _differ(rows, key.item.reading.time_column)]
    index = RecordIndex(key.key.match, key.item.reading, key.record.reading)
    found = [len(records) for rows in in_items if (records := index.matches(rows[0]))]
    record_follows = sum(count > 1 for count in found) > len(found) / 2
    in_record = len(_repeated(key.record, key.kind))
    record_repeats = in_record >= max(3, 0.4 * len(key.record.keys(key.kind)))
    if item_lines == key.item.name or record_lines == key.record.name:
        return Repeats(
            group_items_by=item_lines or (key.item.name if in_items else None),
            group_record_by=record_lines or (key.record.name if record_follows else None),
        )
    if record_follows:
        return Repeats("one_per_item", item_lines, record_lines)
    if key.kind == "id" and in_items and _are_of_one_moment(in_items, key.item):
        return Repeats("one_per_key", item_lines or key.item.name, record_lines)
    return Repeats("any" if record_repeats else "one_per_key", item_lines, record_lines)


def _repeated(column: Column, kind: Kind) -> list[list[Row]]:
    counts = column.keys(kind)
    if counts.total() == len(counts):
        return []
    form = key_form(kind, column.conventions)
    groups: dict[str, list[Row]] = {}
    for row in column.reading.rows:
        if counts[key := form(column.text(row))] > 1:
            groups.setdefault(key, []).append(row)
    return list(groups.values())


def _only_on_first(rows: Sequence[Row]) -> list[str]:
    first, *rest = rows
    filled = (name for name, text in first.cells.items() if not is_blank(text))
    return [name for name in filled if all(is_blank(row.cells[name]) for row in rest)]


def _differ(rows: Sequence[Row], time_column: str | None) -> bool:
    """A form that was sent twice differs in its time alone."""
    names = [name for name in rows[0].cells if name != time_column]
    return any(row.cells[name] != rows[0].cells[name] for row in rows for name in names)


def _are_of_one_moment(groups: Sequence[Sequence[Row]], key: Column) -> bool:
    """Lines of one order share its time. Rows that came one after another replace each other."""
    time_column = key.reading.time_column or ""
    return all(len({row.cells.get(time_column) for row in rows}) == 1 for rows in groups)
