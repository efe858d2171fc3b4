"""Where an agent posts what it plans, and what it says that it did."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from checks.spot_checks.claims import Claim, claim_from
from monitor.claims import Receipt, claim_checks, store_claims
from monitor.settings import Settings
from monitor.spot_checks.plans import read_for_plans
from monitor.store import DATABASE_ERRORS, Store
from monitor.web.posts import BadPost, posted_objects
from monitor.web.site import Site

log = logging.getLogger(__name__)


async def take_claims(site: Site, automation: str, request: Request) -> Response:
    settings = site.settings()
    try:
        objects = await posted_objects(request)
        if not claim_checks(settings, automation):
            cure = 'In checks.toml, give it a spot check with items = "claims".'
            raise BadPost(409, f'Nothing checks the claims of "{automation}". {cure}')
        receipts = await run_in_threadpool(
            _keep, site.store, settings, automation, objects, site.clock()
        )
    except BadPost as refusal:
        return refusal.response
    except DATABASE_ERRORS as error:
        log.error("Claims cannot be stored, and are being refused: %s", error)
        return BadPost(503, "Our database takes no writes just now. Try again.").response
    site.wake()
    return JSONResponse({"claims": receipts})


def _keep(
    store: Store,
    settings: Settings,
    automation: str,
    objects: Sequence[Mapping[str, Any]],
    now: datetime,
) -> list[Receipt]:
    claims = _claims_in(objects)
    held = read_for_plans(store, settings, automation, claims, now)
    with store.writing() as session:
        return store_claims(session, settings, automation, claims, now, held)


def _claims_in(objects: Sequence[Mapping[str, Any]]) -> list[Claim]:
    claims = []
    for number, fields in enumerate(objects, 1):
        try:
            claims.append(claim_from(fields))
        except ValueError as error:
            which = f"Claim {number}" if len(objects) > 1 else "The claim"
            raise BadPost(400, f"{which} {error}") from None
    return claims
