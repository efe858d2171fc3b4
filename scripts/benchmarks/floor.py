"""The floor for pings: a bare Starlette app that stores a row for each, in grouped commits."""

import asyncio
import sqlite3
import sys
import time

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

database = sqlite3.connect("floor.db", check_same_thread=False)
database.executescript(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE ping (name, at)"
)
waiting: list[tuple[str, asyncio.Future[None]]] = []
writers: set[asyncio.Task[None]] = set()


def commit(names: list[str]) -> None:
    with database:
        database.executemany("INSERT INTO ping VALUES (?, ?)", [(n, time.time()) for n in names])


async def write() -> None:
    while batch := waiting[:]:
        waiting.clear()
        await asyncio.to_thread(commit, [name for name, _ in batch])
        for _, stored in batch:
            stored.set_result(None)
    writers.clear()


async def ping(request: Request) -> PlainTextResponse:
    stored = asyncio.get_running_loop().create_future()
    waiting.append((request.path_params["name"], stored))
    if not writers:
        writers.add(asyncio.create_task(write()))
    await stored
    return PlainTextResponse("OK")


app = Starlette(routes=[Route("/ping/{key}/{name}", ping)])
uvicorn.run(app, port=int(sys.argv[1]), log_level="error", access_log=False)
