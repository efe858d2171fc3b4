"""Where an agent posts what it plans, and what it says that it did."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from checks.spot_checks.claims import claim_from
from monitor.agents.claims import claim_checks, store_claims
from monitor.spot_checks.plans import read_for_plans
from monitor.web.post_bodies import BadPost
from monitor.web.posts import Objects, answer_post, read_each
from monitor.web.site import Site


async def take_claims(site: Site, automation: str, request: Request) -> Response:
    return await answer_post(site, request, partial(_keep, site, automation))


def _keep(site: Site, automation: str, objects: Objects) -> object:
    settings, now = site.settings(), site.clock()
    if automation not in settings.automations or not claim_checks(settings, automation):
        cure = 'In checks.toml, give it a spot check with items = "claims".'
        raise BadPost(409, f'Nothing checks the claims of "{automation}". {cure}')
    claims = read_each(objects, claim_from, "claim")
    held = read_for_plans(site.store, settings, automation, claims, now)
    with site.store.writing() as session:
        return {"claims": store_claims(session, settings, automation, claims, now, held)}
