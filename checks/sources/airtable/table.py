"""One read of an Airtable table, in as few requests as will give a sure answer."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from checks.readings import Reading, Row
from checks.rules import find_column
from checks.rules.columns import has_column
from checks.sources.airtable import formulas
from checks.sources.airtable.client import Client, Record, TurnedDown
from checks.sources.lookups import Key, most_telling, spellings, telltale, unanswered, values_of
from checks.sources.pages import Haul
from checks.values import cell_text

ID = "id"
CREATED = "createdTime"
MOST_LISTED = 500_000

_MOST_KEYS_IN_A_FORMULA = 500
_RECORD_ID = re.compile(r"rec[A-Za-z0-9]+")
# What stands for a computed cell, a person, an attachment, a barcode or a button.
_TELLING_PARTS = ("error", "specialValue", "value", "email", "filename", "text", "name", "url")


class TableRead:
    """`blank` is a reading without rows, which says what the source is."""

    def __init__(self, client: Client, blank: Reading) -> None:
        self._client, self._blank = client, blank
        self._haul: Haul[Record] = Haul()
        self._fields: dict[str, None] = {}
        self._accepted: list[str] = []
        """Names that Airtable took for fields, though perhaps not spelled as they are."""
        self._checkboxes: set[str] = set()

    def gather(self, formula: str = "", most: int | None = None) -> None:
        self._haul.add_list(self._client.listed(formula), most or MOST_LISTED)
        self._learn_from(self._haul.records.values())

    def find(self, keys: Sequence[Key], window: str) -> None:
        """`window` is a formula that narrows the whole list, should that be needed."""
        if len(keys) > _MOST_KEYS_IN_A_FORMULA or not self._sought(keys):
            self.gather(window)

    def settle(self, needed: Sequence[str]) -> None:
        """Airtable leaves empty fields out, so one that no record shows may have been renamed."""
        unseen = [name for name in needed if not has_column(name, self._heading())]
        if not unseen:
            return
        if schema := self._client.schema:
            self._fields = dict.fromkeys(field.name for field in schema.fields)
            self._checkboxes |= {field.name for field in schema.fields if field.type == "checkbox"}
        elif self._client.has_fields(unseen):
            self._accepted += unseen
        else:
            self._learn_from(self._client.first_page())
            unseen = [name for name in unseen if not has_column(name, self._heading())]
            self._accepted += [name for name in unseen if self._client.has_fields([name])]
        for name in unseen:
            find_column(name, self._heading())

    def reading(self) -> Reading:
        heading = self._heading()
        rows = [self._row(record, heading.columns) for record in self._haul.records.values()]
        return replace(heading, rows=rows, incomplete=self._haul.incomplete)

    def _sought(self, keys: Sequence[Key]) -> bool:
        """Whether formulas were enough to find every key, or to show that it is not there."""
        if not keys:
            return True
        for column in keys[0]:
            ids = values_of(keys, column)
            if column.strip().lower() == ID and all(map(_RECORD_ID.fullmatch, ids)):
                self.gather(formulas.with_ids(ids))
                return True
        column = most_telling(keys, keys[0])
        with suppress(TurnedDown):
            field = self._gather_equal(column, spellings(values_of(keys, column)))
            self.settle(list(keys[0]))
            if left := values_of(unanswered(keys, self.reading()), column):
                self.gather(formulas.containing_any(field, map(telltale, left)))
            # Every spelling of an email address contains the address.
            return all("@" in key[column] for key in unanswered(keys, self.reading()))
        return False

    def _gather_equal(self, column: str, values: Sequence[str]) -> str:
        """Give the field's name as Airtable took it."""
        try:
            self.gather(formulas.equal_to_any(column, values))
        except TurnedDown:
            self.settle([column])
            column = find_column(column, self._heading())
            self.gather(formulas.equal_to_any(column, values))
        self._accepted.append(column)
        return column

    def _learn_from(self, records: Iterable[Record]) -> None:
        for record in records:
            self._fields |= dict.fromkeys(record.fields)
            self._checkboxes |= {name for name, value in record.fields.items() if value is True}

    def _heading(self) -> Reading:
        fields = replace(self._blank, columns=list(self._fields))
        others = [name for name in (*self._accepted, ID, CREATED) if not has_column(name, fields)]
        return replace(fields, columns=list(dict.fromkeys([*self._fields, *others])))

    def _row(self, record: Record, columns: Sequence[str]) -> Row:
        own = {ID: record.id, CREATED: record.created_time}
        values = {
            **{name: value for name, value in own.items() if name not in self._fields},
            **dict.fromkeys(self._checkboxes, False),
            **record.fields,
        }
        conventions = self._blank.conventions
        cells = {name: cell_text(_plain(values.get(name)), conventions) for name in columns}
        return Row(cells, id=record.id)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return _plain(value[0]) if len(value) == 1 else [_plain(one) for one in value]
    if isinstance(value, dict):
        return next((value[part] for part in _TELLING_PARTS if part in value), value)
    return value
