"""Airtable's formulas, in which an owner's text stays text."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta


def equal_to_any(field: str, values: Iterable[str]) -> str:
    """The values are in lower case."""
    return any_of(f"{_text_of(field)}={_literal(value)}" for value in values)


def containing_any(field: str, pieces: Iterable[str]) -> str:
    return any_of(f"FIND({_literal(piece)},{_text_of(field)})" for piece in pieces)


def with_ids(ids: Iterable[str]) -> str:
    return any_of(f"RECORD_ID()={_literal(one)}" for one in ids)


def created_since(since: datetime) -> str:
    just_before = since.astimezone(UTC) - timedelta(seconds=1)
    return f"IS_AFTER(CREATED_TIME(),DATETIME_PARSE('{just_before:%Y-%m-%dT%H:%M:%S}Z'))"


def any_of(conditions: Iterable[str]) -> str:
    return f"OR({','.join(dict.fromkeys(conditions))})"


def _text_of(field: str) -> str:
    # Joining with '' turns numbers and lookups into text; "=" alone minds case.
    name = field.replace("}", "\\}")
    return f"LOWER(TRIM({{{name}}}&''))"


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"
