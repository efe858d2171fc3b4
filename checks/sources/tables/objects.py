"""A table out of JSON objects."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from checks.conventions import Conventions
from checks.readings import CannotCheck, Row
from checks.sources.tables.grid import Table
from checks.sources.tables.refusals import MOST_NESTING, refuse_too_large
from checks.values import cell_text


def table_from_objects(
    objects: Iterable[Mapping[str, Any]], conventions: Conventions, place: str = "The reply"
) -> Table:
    """A row for each object. Nested keys become columns such as "customer.email"."""
    blank: dict[str, str] = {}
    rows = []
    for fields in objects:
        _refuse_too_deep(fields, place)
        cells = {
            name: value if isinstance(value, str) else cell_text(value, conventions)
            for name, value in _leaves(fields)
        }
        if not cells.keys() <= blank.keys():
            blank.update(dict.fromkeys(cells, ""))
        rows.append(Row(cells))
        refuse_too_large(place, len(rows), len(blank))
    for row in rows:
        row.cells = blank | row.cells
    return list(blank), rows


def too_deep(place: str) -> CannotCheck:
    return CannotCheck(
        f"{place} is nested more than {MOST_NESTING} levels deep, which no list of records is. "
        "Check that it is the right one."
    )


def _leaves(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if not isinstance(value, dict):
            yield f"{prefix}{name}", value
        elif value:
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", None


def _refuse_too_deep(value: object, place: str) -> None:
    level = [value]
    for _ in range(MOST_NESTING):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if not isinstance(inner, str)
        ]
        if not level:
            return
    raise too_deep(place)
