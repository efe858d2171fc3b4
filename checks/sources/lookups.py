"""A service compares letters where we compare values, so what it does not find is sought again."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from checks.readings import Reading, Row
from checks.rules import RecordIndex, Rule

Key = Mapping[str, str]
T = TypeVar("T")


def rows_by_key(keys: Sequence[Key], reading: Reading) -> list[list[Row]]:
    """For each key, the rows that a check would match with it."""
    if not keys or not reading.rows:
        return [[] for _ in keys]
    asked = [Row(dict(key)) for key in keys]
    columns = list(keys[0])
    match = {column: Rule.model_validate({"same_as": column}) for column in columns}
    index = RecordIndex(match, replace(reading, columns=columns, rows=asked), reading)
    return [index.matches(row) for row in asked]


def unanswered(keys: Sequence[Key], reading: Reading) -> list[Key]:
    return [key for key, rows in zip(keys, rows_by_key(keys, reading), strict=True) if not rows]


def values_of(keys: Iterable[Key], column: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (key[column].strip() for key in keys))))


def most_telling(keys: Sequence[Key], columns: Iterable[str]) -> str:
    """The part of a compound key that narrows a search best."""
    return max(columns, key=lambda column: len(values_of(keys, column)))


def spellings(values: Iterable[str]) -> list[str]:
    """In lower case, and an order number with its "#" too."""
    lowered = [value.lower() for value in values]
    return list(dict.fromkeys([*lowered, *(f"#{text}" for text in lowered if text.isdecimal())]))


def telltale(value: str) -> str:
    """A piece that most spellings share: "0123" for +14155550123 and for (415) 555-0123."""
    if "@" in value:
        return value.lower()
    if numbers := re.findall(r"[1-9][0-9]*", value):
        return str(max(reversed(numbers), key=len)[-4:])
    return str(max(re.findall(r"[a-z]+", value.lower()), key=len, default=value.lower()))


def in_batches(things: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (things[start : start + size] for start in range(0, len(things), size))
