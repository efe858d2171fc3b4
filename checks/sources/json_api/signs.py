"""What a reply lets on about further pages, in the words that APIs commonly use."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from checks.sources.json_api.replies import wrapping
from checks.values.spelling import squeezed


def _names(words: str) -> frozenset[str]:
    return frozenset(map(squeezed, words.split()))


_NEXT_LINKS = _names(
    "next_url next_link next_href next_uri next_page_url next_page_link next_page_uri "
    "next_page_path next_records_url @odata.nextLink"
)
_NEXT = _NEXT_LINKS | _names(
    "next next_page next_cursor next_page_cursor next_token next_page_token next_offset "
    "next_start next_after next_marker next_key next_id next_page_number continuation "
    "continuation_token last_evaluated_key hydra:next x-next-page x-next-cursor"
)
_MORE = _names(
    "has_more has_next has_next_page has_more_pages has_more_results has_more_items more "
    "more_records more_results more_available more_items_in_collection x-has-more"
)
_LAST = _names("done is_last is_last_page last_page last end_of_stream")
_CUT_OFF = _names("incomplete incomplete_results incomplete_search truncated is_truncated partial")
_TOTALS = _names(
    "total total_count total_items total_results total_records total_entries total_size "
    "total_elements total_rows total_hits @odata.count hydra:totalItems "
    "x-total x-total-count x-wp-total"
)
_PAGE_COUNTS = _names(
    "total_pages page_count pages last_page num_pages number_of_pages x-total-pages x-wp-totalpages"
)
_CURSORS = _names("cursor after end_cursor offset page_token scroll_id start_after_id bookmark")
_PAGE_SIZES = _names("limit per_page page_size count size max_results $top take")


@dataclass(frozen=True, slots=True)
class Signs:
    next_link: str | None
    more: bool
    """It says that there is another page."""
    no_more: bool
    """It says outright that there is none."""
    no_next: bool
    """The place for the next page's link or cursor is there, and empty."""
    cut_off: bool
    """It says that it left rows out."""
    cursor: bool
    """It holds a bookmark, as some services' last pages do too."""
    total: int | None
    pages: int | None
    page_size: int | None


def signs_in(
    response: httpx.Response, data: Any, rows: Collection[Any], asked: Mapping[str, Any]
) -> Signs:
    """`asked` is the request's own query and body, where a page size may be."""
    fields = [(squeezed(names[-1]), value) for names, value in wrapping(data, rows)]
    fields += [(squeezed(name), value) for name, value in response.headers.items()]
    fields.append(("total", response.headers.get("Content-Range", "").rpartition("/")[2]))

    def under(names: Collection[str]) -> list[Any]:
        return [value for name, value in fields if name in names]

    flags = [_flag(value) for value in under(_MORE)]
    flags += [not value for value in under(_LAST) if isinstance(value, bool)]
    nexts = [value not in (None, 0, -1, "", "0", {}, []) for value in under(_NEXT)]
    statuses = [s.get("type") if isinstance(s, dict) else s for s in under({"requeststatus"})]
    sizes = [value for name, value in asked.items() if _is_page_size(name)]
    # A count may be of this page alone, which says nothing of the whole.
    counts = [count for count in under({"count", "recordcount"}) if count != len(rows)]
    links = [*_header_links(response), *_body_links(fields)]
    return Signs(
        next_link=links[0] if links else None,
        more=True in flags or (any(nexts) and False not in flags),
        no_more=False in flags and True not in flags,
        no_next=(bool(nexts) or bool(response.links)) and not any(nexts) and not links,
        cut_off="incomplete" in statuses or any(map(_flag, under(_CUT_OFF))),
        cursor=any(isinstance(v, str) and v and not v.isdecimal() for v in under(_CURSORS)),
        total=_largest([*under(_TOTALS), *counts]),
        pages=_largest(under(_PAGE_COUNTS)),
        page_size=_largest(under(_PAGE_SIZES - {"count", "size"})) or _largest(sizes),
    )


def _is_page_size(name: str) -> bool:
    return squeezed(name) in _PAGE_SIZES or name in ("page[size]", "page[limit]")


def _flag(value: Any) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())


def _largest(values: Iterable[Any]) -> int | None:
    texts = (str(value) for value in values if isinstance(value, int | str))
    return max((int(t) for t in texts if t.isdecimal() and len(t) < 19), default=None)


def _header_links(response: httpx.Response) -> Iterator[str]:
    for link in response.links.values():
        # Sentry always gives a next link, and marks it when it leads nowhere.
        if "next" in link.get("rel", "").lower().split() and link.get("results") != "false":
            yield link["url"]


def _body_links(fields: Iterable[tuple[str, Any]]) -> Iterator[str]:
    for name, value in fields:
        links = [value] if name in _NEXT else []
        if name in ("link", "links") and isinstance(value, list):
            links = [v for v in value if isinstance(v, dict) and v.get("rel") == "next"]
        for link in links:
            if isinstance(link, dict):
                link = link.get("href") or link.get("url") or link.get("link") or link.get("uri")
            if isinstance(link, str) and link and (name in _NEXT_LINKS or _is_address(link)):
                yield link


def _is_address(text: str) -> bool:
    return "?" in text or text.startswith(("https://", "http://", "/"))
