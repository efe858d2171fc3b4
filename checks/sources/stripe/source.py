"""A Stripe source's settings, and its objects as rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from pydantic import SecretStr, field_validator

from checks.readings import Reading, Request, Row
from checks.rules import columns_of, find_column
from checks.rules.columns import has_column
from checks.sources.api import Api, api_root
from checks.sources.hosted import Hosted, kind_of_object
from checks.sources.pages import Haul
from checks.sources.stripe.client import Client, Record, explain
from checks.sources.stripe.finder import Finder, field_name
from checks.sources.stripe.objects import KINDS, came_to_nothing, in_owners_units
from checks.sources.tables import table_from_objects
from checks.words import nearest


class Stripe(Hosted):
    monthly_calls = 10_000

    object: Literal["refunds", "charges", "payment_intents", "invoices", "customers"]
    """Which records to read."""
    api_version: str = "2026-12-16.endive"
    """The version of Stripe's API to ask, whatever your account's own is."""
    api_url: str = "https://api.stripe.com"
    """Where Stripe's API is. Change it only to go through a proxy."""

    @field_validator("object", mode="before")
    @classmethod
    def _known_object(cls, written: Any) -> str:
        return kind_of_object(written, list(KINDS))

    @field_validator("token")
    @classmethod
    def _can_read(cls, token: SecretStr) -> SecretStr:
        if token.get_secret_value().startswith("pk_"):
            raise ValueError(
                "This is a publishable key, which cannot read anything. In Stripe, open "
                'Developers > API keys and make a restricted key: it begins with "rk_".'
            )
        return token

    @property
    def own_time_column(self) -> str:
        return "created"

    def fetch(self, request: Request) -> Reading:
        as_reading = partial(self._reading, request)
        by_creation = field_name(self.time_column or "created") == "created"
        with Api(
            "Stripe",
            api_root(self.api_url, "/v1"),
            headers=self.authorization | {"Stripe-Version": self.api_version},
            timeout=self.timeout,
            explain=partial(explain, self._in_words),
        ) as api:
            client, since = Client(api, self.object), request.since if by_creation else None
            finder = Finder(client, KINDS[self.object], as_reading, request.now, since)
            if request.keys is None:
                return as_reading(finder.everything(request.most))
            return as_reading(finder.find(request.keys))

    @property
    def _in_words(self) -> str:
        return self.object.replace("_", " ")

    @property
    def _is_test(self) -> bool:
        # Refunds carry no "livemode", so only the key can tell.
        return self.token.get_secret_value().startswith(("sk_test_", "rk_test_"))

    @property
    def _dashboard(self) -> str:
        mode = "test/" if self._is_test else ""
        return f"https://dashboard.stripe.com/{mode}{KINDS[self.object].page}"

    def _reading(self, request: Request, haul: Haul[Record]) -> Reading:
        every_status = "status" in map(field_name, columns_of(self.where))
        objects = [
            _with_subscription(in_owners_units(fields))
            for fields in (record.fields for record in haul.records.values())
            if not fields.get("deleted") and (every_status or not came_to_nothing(fields))
        ]
        seen, rows = table_from_objects(objects, self.conventions)
        reading = Reading(
            self.name,
            list(dict.fromkeys([*KINDS[self.object].columns.split(), *seen])),
            [self._row(row.cells) for row in rows],
            request.now,
            self.conventions,
            incomplete=haul.incomplete,
            place=f"Stripe {self._in_words}{' (test mode)' if self._is_test else ''}",
            link=self._dashboard,
        )
        return _with_columns(reading, self.columns_needed(request))

    def _row(self, cells: dict[str, str]) -> Row:
        shown: str | None = cells["id"]
        if self.object == "refunds":  # A refund has no page but its payment's.
            shown = cells.get("payment_intent") or cells.get("charge")
        link = f"{self._dashboard}/{shown}" if shown else None
        currency = cells.get("currency", "").upper() or None
        return Row(cells, id=cells["id"], link=link, currency=currency)


def _with_subscription(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """An invoice's list filters by "subscription", but the invoice keeps it further down."""
    match fields:
        case {"parent": {"subscription_details": {"subscription": subscription}}}:
            return {**fields, "subscription": subscription}
    return fields


def _with_columns(reading: Reading, needed: Sequence[str]) -> Reading:
    """Put text under every column, and under the owner's own names for them."""
    sources = {column: column for column in reading.columns}
    # Metadata that nobody wrote is empty, unless a key that was written is all but the same.
    written = [column.partition(".")[2] for column in sources if column.startswith("metadata.")]
    for name in needed:
        if has_column(name, reading):
            continue
        head, _, key = field_name(name).partition(".")
        if head == "metadata" and key and not nearest(key, written, cutoff=0.8):
            sources[name] = name
        else:
            known = has_column(field_name(name), reading)
            sources[name] = find_column(field_name(name) if known else name, reading)
    for row in reading.rows:
        row.cells = {name: row.cells.get(column, "") for name, column in sources.items()}
    return replace(reading, columns=list(sources))
