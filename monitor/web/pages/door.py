"""Who is let in to which page, and which posts are believed."""

import asyncio
import logging
from collections.abc import Callable
from hmac import compare_digest
from urllib.parse import parse_qsl, urlsplit

from sqlmodel import Session
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from checks.durations import duration_in_words
from monitor.review.links import ITEM_LINK_LASTS, linked_item, signature
from monitor.review.sign_in import LASTS, sign_in_with
from monitor.store import DATABASE_ERRORS
from monitor.web.limits import PerMinute, start_of_body
from monitor.web.pages.rendering import HEADERS, page
from monitor.web.pages.visit import TurnedAway, Visit
from monitor.web.site import Site

log = logging.getLogger(__name__)

MOST_FORM_BYTES = 64_000
MOST_REFUSALS_A_MINUTE = 600
MOST_AT_ONCE = 8

Admission = Callable[[Visit, Session], str]
"""Gives the secret by which the visitor came in, or turns them away."""
View = Callable[[Visit, Session], Response]
Action = Callable[[Visit], Response]


def with_cookie(visit: Visit, session: Session) -> str:
    if not sign_in_with(session, "cookie", visit.cookie, visit.now):
        text = "For a link that signs you in, run this on the computer where recordcheck runs:"
        raise TurnedAway(401, "Please sign in", text, "recordcheck open")
    visit.is_signed_in = True
    return visit.cookie


def with_sign_in_link(visit: Visit, session: Session) -> str:
    if not sign_in_with(session, "link", visit.token, visit.now):
        raise spent_link()
    return visit.token


def with_item_link(visit: Visit, session: Session) -> str:
    visit.linked_item = linked_item(session, visit.token, visit.now)
    if visit.linked_item is None:
        text = (
            f"It has expired, or was cut short. A link lasts {duration_in_words(ITEM_LINK_LASTS)}. "
            "You can still review the item on the computer where recordcheck runs:"
        )
        raise TurnedAway(403, "This link no longer works", text, "recordcheck review")
    return visit.token


def spent_link() -> TurnedAway:
    text = f"A sign-in link works once, within {duration_in_words(LASTS['link'])}. For a new one:"
    return TurnedAway(403, "This link no longer works", text, "recordcheck open")


class Door:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._refusals = PerMinute(MOST_REFUSALS_A_MINUTE)
        self._room = asyncio.Semaphore(MOST_AT_ONCE)

    def route(
        self, path: str, admit: Admission, get: View | None = None, post: Action | None = None
    ) -> Route:
        """`get` is handed a session that never commits, so opening a page can change nothing."""

        async def endpoint(request: Request) -> Response:
            site, is_post = self._site, request.method == "POST"
            visit = Visit(site, site.settings(), site.clock(), request)
            if is_post:
                body, is_whole = await start_of_body(request.receive, MOST_FORM_BYTES)
                if not is_whole:
                    return PlainTextResponse("The form is too large. Shorten it.", 413, HEADERS)
                visit.form = dict(parse_qsl(body.decode(errors="replace")))
            # Not asyncio's own few threads, which store the pings.
            async with self._room:
                return await run_in_threadpool(
                    self._answer, visit, admit, get, post if is_post else None
                )

        methods = [method for method, handler in (("GET", get), ("POST", post)) if handler]
        return Route(path, endpoint, methods=methods)

    def _answer(
        self, visit: Visit, admit: Admission, get: View | None, post: Action | None
    ) -> Response:
        try:
            with self._site.store.reading() as session:
                visit.form_token = signature(session, f"form {admit(visit, session)}")
                if get and not post:
                    return get(visit, session)
            if not (post and _is_our_form(visit)):
                text = "It did not come from one of our pages. Open the page afresh, and try again."
                raise TurnedAway(403, "Nothing was changed", text)
            return post(visit)
        except TurnedAway as refusal:
            return self._turn_away(visit, refusal)
        except DATABASE_ERRORS as error:
            log.error("A page could not use the database: %s", getattr(error, "orig", error))
            text = "Nothing was changed. Check that the disk has room, and then try again."
            return self._turn_away(visit, TurnedAway(503, "The database cannot be used", text))

    def _turn_away(self, visit: Visit, refusal: TurnedAway) -> Response:
        if not (visit.form_token or self._refusals.allows("strangers")):
            return PlainTextResponse("rate limited", 429, HEADERS | {"Retry-After": "60"})
        return page(visit, "refusal", refusal.status, refusal=refusal)


def _is_our_form(visit: Visit) -> bool:
    headers, public = visit.request.headers, urlsplit(visit.settings.server.public_url or "")
    # Under our referrer policy, browsers give the origin of our own forms as "null".
    ours = ("null", headers.get("host"), public.netloc.lower() or "null")
    return (
        headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        and headers.get("origin", "null").rpartition("://")[2] in ours
        and compare_digest(visit.form.get("form_token", "").encode(), visit.form_token.encode())
    )
