"""Opening the owner's database so that nothing in it can change."""

import math
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path, PurePath
from time import monotonic
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, select
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from checks.readings import CannotCheck

_USUAL_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_EXTRAS = {"psycopg": "postgresql", "pymysql": "mysql"}
_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    # For the session, since MySQL ends a transaction of its own accord before DROP or ALTER.
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}
_MYSQL_BIT = 16
_ONE_STATEMENT_DRIVERS = {"psycopg", "pysqlite"}


def engine_for(url: URL, timeout: timedelta) -> Engine:
    url = url.set(drivername=_USUAL_DRIVERS.get(url.drivername, url.drivername))
    try:
        return create_engine(url, poolclass=NullPool, **_options(url, timeout))
    except NoSuchModuleError:
        raise CannotCheck(
            f'"{url.drivername}" is not a kind of database that is known here. '
            'Start "url" with postgresql://, mysql:// or sqlite:///.'
        ) from None
    except ImportError as error:
        extra = _EXTRAS.get(url.get_driver_name())
        package = f"recordcheck[{extra}]" if extra else error.name or url.get_driver_name()
        raise CannotCheck(
            "The driver for this kind of database is not installed. "
            f'Add it where recordcheck is installed: pip install "{package}".'
        ) from None
    except (ArgumentError, ValueError, TypeError):
        raise CannotCheck('An option after the "?" in "url" cannot be used. Correct it.') from None


@contextmanager
def read_only(engine: Engine, timeout: timedelta) -> Iterator[Connection]:
    """A transaction that is never committed, and that refuses writes where the database can."""
    with engine.connect() as connection:
        if statement := _READ_ONLY.get(engine.dialect.name):
            connection.exec_driver_sql(statement)
        if engine.dialect.name == "postgresql":
            set_for_transaction(connection, "statement_timeout", f"{_whole_seconds(timeout)}s")
        if engine.driver == "psycopg":
            _read_times_as_text(connection)
        if engine.driver == "pymysql":
            _read_bits_as_numbers(connection)
        yield connection


def set_for_transaction(connection: Connection, name: str, value: str) -> None:
    connection.execute(select(func.set_config(name, value, True)))


def refuses_second_statement(engine: Engine) -> bool:
    """After a COMMIT of the query's own, the transaction would no longer be read-only.

    psycopg refuses one only through a server-side cursor, so the query must be streamed.
    """
    return engine.driver in _ONE_STATEMENT_DRIVERS


def _read_times_as_text(connection: Connection) -> None:
    """One "infinity", which Python has no date for, would otherwise fail the whole read."""
    from psycopg.types.string import TextLoader

    set_for_transaction(connection, "DateStyle", "ISO")
    driver: Any = connection.connection.driver_connection
    for kind in ("date", "timestamp", "timestamptz"):
        driver.adapters.register_loader(kind, TextLoader)


def _read_bits_as_numbers(connection: Connection) -> None:
    """A yes or no kept as BIT(1) would otherwise arrive as an unprintable byte."""
    driver: Any = connection.connection.driver_connection
    driver.decoders[_MYSQL_BIT] = int.from_bytes


def _options(url: URL, timeout: timedelta) -> dict[str, Any]:
    seconds = _whole_seconds(timeout)
    match url.get_backend_name(), url.get_driver_name():
        case "sqlite", "pysqlite":
            return {"creator": partial(_open_sqlite, Path(url.database or ""), seconds)}
        case "postgresql", "psycopg" | "psycopg2":
            return {"connect_args": {"connect_timeout": seconds}}
        case _, "pymysql" | "mysqldb":
            return {"connect_args": {"connect_timeout": seconds, "read_timeout": seconds}}
    return {}


def _whole_seconds(timeout: timedelta) -> int:
    """Just past our own limit: the database then drops a query that we have given up on."""
    return math.floor(timeout.total_seconds()) + 1


def sqlite_address(path: PurePath) -> str:
    # SQLite refuses a host's name in the address, so a Windows share's goes into the path.
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def _open_sqlite(path: Path, seconds: int) -> sqlite3.Connection:
    if not path.is_file():
        raise CannotCheck(f'There is no database at {path}. Correct the path in "url".')
    connection = sqlite3.connect(sqlite_address(path.resolve()), uri=True, timeout=seconds)
    connection.text_factory = partial(bytes.decode, errors="replace")
    deadline = monotonic() + seconds
    connection.set_progress_handler(lambda: monotonic() > deadline, 100_000)
    return connection
