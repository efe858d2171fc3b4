"""Takes an agent's word on where its tasks stand."""

from dataclasses import asdict
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from checks.tasks.updates import read_update
from monitor.agents.task_changes import take_updates
from monitor.secrets import without_secrets
from monitor.web.posts import Objects, answer_post, read_each
from monitor.web.site import Site


async def take_tasks(site: Site, automation: str, request: Request) -> Response:
    return await answer_post(site, request, partial(_keep, site, automation))


def _keep(site: Site, automation: str, objects: Objects) -> object:
    updates = read_each(without_secrets(objects), read_update, "task")
    with site.store.writing() as session:
        receipts = take_updates(session, site.settings(), automation, updates, site.clock())
    tasks = [asdict(receipt) for receipt in receipts]
    return (tasks[0] if len(tasks) == 1 else {}) | {"tasks": tasks}
