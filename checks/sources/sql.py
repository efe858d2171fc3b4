"""A table or a query in an SQL database."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import sqlalchemy as sa
from pydantic import AfterValidator, SecretStr, TypeAdapter, ValidationInfo, model_validator
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from checks.readings import CannotCheck, Reading, Request, Row
from checks.settings import LocalPath
from checks.sources.credentials import scrubbed
from checks.sources.databases import (
    engine_for,
    read_only,
    refuses_second_statement,
    set_for_transaction,
)
from checks.sources.deadline import finish_within, too_slow
from checks.sources.row_names import RowNames
from checks.sources.source import Source
from checks.sources.tables import MOST_ROWS
from checks.sources.tables.header import column_names
from checks.values import cell_text
from checks.words import count_of, listed, nearest, quoted, suggestion

_READS = re.compile(r"(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values|table)\b", re.I | re.S)
_ONLY_READS = '"query" must be one SELECT, since recordcheck only reads.'
_CURES = {
    "read-only|read only|readonly|one statement|multiple commands|data-modifying": _ONLY_READS,
    "row-level security": "Add a policy that lets this user read the rows.",
    "permission denied|command denied": "Give this user the right to read it (GRANT SELECT).",
    "password|access denied|authentication": 'Check the user name and password in "url".',
    "too many|locked|starting up|shutting down": "This usually passes.",
    "connect|resolve|not a database|unable to open": 'Check "url", and that the database is up.',
}


def _database_url(secret: SecretStr, info: ValidationInfo) -> SecretStr:
    try:
        url = sa.make_url(secret.get_secret_value().strip())
    except (ArgumentError, ValueError):
        raise ValueError(
            "This is not a database address. Write it like this: "
            '"postgresql://name:password@host/database" or "sqlite:///shop.db".'
        ) from None
    # The rest of such a password would be taken for the host, which errors name.
    if "@" in (url.host or ""):
        raise ValueError('An "@" in the password must be written as "%40".')
    if url.get_backend_name() != "sqlite":
        return SecretStr(secret.get_secret_value().strip())
    if url.host or not url.database:
        raise ValueError('Write three slashes and then the file: "sqlite:///shop.db".')
    path = TypeAdapter(LocalPath).validate_python(
        url.database.removeprefix("file:"), context=info.context
    )
    return SecretStr(sa.URL.create(url.drivername, database=str(path)).render_as_string())


class _Result(NamedTuple):
    columns: list[str]
    rows: Sequence[Sequence[Any]]


class Sql(RowNames, Source):
    """A table or a query in an SQL database."""

    # The database is never asked for a key: it would overlook "Ana@Example.com " beside
    # "ana@example.com", and so call a record missing, or let a duplicate pass.
    read_whole: ClassVar[bool] = True

    url: Annotated[SecretStr, AfterValidator(_database_url)]
    """The database: "postgresql://name:password@host/database" or "sqlite:///shop.db"."""
    table: str | None = None
    """The table or view to read, such as "orders" or "sales.orders"."""
    query: str | None = None
    """A SELECT to read, in place of a table."""

    @model_validator(mode="after")
    def _table_or_query(self) -> Self:
        if self.table and self.query:
            raise ValueError('"query" stands in place of "table". Keep one of the two.')
        if not self.table and not self.query:
            raise ValueError('Say what to read: table = "orders", or query = "SELECT ...".')
        return self

    def fetch(self, request: Request) -> Reading:
        most = request.most or MOST_ROWS
        names, values = self._result(most + 1)
        columns = column_names(names)
        conventions = replace(self.conventions, plain_numbers=True)
        rows = [
            Row(
                {
                    name: cell_text(cell, conventions)
                    for name, cell in zip(columns, row, strict=True)
                }
            )
            for row in values[:most]
        ]
        incomplete = None
        if len(values) > most:
            incomplete = (
                f'Only the first {count_of(most, "row")} of "{self.name}" could be read. '
                'A "query" can narrow them down to recent ones.'
            )
        place = f"the {self.table} table" if self.table else "the database"
        reading = Reading(
            self.name, columns, rows, request.now, conventions, incomplete, place=place
        )
        return self.name_rows(reading)

    def _result(self, most: int) -> _Result:
        url = sa.make_url(self.url.get_secret_value())
        engine = engine_for(url, self.timeout)
        try:
            return finish_within(self.timeout, lambda: self._read(engine, most))
        except TimeoutError:
            problem = too_slow(self.timeout)
        except (SQLAlchemyError, OSError, ValueError, TypeError) as error:
            problem = _in_words(error, url)
        raise CannotCheck(f'The database behind "{self.name}" {problem}')

    def _read(self, engine: sa.Engine, most: int) -> _Result:
        with read_only(engine, self.timeout) as connection:
            result = self._select(connection, most)
            if not result.rows and engine.dialect.name == "postgresql":
                # Row-level security shows a stranger an empty table. Turned off, it refuses.
                set_for_transaction(connection, "row_security", "off")
                return self._select(connection, most)
            return result

    def _select(self, connection: sa.Connection, most: int) -> _Result:
        streamed = {"stream_results": True, "max_row_buffer": 10_000}
        if self.table:
            everything = sa.select(sa.text("*")).select_from(_find_table(connection, self.table))
            result = connection.execute(everything.limit(most), execution_options=streamed)
        else:
            query = (self.query or "").strip().rstrip("; \t\r\n")
            if not _READS.match(query) or (
                ";" in query and not refuses_second_statement(connection.engine)
            ):
                raise CannotCheck(f'In the source "{self.name}", {_ONLY_READS}')
            # Without parameters, no driver takes a ":" or a "%" in the query for one.
            options = {**streamed, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=options)
        with result:
            return _Result(list(result.keys()), list(islice(result, most)))


def _find_table(connection: sa.Connection, written: str) -> sa.TableClause:
    schema, _, name = (part.strip(' "`[]') for part in written.rpartition("."))
    inspector = sa.inspect(connection)
    if schema and inspector.has_table(written):
        return sa.table(written)
    if schema:
        schemas = inspector.get_schema_names()
        schema = _spelled_as_in(schemas, schema, "schema")
    if not inspector.has_table(name, schema or None):
        tables = inspector.get_table_names(schema or None) + inspector.get_view_names(
            schema or None
        )
        name = _spelled_as_in(tables, name, "table")
    return sa.table(name, schema=schema or None)


def _spelled_as_in(known: Sequence[str], name: str, noun: str) -> str:
    if name in known:
        return name
    close = nearest(name, known)
    if close and close.casefold() == name.casefold():
        return close
    others = listed(map(quoted, known), most=8) or "none that this user may see"
    hint = suggestion(name, known) or f"It has {others}."
    raise CannotCheck(f"The database has no {noun} called {quoted(name)}. {hint}")


def _in_words(error: Exception, url: sa.URL) -> str:
    cause = error.orig if isinstance(error, DBAPIError) else error
    passwords = [url.password or "", *url.normalized_query.get("password", ())]
    # MySQL's drivers give a number and then the words.
    words = str(cause.args[-1] if cause and cause.args else cause)
    said = scrubbed(words, filter(None, passwords)).partition("\n")[0]
    cures = (cure for signs, cure in _CURES.items() if re.search(signs, words, re.I))
    cure = next(cures, "Check the source's settings.")
    return f"could not be read: {quoted(said, 300)}. {cure}"
