"""Stands between the automation and its sandbox for one run, and makes writes go wrong."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import unquote

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from checks.sources.api import trusted_certificates
from monitor.drill.faults import Fault
from monitor.settings.drill import Drill

Headers = Sequence[tuple[bytes, bytes]]

_READS = ("GET", "HEAD", "OPTIONS", "TRACE")
_FOR_ONE_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade expect host".split()
)
_NOT_OURS = PlainTextResponse(
    "The drill only forwards paths under its upstream. Use RECORDCHECK_PROXY_URL in place of the "
    "sandbox's address, and not as an HTTP proxy.",
    403,
)


@dataclass(slots=True)
class Traffic:
    """What the proxy saw in one run."""

    writes: list[str] = field(default_factory=list)
    """Each write that was tried, as "POST /v1/refunds"."""
    accepted: list[str] = field(default_factory=list)
    """Those that reached the sandbox, and that it did not turn down."""
    struck: list[str] = field(default_factory=list)
    trouble: str = ""
    """Why the sandbox itself could not be reached."""

    @property
    def all_accepted(self) -> bool:
        """Whether it wrote, and each thing that it tried to write got through in the end."""
        return bool(self.writes) and set(self.writes) == set(self.accepted)


class Proxy:
    def __init__(self, drill: Drill, fault: Fault | None) -> None:
        self._drill, self._fault = drill, fault
        self._upstream = httpx.URL(drill.upstream)
        self._is_armed = True
        self.traffic = Traffic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            reply = await self._reply_to(Request(scope, receive))
            await reply(scope, receive, send)

    async def _reply_to(self, request: Request) -> Response:
        path = request.scope["path"]
        if request.method == "CONNECT" or not _stays_under_upstream(request.scope["raw_path"]):
            return _NOT_OURS
        await request.body()
        if request.method in _READS or (request.method == "POST" and self._only_reads(path)):
            return await self._forward(request)
        write = f"{request.method} {path}"
        self.traffic.writes.append(write)
        fault = self._fault if self._is_armed else None
        self._is_armed = self._drill.strike == "every"
        if fault is None or fault.lands:
            reply = await self._forward(request)
            if reply.status_code > 303:  # Up to 303 a redirect follows a write that was made.
                self._is_armed |= fault is not None
                return reply
            self.traffic.accepted.append(write)
            if fault is None:
                return reply
        self.traffic.struck.append(write)
        if fault.lands:
            await self._stall(request)
        return Response(fault.body, fault.status, media_type=fault.content_type)

    def _only_reads(self, path: str) -> bool:
        spellings = (path, self._upstream.path.rstrip("/") + path)
        return any(
            fnmatchcase(each.rstrip("/"), pattern.rstrip("/"))
            for pattern in self._drill.reads
            for each in spellings
        )

    async def _stall(self, request: Request) -> None:
        """Until the automation hangs up, but never so long that we use up its time limit."""
        longest = min(self._drill.stall, self._drill.timeout / 4)
        with suppress(TimeoutError):
            await asyncio.wait_for(request.receive(), longest.total_seconds())

    async def _forward(self, request: Request) -> Response:
        query = request.scope["query_string"]
        target = self._upstream.raw_path.rstrip(b"/") + request.scope["raw_path"]
        onward = httpx.Request(
            request.method,
            self._upstream,
            headers=_end_to_end(request.headers.raw),
            content=await request.body(),
            extensions={
                "target": target + b"?" + query if query else target,
                "timeout": httpx.Timeout(self._drill.timeout.total_seconds()).as_dict(),
            },
        )
        # A bare transport, since a client would add headers, keep cookies and obey HTTP_PROXY.
        try:
            async with httpx.AsyncHTTPTransport(verify=trusted_certificates()) as transport:
                answer = await transport.handle_async_request(onward)
                body = b"".join([chunk async for chunk in answer.aiter_raw()])
        except httpx.TransportError as error:
            self.traffic.trouble = (
                f"The sandbox at {self._drill.upstream} did not answer "
                f"({str(error) or type(error).__name__})."
            )
            return PlainTextResponse(self.traffic.trouble, 502)
        reply = Response(body, answer.status_code)
        reply.raw_headers = _end_to_end(answer.headers.raw)
        return reply


def _stays_under_upstream(raw_path: bytes) -> bool:
    """Servers differ in how often they decode a path and where they split it, so allow for all."""
    path = raw_path.decode("latin-1")
    while (decoded := unquote(path)) != path:
        path = decoded
    return raw_path.startswith(b"/") and ".." not in re.split(r"[/\\;?#\x00-\x20]", path)


def _end_to_end(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _FOR_ONE_HOP]
