"""A HubSpot source's settings, and which way each request is answered."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal

from pydantic import field_validator

from checks.readings import Reading, Request
from checks.sources.api import Api
from checks.sources.hosted import Hosted, kind_of_object
from checks.sources.hubspot.client import Account, Client, Filter, Record, explain
from checks.sources.hubspot.columns import CREATED, USUAL, Columns
from checks.sources.hubspot.finder import Finder
from checks.sources.pages import Haul
from checks.words import quoted

MOST_LISTED = 250_000
SEARCH_LAG = timedelta(minutes=1)

_TYPE_IDS = {"contacts": "0-1", "companies": "0-2", "deals": "0-3", "tickets": "0-5"}


class HubSpot(Hosted):
    object: Literal["contacts", "companies", "deals", "tickets"] = "contacts"
    """Which records to read."""
    api_version: str = "2026-09"
    """The version of HubSpot's API to ask. Each is supported for 18 months."""
    api_url: str = "https://api.hubapi.com"
    """Where HubSpot's API is. Change it only to go through a proxy."""

    @field_validator("object", mode="before")
    @classmethod
    def _known_object(cls, written: Any) -> str:
        return kind_of_object(written, list(USUAL))

    @field_validator("api_version")
    @classmethod
    def _a_version(cls, written: str) -> str:
        version = written.strip().lower()
        if not re.fullmatch(r"v\d|\d{4}-\d\d(-beta)?", version):
            raise ValueError(
                f'{quoted(written)} is not a version of HubSpot\'s API. Write "2026-09" or "v3".'
            )
        return version

    @property
    def own_time_column(self) -> str:
        return CREATED

    def fetch(self, request: Request) -> Reading:
        blank = Reading(
            self.name, [], [], request.now, self.conventions, place=f"HubSpot {self.object}"
        )
        with Api(
            "HubSpot",
            self.api_url,
            headers=self.authorization,
            timeout=self.timeout,
            explain=partial(explain, self.object, self.api_version),
        ) as api:
            client = Client(api, self.object, self.api_version)
            needed = self.columns_needed(request)
            columns = Columns(client, self.object, needed, blank, usual=not request.columns)
            account = client.account()
            haul, as_of = self._gather(client, columns, request)
        reading = self._linked(columns.reading(list(haul.records.values())), account)
        return replace(reading, incomplete=haul.incomplete, as_of=as_of)

    def _gather(
        self, client: Client, columns: Columns, request: Request
    ) -> tuple[Haul[Record], datetime]:
        """The records, and the moment that they are true for."""
        if request.keys is not None:
            return Finder(client, columns, self.object, request.keys).find(), request.now
        if window := self._window(columns, request.since):
            records, lag = client.search([window], columns.properties), SEARCH_LAG
        else:
            records, lag = client.listed(columns.properties), timedelta()
        haul: Haul[Record] = Haul()
        haul.add_list(records, request.most or MOST_LISTED)
        return haul, request.now - lag

    def _window(self, columns: Columns, since: datetime | None) -> Filter | None:
        held = columns.by_name[self.time_column or CREATED].held
        if since is None or held.type not in ("date", "datetime"):
            return None
        if held.type == "date":
            since -= timedelta(days=2)  # It is kept as midnight UTC, whatever the owner's zone.
        milliseconds = str(int(since.timestamp() * 1000))
        return {"propertyName": held.name, "operator": "GTE", "value": milliseconds}

    def _linked(self, reading: Reading, account: Account | None) -> Reading:
        if account is None:
            return reading
        home = f"https://{account.ui_domain}/contacts/{account.portal_id}"
        type_id = _TYPE_IDS[self.object]
        for row in reading.rows:
            row.link = row.link or f"{home}/record/{type_id}/{row.id}"
        return replace(reading, link=f"{home}/objects/{type_id}")
