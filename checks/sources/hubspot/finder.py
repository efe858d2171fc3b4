"""Finding HubSpot records by key: the cheapest way first, and surer ways for what is left."""

from collections.abc import Sequence
from contextlib import suppress

from checks.readings import Reading
from checks.sources.hubspot.client import Client, Filter, Property, Record, SearchFailed
from checks.sources.hubspot.columns import ID, MERGED_IDS, OTHER_EMAILS, Columns
from checks.sources.lookups import (
    Key,
    in_batches,
    most_telling,
    rows_by_key,
    spellings,
    telltale,
    unanswered,
    values_of,
)
from checks.sources.pages import Haul

MOST_SCANNED = 50_000
_MOST_SOUGHT_SINGLY = 50
_VALUES_IN_A_FILTER = 20


class Finder:
    def __init__(self, client: Client, columns: Columns, kind: str, keys: Sequence[Key]) -> None:
        self._client, self._columns, self._kind, self._keys = client, columns, kind, keys
        self._haul: Haul[Record] = Haul()

    def find(self) -> Haul[Record]:
        if not self._keys:
            return self._haul
        held = {name: self._columns.by_name[name].held for name in self._keys[0]}
        column_of = {one.name: name for name, one in held.items()}
        if ID in column_of:
            self._by_id(column_of[ID])
        elif "email" in column_of and self._kind == "contacts":
            self._by_email(column_of["email"])
        else:
            unique = [name for name, one in held.items() if one.has_unique_value]
            texts = [name for name, one in held.items() if one.type == "string"]
            column = most_telling(self._keys, unique or texts or held)
            self._by_property(column, held[column])
        return self._haul

    def _by_id(self, column: str) -> None:
        ids = [value for value in values_of(self._keys, column) if _is_id(value)]
        self._read(None, ids)
        answered = {
            known
            for row in self._reading().rows
            for known in (row.id, *(row.aliases or {}).get(column, ()))
        }
        for old_id in (one for one in ids if one not in answered):
            # A merged record answers to its old id under a new one, and may not say so.
            if record := self._client.read_one(old_id, self._columns.properties):
                merged = self._haul.records.setdefault(record.id, record).properties
                merged[MERGED_IDS] = f"{merged.get(MERGED_IDS) or ''};{old_id}"

    def _by_email(self, column: str) -> None:
        self._read("email", spellings(values_of(self._keys, column)))
        addresses = [{column: address} for address in values_of(self._keys, column)]
        left = spellings(values_of(unanswered(addresses, self._reading()), column))
        if len(left) > _MOST_SOUGHT_SINGLY:
            secondary = [{"propertyName": OTHER_EMAILS, "operator": "HAS_PROPERTY"}]
        else:
            secondary = [_having(OTHER_EMAILS, address) for address in left]
        try:
            self._search([*_among("email", left), *secondary])
        except SearchFailed:
            self._scan()

    def _by_property(self, column: str, held: Property) -> None:
        if held.has_unique_value:
            self._read(held.name, values_of(self._keys, column))
        with suppress(SearchFailed):
            self._search(_among(held.name, _searchable(self._left(column), held)))
        if held.type == "string" and len(left := self._left(column)) <= _MOST_SOUGHT_SINGLY:
            with suppress(SearchFailed):
                self._search([_having(held.name, f"*{telltale(value)}*") for value in left])
        # A search also lags behind new records, so only the whole list shows that one is absent.
        if self._left(column):
            self._scan()

    def _left(self, column: str) -> list[str]:
        return values_of(unanswered(self._keys, self._reading()), column)

    def _read(self, by: str | None, values: Sequence[str]) -> None:
        self._haul.add(self._client.read(by, values, self._columns.properties))

    def _search(self, filters: Sequence[Filter]) -> None:
        hits = list(self._client.search(filters, self._columns.properties))
        # Read afresh: a search gives no history, and may still show what has since changed.
        self._read(None, self._with_our_keys(hits))

    def _scan(self) -> None:
        everything: Haul[Record] = Haul()
        everything.add_list(
            self._client.listed(self._columns.properties),
            MOST_SCANNED,
            "In an account this large, match by email or by record id.",
        )
        self._read(None, self._with_our_keys(list(everything.records.values())))
        self._haul = Haul(everything.records | self._haul.records, everything.incomplete)

    def _with_our_keys(self, records: Sequence[Record]) -> list[str]:
        """The ids of those not yet in hand."""
        matched = rows_by_key(self._keys, self._columns.reading(records))
        ids = dict.fromkeys(row.id for rows in matched for row in rows)
        return [one for one in ids if one and one not in self._haul.records]

    def _reading(self) -> Reading:
        return self._columns.reading(list(self._haul.records.values()))


def _is_id(value: str) -> bool:
    return value.isascii() and value.isdecimal()


def _searchable(values: Sequence[str], held: Property) -> Sequence[str]:
    """HubSpot wants text in lower case, and a dropdown's internal value just as it is."""
    if held.type == "string":
        return spellings(values)
    internal = {
        spelling.casefold(): option.value
        for option in held.options or ()
        for spelling in (option.label, option.value)
    }
    return [internal.get(value.casefold(), value) for value in values]


def _among(name: str, values: Sequence[str]) -> list[Filter]:
    return [
        {"propertyName": name, "operator": "IN", "values": batch}
        for batch in in_batches(values, _VALUES_IN_A_FILTER)
    ]


def _having(name: str, token: str) -> Filter:
    return {"propertyName": name, "operator": "CONTAINS_TOKEN", "value": token}
