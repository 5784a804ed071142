"""Connections and transactions. All that differs between SQLite and PostgreSQL is here, or in quick.py."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection, Engine, Select, Table

from giveortake.errors import Refusal
from giveortake.service.store import schema

LOCK_SECONDS = 30
SQLITE_SETUP = (
    "PRAGMA page_size = 16384",
    "PRAGMA journal_mode = WAL",
    # A commit then outlives the process, and waits for no disk.
    "PRAGMA synchronous = NORMAL",
    f"PRAGMA journal_size_limit = {64 << 20}",
)
SQLITE_POLL_SECONDS = 0.11
POSTGRESQL_OPTIONS = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
POSTGRESQL_FULL = "53100"
# Any number that no other program takes an advisory lock on.
MIGRATION_LOCK = 0x67697665
BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # The last setting frees the lock of a server that has frozen.
    "postgresql": f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{2 * LOCK_SECONDS}s'",
}
# How many pages one statement names.
PAGES_AT_ONCE = 2000

_VERSION = sql.select(schema.VERSION)
READ_REVISION = sql.select(schema.MODELS.c.revision).where(schema.MODELS.c.model == sql.bindparam("model"))
_ADD_MODEL = sql.text(f"INSERT INTO {schema.MODELS.name} VALUES (:model, 0, 0) ON CONFLICT DO NOTHING")


class StoreFailure(Refusal):
    """The database is down or full. `cause` names the driver's error, and quotes nothing that was stored."""

    def __init__(self, cause: str, full: bool = False) -> None:
        code, state = ("store_full", "is full") if full else ("store_unavailable", "is not answering")
        super().__init__(code, f"The store {state}. Send the request again later; nothing counts twice.")
        self.cause, self.full, self.state = cause, full, state


@dataclass(frozen=True)
class Transaction:
    """One transaction, which sees only what is stored under one model's name."""

    connection: Connection
    model: str

    def select(self, table: Table, *columns: str) -> Select[*tuple[Any, ...]]:
        return sql.select(*(table.c[name] for name in columns)).where(table.c.model == self.model)

    def rows(self, statement: Select[*tuple[Any, ...]]) -> Sequence[Any]:
        return self.connection.execute(statement).all()

    def pages(self, table: Table, numbers: Sequence[int], column: str) -> dict[int, bytes]:
        """One column of those of the pages that exist."""
        found: dict[int, bytes] = {}
        for start in range(0, len(numbers), PAGES_AT_ONCE):
            chosen = table.c.page.in_(numbers[start : start + PAGES_AT_ONCE])
            found.update(self.rows(self.select(table, "page", column).where(chosen)))
        return found

    def insert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(table.insert(), [row | {"model": self.model} for row in rows])

    def delete(self, table: Table, *conditions: Any) -> None:
        self.connection.execute(table.delete().where(table.c.model == self.model, *conditions))

    def counter(self, name: str) -> int:
        return int(self.connection.execute(self.select(schema.MODELS, name)).scalar() or 0)

    def advance(self, name: str, by: int = 1) -> int:
        """Add to one of the model's counters, and return what it was."""
        before, models = self.counter(name), schema.MODELS
        self.connection.execute(
            models.update().where(models.c.model == self.model).values({name: before + by})
        )
        return before


class Database:
    """`address` is the path of a SQLite file, or a postgresql:// URL."""

    def __init__(self, address: str) -> None:
        self.is_file = "://" not in address
        self.engine = _sqlite(Path(address)) if self.is_file else _postgresql(address)

    def prepare(self) -> None:
        """Make the tables, or bring them up to date."""
        with self.connect() as connection:
            if schema.stored_version(connection) == schema.current_version():
                return
            connection.exec_driver_sql(BEGIN_WRITING[self.engine.name])
            if not self.is_file:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            schema.migrate(connection)
            connection.commit()

    def check_version(self) -> None:
        """Another replica may have upgraded the store."""
        with self.connect() as connection:
            schema.check_version(connection.execute(_VERSION).scalar_one())

    def let_others_write(self) -> None:
        """SQLite's writers poll for the lock, so they would never get it between a series of transactions."""
        if self.is_file:
            time.sleep(SQLITE_POLL_SECONDS)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Each statement commits by itself, unless a transaction is begun."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except sql.exc.DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)
            raise StoreFailure(
                code or type(error.orig).__name__, code in ("SQLITE_FULL", POSTGRESQL_FULL)
            ) from error

    @contextmanager
    def reading(self, model: str) -> Iterator[Transaction]:
        """The store as it stood at one moment."""
        with self.connect() as connection:
            connection.exec_driver_sql(BEGIN_READING[self.engine.name])
            yield Transaction(connection, model)
            connection.commit()

    @contextmanager
    def writing(self, model: str) -> Iterator[Transaction]:
        """All or nothing, and one writer of this model at a time."""
        with self.connect() as connection:
            connection.exec_driver_sql(BEGIN_WRITING[self.engine.name])
            transaction = Transaction(connection, model)
            connection.execute(_ADD_MODEL, {"model": model})
            transaction.rows(transaction.select(schema.MODELS, "revision").with_for_update())
            yield transaction
            connection.commit()


def _engine(url: sql.URL, **options: Any) -> Engine:
    return sql.create_engine(
        url, isolation_level="AUTOCOMMIT", hide_parameters=True, max_overflow=-1, **options
    )


def _sqlite(path: Path) -> Engine:
    try:
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # It will hold users' rows.
    except OSError as error:
        message = (
            f"Cannot make the store {path}: {error.strerror}. Give a file in a folder that can be written."
        )
        raise Refusal("bad_store", message) from error
    engine = _engine(sql.URL.create("sqlite", database=str(path)), connect_args={"timeout": LOCK_SECONDS})

    @sql.event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _: object) -> None:
        for statement in SQLITE_SETUP:
            connection.execute(statement)

    return engine


def _postgresql(address: str) -> Engine:
    wrong = Refusal("bad_store", "--store takes a file, or an address like postgresql://user@host/database.")
    try:
        url = sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        raise wrong from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise wrong
    return _engine(url.set(drivername="postgresql+psycopg", query=POSTGRESQL_OPTIONS | dict(url.query)))
