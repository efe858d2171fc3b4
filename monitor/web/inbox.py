"""Stores pings durably before they are answered, many to one commit."""

import asyncio
import logging

from checks.runs import RunEvent
from monitor.store.runs import add_pings
from monitor.web.site import Site

log = logging.getLogger(__name__)

MOST_AT_ONCE = 1_000


class PingWriter:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._waiting: list[tuple[str, RunEvent]] = []
        self._replies: list[asyncio.Future[bool]] = []
        self._writing: asyncio.Task[None] | None = None
        self._is_failing = False

    def store(self, automation: str, event: RunEvent) -> asyncio.Future[bool]:
        """Resolves to whether the ping is on disk."""
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append((automation, event))
        self._replies.append(reply)
        self._writing = self._writing or asyncio.create_task(self._write_all())
        return reply

    async def _write_all(self) -> None:
        while self._waiting:
            pings, replies = self._waiting[:MOST_AT_ONCE], self._replies[:MOST_AT_ONCE]
            del self._waiting[:MOST_AT_ONCE], self._replies[:MOST_AT_ONCE]
            stored = await asyncio.to_thread(self._write, pings)
            for reply in replies:
                if not reply.cancelled():
                    reply.set_result(stored)
        self._writing = None

    def _write(self, pings: list[tuple[str, RunEvent]]) -> bool:
        try:
            add_pings(self._site.store, pings)
        except Exception as error:
            if not self._is_failing:
                log.error("Pings cannot be stored, and are being refused: %s", error)
            self._is_failing = True
            return False
        self._is_failing = False
        self._site.wake()
        return True
