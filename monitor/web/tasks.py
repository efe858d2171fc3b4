"""Takes an agent's word on where its tasks stand."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from checks.tasks.updates import Update, read_update
from monitor.secrets import without_secrets
from monitor.store import DATABASE_ERRORS
from monitor.task_changes import take_updates
from monitor.web.posts import BadPost, posted_objects
from monitor.web.site import Site

log = logging.getLogger(__name__)


async def take_tasks(site: Site, automation: str, request: Request) -> Response:
    try:
        objects = await posted_objects(request)
        return await run_in_threadpool(_take, site, automation, objects)
    except BadPost as bad:
        return bad.response


def _take(site: Site, automation: str, objects: Sequence[dict[str, Any]]) -> Response:
    updates = _updates_in(objects)
    try:
        with site.store.writing() as session:
            receipts = take_updates(session, site.settings(), automation, updates, site.clock())
    except DATABASE_ERRORS as error:
        log.error("Tasks cannot be stored: %s", getattr(error, "orig", error))
        raise BadPost(503, "The database takes no writes just now. Try again.") from None
    site.wake()
    tasks = [asdict(receipt) for receipt in receipts]
    return JSONResponse((tasks[0] if len(tasks) == 1 else {}) | {"tasks": tasks})


def _updates_in(objects: Sequence[dict[str, Any]]) -> list[Update]:
    updates = []
    for number, posted in enumerate(objects, 1):
        try:
            updates.append(read_update(without_secrets(posted)))
        except ValueError as error:
            which = f"Task {number}" if len(objects) > 1 else "The task"
            raise BadPost(400, f"{which} cannot be taken. {error}") from None
    return updates
