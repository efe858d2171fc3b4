"""Stripe's requests and replies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx
from pydantic import ConfigDict

from checks.readings import CannotCheck
from checks.sources.api import Api
from checks.sources.lookups import in_batches
from checks.sources.pages import every_page
from checks.sources.replies import Identified, Reply, refusal_in, shaped

PAGE = 100
_CLAUSES_IN_A_SEARCH = 10


class Record(Identified):
    model_config = ConfigDict(extra="allow")

    @property
    def fields(self) -> dict[str, Any]:
        return {"id": self.id, **(self.model_extra or {})}


class _Page(Reply):
    model_config = ConfigDict(alias_generator=None)

    data: list[Record]
    has_more: bool
    next_page: str | None = None


class NoSearch(Exception):
    """Stripe offers no search in some countries."""


class Client:
    def __init__(self, api: Api, kind: str) -> None:
        self._api, self._kind = api, kind

    def get(self, record_id: str) -> list[Record]:
        response = self._unless_unknown(f"/{record_id}", {})
        return [shaped(Record, self._api, response)] if response else []

    def listed(self, filters: Mapping[str, str | int]) -> Iterator[Record]:
        """Newest first."""

        def read_page(last: str | None) -> tuple[list[Record], str | None]:
            params = {**filters, "limit": PAGE}
            response = (
                self._call("", params | {"starting_after": last})
                if last
                else self._unless_unknown("", params)
            )
            if response is None:
                return [], None
            page = shaped(_Page, self._api, response)
            if page.has_more and not page.data:
                raise CannotCheck("Stripe broke off a list before its end. This usually passes.")
            return page.data, page.data[-1].id if page.has_more else None

        return every_page("Stripe", read_page)

    def search(self, field: str, values: Sequence[str]) -> Iterator[Record]:
        if field.startswith("metadata."):
            field = f"metadata[{_literal(field.removeprefix('metadata.'))}]"
        for batch in in_batches(values, _CLAUSES_IN_A_SEARCH):
            yield from self._search(" OR ".join(f"{field}:{_literal(one)}" for one in batch))

    def _search(self, query: str) -> Iterator[Record]:
        def read_page(cursor: str | None) -> tuple[list[Record], str | None]:
            params = {"query": query, "limit": PAGE, **({"page": cursor} if cursor else {})}
            response = self._call("/search", params, accept=(400, 403, 404))
            if not response.is_success:
                raise NoSearch
            page = shaped(_Page, self._api, response)
            return page.data, page.next_page if page.has_more else None

        return every_page("Stripe", read_page)

    def _unless_unknown(self, ending: str, params: Mapping[str, Any]) -> httpx.Response | None:
        """None only when Stripe itself says that it knows no such id."""
        response = self._call(ending, params, accept=(400, 404))
        if response.is_success:
            return response
        error = refusal_in(response).get("error")
        error = error if isinstance(error, dict) else {}
        if "a similar object exists in" in str(error.get("message")):
            raise CannotCheck(
                "Stripe has this in its other mode: one of the key and the id is live, and the "
                "other is for testing. Use a key of the mode that the automation works in."
            )
        if error.get("code") == "resource_missing":
            return None
        raise CannotCheck(
            f"Stripe turned down a request for {self._kind} ({response.status_code}). "
            'Check "api_version" and "api_url", if they are set.'
        )

    def _call(
        self, ending: str, params: Mapping[str, Any], accept: Sequence[int] = ()
    ) -> httpx.Response:
        return self._api.call("GET", f"/v1/{self._kind}{ending}", params=params, accept=accept)


def _literal(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def explain(kind: str, response: httpx.Response) -> str | None:
    match response.status_code:
        case 401:
            return (
                "Stripe did not accept the key (401). In Stripe, open Developers > API keys, "
                "make a new restricted key, and put it in place of the old one."
            )
        case 403:
            return (
                f"Stripe does not let this key read {kind} (403). In Stripe, open Developers > "
                f"API keys, edit the restricted key, and give it Read on {kind}."
            )
    return None
