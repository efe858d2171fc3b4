"""Finding Stripe objects by key: the cheapest way first, and surer ways for what is left."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from checks.readings import Reading
from checks.sources.lookups import Key, spellings, unanswered, values_of
from checks.sources.pages import Haul
from checks.sources.stripe.client import PAGE, Client, NoSearch, Record
from checks.sources.stripe.objects import Kind

MOST_LISTED = 50_000
LONGEST_SEARCH_LAG = timedelta(hours=1)

_FEW = 20
_STRIPE_ID = re.compile(r"[a-z]+_[A-Za-z0-9_-]+")


def created_since(since: datetime | None) -> dict[str, int]:
    return {"created[gte]": int(since.timestamp())} if since else {}


class Finder:
    def __init__(
        self,
        client: Client,
        kind: Kind,
        as_reading: Callable[[Haul[Record]], Reading],
        now: datetime,
        since: datetime | None,
    ) -> None:
        self._client, self._kind, self._as_reading = client, kind, as_reading
        self._now, self._since = now, since
        self._haul: Haul[Record] = Haul()

    def everything(self, most: int | None = None, cure: str = "") -> Haul[Record]:
        records = self._client.listed(created_since(self._since))
        self._haul.add_list(records, most or MOST_LISTED, cure)
        return self._haul

    def find(self, keys: Sequence[Key]) -> Haul[Record]:
        if not keys or self._listing_is_cheaper(len(keys)):
            return self._haul
        columns = {field_name(column): column for column in keys[0]}
        for field in ("id", *self._kind.filters):
            if column := columns.get(field):
                # An id has one spelling, so Stripe's "no such thing" is final.
                ids = list(filter(_STRIPE_ID.fullmatch, values_of(keys, column)))
                self._ask_for_each(field, ids)
                keys = [key for key in keys if not _STRIPE_ID.fullmatch(key[column].strip())]
        if not keys:
            return self._haul
        if searchable := [field for field in columns if self._can_search(field)]:
            self._search(searchable[0], values_of(keys, columns[searchable[0]]))
        if "email" in columns and "email" in self._kind.filters:
            self._ask_for_each("email", values_of(self._left(keys), columns["email"]))
        if self._left(keys):
            self.everything(cure="In an account this large, match by one of Stripe's own ids.")
        return self._haul

    def _listing_is_cheaper(self, keys: int) -> bool:
        """Try the whole list, on a fifth of the requests that asking for each key would take."""
        if keys <= _FEW:
            return False
        self.everything(most=min(keys // 5 * PAGE, MOST_LISTED))
        cut_off, self._haul.incomplete = self._haul.incomplete, None
        return not cut_off

    def _ask_for_each(self, field: str, values: Sequence[str]) -> None:
        for value in values:
            found = (
                self._client.get(value) if field == "id" else self._client.listed({field: value})
            )
            self._haul.add_list(found, MOST_LISTED)

    def _can_search(self, field: str) -> bool:
        fields = self._kind.searchable
        return fields is not None and (field in fields or field.startswith("metadata."))

    def _search(self, field: str, values: Sequence[str]) -> None:
        with suppress(NoSearch):
            self._haul.add_list(self._client.search(field, spellings(values)), MOST_LISTED)
            # The newest objects, a duplicate among them, may not have reached the search yet.
            newest = self._client.listed(created_since(self._now - LONGEST_SEARCH_LAG))
            self._haul.add_list(newest, MOST_LISTED)

    def _left(self, keys: Sequence[Key]) -> list[Key]:
        return unanswered(keys, self._as_reading(self._haul))


def field_name(column: str) -> str:
    """Stripe's name for a column. Only the owner's own metadata may have capitals."""
    head, dot, rest = column.strip().partition(".")
    return "_".join(head.lower().split()) + dot + rest
