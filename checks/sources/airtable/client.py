"""Airtable's requests and replies."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import Field

from checks.readings import CannotCheck
from checks.sources.airtable import formulas
from checks.sources.api import Api
from checks.sources.hosted import Pace
from checks.sources.pages import every_page
from checks.sources.replies import Identified, Reply, shaped

PAGE = 100
_LONGEST_IN_AN_ADDRESS = 12_000  # of 16,000 characters
_FRESH_STARTS = 2


class Record(Identified):
    created_time: str = ""
    fields: dict[str, Any] = Field(default_factory=dict)


class Column(Reply):
    name: str
    type: str = ""


class Table(Identified):
    name: str
    fields: list[Column]


class _Tables(Reply):
    tables: list[Table]


class _Page(Reply):
    records: list[Record]
    offset: str | None = None


class TurnedDown(CannotCheck):
    """A formula or a list of fields was refused, mostly for a name that the table lacks."""


class _Expired(CannotCheck):
    """Airtable forgot where a list had got to."""


class Client:
    def __init__(self, api: Api, base: str, table: str) -> None:
        self._api, self._base, self._table = api, base, table
        self._pace = Pace(5, 1)  # One request more, and the base is shut for 30 seconds.

    @cached_property
    def schema(self) -> Table | None:
        """None unless the token may read it. It costs a request, so ask only when in doubt."""
        response = self._call("GET", f"meta/bases/{self._base}/tables", accept=(401, 403, 404))
        tables = shaped(_Tables, self._api, response).tables if response.is_success else []
        wanted = self._table.casefold()
        return next(
            (one for one in tables if wanted in (one.id.lower(), one.name.casefold())), None
        )

    def listed(self, formula: str = "", **options: Any) -> Iterator[Record]:
        """After a fresh start, some records come twice."""
        if formula:
            options["filterByFormula"] = formula

        def read_page(offset: str | None) -> tuple[list[Record], str | None]:
            page = self._page(options | ({"offset": offset} if offset else {}))
            return page.records, page.offset

        for _ in range(_FRESH_STARTS):
            try:
                yield from every_page("Airtable", read_page)
            except _Expired:
                continue
            return
        yield from every_page("Airtable", read_page)

    def first_page(self) -> list[Record]:
        return list(islice(self.listed(), PAGE))

    def has_fields(self, names: Sequence[str]) -> bool:
        """Airtable refuses a request that names a field which it does not have."""
        formula = formulas.any_of(formulas.equal_to_any(name, [""]) for name in names)
        try:
            self._page({"filterByFormula": formula, "fields[]": names, "maxRecords": 1})
        except TurnedDown:
            return False
        return True

    def _page(self, options: dict[str, Any]) -> _Page:
        path = f"{self._base}/{quote(self._table, safe='')}"
        if len(str(httpx.QueryParams(options))) < _LONGEST_IN_AN_ADDRESS:
            response = self._call("GET", path, params=options, accept=[422])
        else:
            response = self._call("POST", f"{path}/listRecords", json=options, accept=[422])
        if response.is_success:
            return shaped(_Page, self._api, response)
        if "LIST_RECORDS_ITERATOR_NOT_AVAILABLE" in response.text:
            raise _Expired("Airtable kept losing its place in the list. This usually passes.")
        raise TurnedDown("Airtable turned the request down (422). Check the source's settings.")

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        self._pace.wait()
        return self._api.call(method, f"/v0/{path}", **options)


def explain(response: httpx.Response) -> str | None:
    match response.status_code:
        case 401:
            return (
                "Airtable did not accept the token (401). Make a new one at "
                "airtable.com/create/tokens, and put it in place of the old one."
            )
        case 403 | 404:
            return (
                f"Airtable has no such table, or this token may not read it "
                f"({response.status_code}). Copy the table's address from the browser again. Then, "
                "at airtable.com/create/tokens, check that the token has data.records:read and "
                "access to this base."
            )
        case 429 if "PUBLIC_API_BILLING_LIMIT_EXCEEDED" in response.text:
            return (
                "Your Airtable workspace has used up this month's API calls (429), which may stop "
                "your automations too. Wait for the new month, or move to a larger plan."
            )
    return None
