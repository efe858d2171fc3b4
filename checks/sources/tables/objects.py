"""A table out of JSON objects."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from checks.conventions import Conventions
from checks.readings import Row
from checks.values import cell_text


def table_from_objects(
    objects: Iterable[Mapping[str, Any]], conventions: Conventions
) -> tuple[list[str], list[Row]]:
    flat = [{name: cell_text(value, conventions) for name, value in _leaves(o)} for o in objects]
    blank = {name: "" for cells in flat for name in cells}
    return list(blank), [Row(blank | cells) for cells in flat]


def _leaves(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
