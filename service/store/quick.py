"""Running one quick statement on the event loop, since handing it to a thread costs more than a prediction.

Neither way ever blocks the loop. Where one cannot be used just now, it raises `NeedsThread`.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from gevent.socket import wait_read, wait_readwrite
from sqlalchemy import Connection, Insert, Select
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.exc import DBAPIError

from giveortake.service.store.database import POSTGRESQL_FULL, Database, StoreFailure

# It commits by itself, and gives one whole number or nothing.
Statement = Insert | Select[Any]
Values = Mapping[str, str | bytes]
MOST_CONNECTIONS = 4


class NeedsThread(Exception):
    """The statement has had no effect."""


def run_statement(connection: Connection, statement: Statement, values: Values) -> int:
    result = connection.execute(statement, values)
    return int(result.scalar() or 0) if result.returns_rows else 0


class QuickSQLite:
    """It fails rather than wait for the lock, and leaves checkpoints to other connections."""

    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._connection: Connection | None = None

    def run(self, statement: Statement, values: Values) -> int:
        with suppress(DBAPIError):
            if self._connection is None:
                self._connection = self._engine.connect()
                self._connection.detach()
                self._connection.exec_driver_sql("PRAGMA busy_timeout = 0")
                self._connection.exec_driver_sql("PRAGMA wal_autocheckpoint = 0")
            return run_statement(self._connection, statement, values)
        raise NeedsThread

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()


class QuickPostgreSQL:
    """It speaks to libpq itself, so other requests go on while it waits. It connects by `on_thread`."""

    def __init__(self, database: Database, on_thread: Callable[[Callable[[], Any]], Any]) -> None:
        self._database, self._on_thread = database, on_thread
        self._idle: list[Any] = []
        self._busy = 0

    def run(self, statement: Statement, values: Values) -> int:
        if self._busy == MOST_CONNECTIONS:
            raise NeedsThread
        self._busy += 1
        try:
            connection = self._take_idle() or self._on_thread(self._connect)
            try:
                number = _exchange(connection.pgconn, statement, values)
            except BaseException:  # such as a time-out, which leaves it in mid-statement
                connection.close()
                raise
            self._idle.append(connection)
            return number
        finally:
            self._busy -= 1

    def close(self) -> None:
        """Any thread may call it. Later statements connect again."""
        while connection := self._take_idle():
            connection.close()

    def _take_idle(self) -> Any:
        with suppress(IndexError):
            return self._idle.pop()

    def _connect(self) -> Any:
        """With the settings of the pool's connections."""
        import psycopg

        engine = self._database.engine
        settings = engine.dialect.create_connect_args(engine.url)[1]
        try:
            return psycopg.connect(**{"client_encoding": "utf8", **settings})
        except psycopg.Error as error:
            raise StoreFailure(type(error).__name__) from error


def _exchange(libpq: Any, statement: Statement, values: Values) -> int:
    from psycopg import OperationalError, pq

    text, names = _compiled(statement, tuple(values))
    given = [values[name] for name in names]
    formats = [pq.Format.TEXT if isinstance(each, str) else pq.Format.BINARY for each in given]
    try:
        libpq.send_query_params(
            text, [each.encode() if isinstance(each, str) else each for each in given], None, formats
        )
        while libpq.flush():
            wait_readwrite(libpq.socket)
            libpq.consume_input()
        results = list(iter(lambda: _next_result(libpq), None))
    except OperationalError as error:
        raise StoreFailure(type(error).__name__) from error
    for result in results:
        if result.status == pq.ExecStatus.FATAL_ERROR:
            code = (result.error_field(pq.DiagnosticField.SQLSTATE) or b"OperationalError").decode()
            raise StoreFailure(code, code == POSTGRESQL_FULL)
    return int(results[0].get_value(0, 0)) if results[0].ntuples else 0


def _next_result(libpq: Any) -> Any:
    while libpq.is_busy():
        wait_read(libpq.socket)
        libpq.consume_input()
    return libpq.get_result()


@cache
def _compiled(statement: Statement, names: tuple[str, ...]) -> tuple[bytes, list[str]]:
    """Its text, and the names of its parameters in order."""
    dialect = PGDialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    return str(compiled).encode(), list(compiled.positiontup or ())
