"""A web server that lasts for one run."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from monitor.errors import Refusal
from monitor.settings.addresses import Address

SECONDS_TO_FINISH = 10


@contextmanager
def serving(app: ASGIApp, address: Address) -> Iterator[Address]:
    """Gives the address that it got. On leaving, requests under way are finished first."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server(tuple(address), family=family)
    except OSError as error:
        raise Refusal(
            f"The drill cannot listen on {address} ({error.strerror}). Stop the program that "
            'uses it, or leave "listen" out to take any free port.'
        ) from None
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            http="h11",  # httptools would hide that a request names another host.
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
    )
    taken = Address(*listener.getsockname()[:2])
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield taken
        finally:
            server.should_exit = True
            thread.join()
