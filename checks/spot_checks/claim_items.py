"""Claims as a spot check's items."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from checks.conventions import Conventions, Period
from checks.readings import CannotCheck, Reading, Row
from checks.rules import columns_of, find_column, item_columns_of
from checks.spot_checks.claims import OWN_FIELDS, StoredClaim
from checks.spot_checks.items import Item, Items
from checks.spot_checks.settings import CLAIMS, SpotCheck
from checks.values.spelling import folded


class ClaimItems(Items):
    def __init__(
        self,
        check: SpotCheck,
        claims: Sequence[StoredClaim],
        fields: Sequence[str],
        conventions: Conventions,
        now: datetime,
    ) -> None:
        """`fields` are those that any claim has ever had."""
        self._claims = claims
        known = Reading(CLAIMS, [*OWN_FIELDS, *fields], [Row({})], now)
        asked_about = [name for each in claims for name in each.claim.fields] if check.ask else []
        spellings: dict[str, list[str]] = {}
        self.lacking: dict[str, str] = {}
        """For each column that no claim has ever had, what to tell the owner."""
        for name in dict.fromkeys(["id", *check.item_columns, *asked_about]):
            try:
                header = folded(find_column(name, known))
                spellings[name] = [each for each in known.columns if folded(each) == header]
            except CannotCheck as error:
                spellings[name], self.lacking[name] = [], f"No claim has sent that field. {error}"
        filtered_by = {*columns_of(check.where), *item_columns_of(check.where)}
        self._can_filter = filtered_by.isdisjoint(self.lacking)
        rows = [_row(each, spellings) for each in claims]
        reading = Reading(CLAIMS, list(spellings), rows, now, conventions)
        super().__init__(check, reading, None, now)

    def shown(self, item: Item) -> str:
        return super().shown(item) or item.row.cells["id"]

    def standing_for(self, item: Item) -> Item:
        """A newer claim that is true does not make an older one so."""
        return item

    def _in_scope(self, row: Row) -> bool | None:
        return super()._in_scope(row) if self._can_filter else None

    def _listed(self, *_: object) -> Iterator[Item]:
        for row, each in zip(self.reading.rows, self._claims, strict=True):
            written, in_scope = Period(each.began, each.at), self._in_scope(row)
            yield Item(each.number, self._key_of(row), row, written, each.at, in_scope, each)


def _row(stored: StoredClaim, spellings: dict[str, list[str]]) -> Row:
    values = stored.claim.values | {"id": stored.claim.id, "outcome": stored.claim.outcome}
    return Row(
        {
            column: values.get(column) or next(filter(None, map(values.get, names)), "")
            for column, names in spellings.items()
        }
    )
