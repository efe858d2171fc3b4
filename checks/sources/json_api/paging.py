"""Reading a list to its end, or saying why we may not have."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

import httpx
from pydantic import model_validator

from checks.settings import Section
from checks.sources.api import Api
from checks.sources.credentials import same_service, secret_params
from checks.sources.json_api.replies import JmesPath, Record, entries_in, rows_in, search
from checks.sources.json_api.signs import Signs, signs_in
from checks.sources.pages import MOST_PAGES
from checks.sources.tables import MOST_ROWS

MOST_EMPTY_PAGES = 100
_PAST_THE_END = (204, 400, 404, 416, 422)
_CHECK_PAGING = "Check the source's paging settings against the service's manual."


class Paging(Section):
    """Left out, a Link header or an obvious link in the reply is followed."""

    next_url: JmesPath | None = None
    """Where a reply gives the address of the next page, such as "links.next"."""
    next_cursor: JmesPath | None = None
    """Where a reply gives the bookmark for the next page, such as "meta.next_cursor"."""
    cursor_param: str = "cursor"
    """The name under which that bookmark is sent back."""
    offset_param: str | None = None
    """The name under which to say how many rows to skip, such as "offset"."""
    page_param: str | None = None
    """The name under which to ask for a page by its number, such as "page"."""
    one_page: bool = False
    """The first reply holds every row, even if it looks as though there were more."""

    @model_validator(mode="after")
    def _one_style(self) -> Self:
        styles = ("next_url", "next_cursor", "offset_param", "page_param", "one_page")
        given = [style for style in styles if getattr(self, style)]
        if len(given) > 1:
            raise ValueError(f'"{given[0]}" and "{given[1]}" are two ways of paging. Keep one.')
        if self.cursor_param != "cursor" and not self.next_cursor:
            raise ValueError('"cursor_param" needs "next_cursor", which says where the cursor is.')
        return self


@dataclass(frozen=True, slots=True)
class Ask:
    method: str
    url: httpx.URL
    body: dict[str, Any] | None = None

    def value_of(self, name: str) -> Any:
        value: Any = self.body
        for part in name.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return self.url.params.get(name, value)

    def setting(self, name: str, value: Any) -> "Ask":
        """In the body if there is one, unless the address has that name already."""
        if self.body is None or name in self.url.params:
            return replace(self, url=self.url.copy_set_param(name, value))
        return replace(self, body=_with(self.body, name.split("."), value))


@dataclass(frozen=True, slots=True)
class Page:
    ask: Ask
    url: httpx.URL
    """Where the answer came from, after any redirect."""
    data: Any
    rows: list[Record]
    entries: list[Any]
    signs: Signs

    @classmethod
    def of(
        cls, ask: Ask, response: httpx.Response, data: Any, rows: list[Record], path: str | None
    ) -> "Page":
        signs = signs_in(response, data, rows, {**ask.url.params, **(ask.body or {})})
        return cls(ask, response.url, data, rows, entries_in(data, path, rows), signs)


class Listing:
    """One walk through the pages of a list. It leaves `rows`, and `incomplete` if in doubt."""

    def __init__(self, api: Api, paging: Paging, path: str | None) -> None:
        self._api, self._paging, self._path = api, paging, path
        self.rows: list[Record] = []
        self.incomplete: str | None = None
        self._counter = paging.offset_param or paging.page_param
        self._sizes: list[int] = []
        self._total = 0
        self._page_marks: set[int] = set()
        self._entry_marks: set[int] = set()
        self._row_marks: set[int] = set()
        self._count = 0

    def read(self, ask: Ask, most: int | None = None) -> Self:
        response = self._api.call(ask.method, str(ask.url), json=ask.body)
        return self.read_on(self._page(ask, response), most)

    def read_on(self, first: Page, most: int | None = None) -> Self:
        if doubt := self._walk(first, most or MOST_ROWS):
            self.incomplete = f"{self._api.service} {doubt}"
        return self

    def _walk(self, page: Page, most: int) -> str | None:
        while True:
            self._keep(page)
            if page.signs.cut_off and not self._paging.one_page:
                return "says that it left some rows out. Ask it for fewer, with a filter."
            ask = self._after(page)
            if ask is None:
                return self._doubt(page)
            if not same_service(page.ask.url, ask.url):
                return (
                    f"has its next page at {ask.url.netloc.decode()}, and credentials are never "
                    'passed to another host. If you trust it, put that address in "url".'
                )
            if len(self.rows) >= most or len(self._sizes) >= MOST_PAGES:
                return f"was read only as far as row {len(self.rows):,}, and may have more."
            if ask == page.ask or self._sizes.count(0) > MOST_EMPTY_PAGES:
                return f"never comes to a last page. {_CHECK_PAGING}"
            following = self._new_page(ask)
            if following is None and self._paging.page_param and self._is_unnumbered(page):
                following = self._new_page(ask.setting(self._paging.page_param, 2))
            if following is None:
                if self._counter and self._looks_last(page):
                    return self._doubt(page)
                return f"repeated a page, or refused to give the next one. {_CHECK_PAGING}"
            page = following

    def _page(self, ask: Ask, response: httpx.Response) -> Page:
        data = self._api.parse(response)
        return Page.of(ask, response, data, rows_in(data, self._path), self._path)

    def _new_page(self, ask: Ask) -> Page | None:
        """Asked to count past their end, some services refuse, and some repeat the last page."""
        accept = _PAST_THE_END if self._counter else ()
        response = self._api.call(ask.method, str(ask.url), json=ask.body, accept=accept)
        if response.status_code in accept:
            return None
        page = self._page(ask, response)
        return None if page.entries and _mark(page.entries) in self._page_marks else page

    def _keep(self, page: Page) -> None:
        self._sizes.append(len(page.entries))
        self._page_marks.add(_mark(page.entries))
        self._total = max(self._total, page.signs.total or 0)
        self._count += len(_not_seen(page.entries, self._entry_marks))
        self.rows += _not_seen(page.rows, self._row_marks)

    def _after(self, page: Page) -> Ask | None:
        paging, ask = self._paging, page.ask
        if paging.one_page:
            return None
        if self._counter:
            if page.signs.no_more or not (page.entries or page.signs.more):
                return None
            if self._count >= self._total > max(self._sizes):
                return None
            # Unnumbered, the first page may be page 0 or page 1. Asking for 1 shows which.
            step = len(page.entries) if paging.offset_param else 1
            return ask.setting(self._counter, _number(ask.value_of(self._counter)) + step)
        if paging.next_cursor:
            cursor = search(paging.next_cursor, page.data)
            if page.signs.no_more or not cursor:
                return None
            cursor = str(cursor) if isinstance(cursor, Decimal) else cursor
            return ask.setting(paging.cursor_param, cursor)
        link = search(paging.next_url, page.data) if paging.next_url else page.signs.next_link
        return _following(page, link) if link and isinstance(link, str) else None

    def _is_unnumbered(self, page: Page) -> bool:
        return page.ask.value_of(self._counter or "") in (None, "")

    def _looks_last(self, page: Page) -> bool:
        full = max(self._sizes[0], page.signs.page_size or 0)
        counted = page.signs.total is not None or page.signs.pages is not None
        return counted or page.signs.no_next or len(page.entries) < full

    def _doubt(self, last: Page) -> str | None:
        """Why the page that we stopped at may not be the last."""
        signs, paging = last.signs, self._paging
        if paging.one_page:
            return None
        guided = bool(self._counter or paging.next_cursor or paging.next_url)
        assured = guided or len(self._sizes) > 1 or signs.no_more or signs.no_next
        if self._count < self._total:
            sign = f"counts {self._total:,} rows but sent {self._count:,}"
        elif signs.more or (self._count and len(self._sizes) < (signs.pages or 0)):
            sign = "says that there are more rows than it sent"
        elif assured or not self._count:
            return None
        elif signs.cursor:
            sign = "sent a bookmark for a next page"
        elif self._count == signs.page_size and (signs.total, signs.pages) == (None, None):
            sign = f"sent a full page of {self._count:,} rows, so there may be more"
        else:
            return None
        if guided:
            return f"{sign}. {_CHECK_PAGING}"
        return (
            f'{sign}. Say how to get the next page, with "next_cursor" and "cursor_param", '
            '"offset_param", "page_param" or "next_url". If there is none, add one_page = true.'
        )


def _following(page: Page, link: str) -> Ask | None:
    try:
        url = page.url.join(link)
    except httpx.InvalidURL:
        return page.ask
    # A service that takes its token in the address often leaves it out of its own links.
    for name, value in secret_params(page.ask.url).items():
        if name not in url.params and "page" not in name.lower():
            url = url.copy_add_param(name, value)
    if page.ask.url.userinfo:
        url = url.copy_with(userinfo=page.ask.url.userinfo)
    return replace(page.ask, url=url)


def _not_seen(entries: list[Any], seen: set[int]) -> list[Any]:
    """A row added while we read pushes another onto the next page too. That is no duplicate."""
    marks = [_mark(entry) if _has_id(entry) else None for entry in entries]
    fresh = [entry for entry, mark in zip(entries, marks, strict=True) if mark not in seen]
    seen.update(mark for mark in marks if mark is not None)
    return fresh


def _has_id(entry: Any) -> bool:
    return isinstance(entry, dict) and any(map(entry.get, ("id", "Id", "ID", "_id", "uuid", "gid")))


def _mark(value: Any) -> int:
    return hash(repr(value))


def _number(value: Any) -> int:
    return int(value) if str(value).isdecimal() else 0


def _with(body: Mapping[str, Any], names: list[str], value: Any) -> dict[str, Any]:
    first, *rest = names
    inner = body.get(first)
    return {**body, first: _with(inner or {}, rest, value) if rest else value}
