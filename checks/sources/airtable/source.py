"""An Airtable source's settings."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import ClassVar, Self
from urllib.parse import unquote

from pydantic import model_validator

from checks.readings import CannotCheck, Reading, Request
from checks.sources.airtable import formulas
from checks.sources.airtable.client import Client, explain
from checks.sources.airtable.table import CREATED, TableRead
from checks.sources.api import Api, api_root
from checks.sources.hosted import Hosted

_BASE = re.compile(r"(?:^|/)(app[A-Za-z0-9]+)(?=[/?#]|$)")
_TABLE_ID = re.compile(r"tbl[A-Za-z0-9]+")
_TABLE = re.compile(rf"/v0/app\w+/([^/?#]+)|/({_TABLE_ID.pattern})")


class Airtable(Hosted):
    usual_poll: ClassVar[timedelta] = timedelta(hours=6)
    monthly_calls: ClassVar[int | None] = 1_000

    url: str | None = None
    """The table's address, copied from the browser."""
    base: str | None = None
    """In place of "url": the base's id, which begins with "app"."""
    table: str | None = None
    """In place of "url": the table's name, or its id, which begins with "tbl"."""
    api_url: str = "https://api.airtable.com"
    """Where Airtable's API is. Change it only to go through a proxy."""

    @model_validator(mode="after")
    def _names_a_table(self) -> Self:
        if not self._table and "/shr" in (self.url or ""):
            raise ValueError(
                "This is a shared view's link, which a token cannot read. Open the table itself "
                'in Airtable, and copy the address from the browser into "url".'
            )
        if not (self._base and self._table):
            raise ValueError(
                "Say which table to read. Open it in Airtable, and copy the address from the "
                'browser: url = "https://airtable.com/app…/tbl…". Or give "base", which begins '
                'with "app", and "table".'
            )
        return self

    @property
    def _base(self) -> str:
        found = _BASE.search((self.base or self.url or "").strip())
        return found[1] if found else ""

    @property
    def _table(self) -> str:
        found = _TABLE.search(self.url or "")
        return (self.table or "").strip() or (unquote(found[1] or found[2]) if found else "")

    @property
    def own_time_column(self) -> str:
        return CREATED

    def fetch(self, request: Request) -> Reading:
        is_named = not _TABLE_ID.fullmatch(self._table)
        place = f"the {self._table} table in Airtable" if is_named else "Airtable"
        blank = Reading(self.name, [], [], request.now, self.conventions, place=place)
        by_creation = (self.time_column or CREATED) == CREATED
        window = formulas.created_since(request.since) if request.since and by_creation else ""
        with Api(
            "Airtable",
            api_root(self.api_url, "/v0"),
            headers=self.authorization,
            timeout=self.timeout,
            explain=explain,
        ) as api:
            client = Client(api, self._base, self._table)
            table = TableRead(client, blank)
            if request.keys is None:
                table.gather(window, request.most)
            else:
                table.find(request.keys, window)
            table.settle(self.columns_needed(request))
            reading = table.reading()
            return self._linked(
                reading, self._table_id(client, bool(request.keys and reading.rows))
            )

    def _table_id(self, client: Client, worth_a_request: bool) -> str | None:
        """A link needs the table's id, where the owner may have given its name."""
        if _TABLE_ID.fullmatch(self._table):
            return self._table
        with suppress(CannotCheck):
            if worth_a_request and client.schema:
                return client.schema.id
        return None

    def _linked(self, reading: Reading, table_id: str | None) -> Reading:
        link = "/".join(filter(None, ["https://airtable.com", self._base, table_id]))
        for row in reading.rows:
            row.link = f"{link}/{row.id}" if table_id else link
        return replace(reading, link=link)
