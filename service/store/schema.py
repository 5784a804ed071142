"""The store's tables, and the steps that bring an older store up to them.

One SQL row for each served row would cost several times its prediction. So served rows are numbered from 0
for each model, by `position`, and are kept as arrays, a page at a time. A change to a table, or to the layout
of an array, needs a new step in `MIGRATIONS`. Times are seconds since 1970.
"""

from collections.abc import Callable

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, Connection, Double, Integer, LargeBinary, Table, Text

from giveortake.errors import Refusal

METADATA = sql.MetaData()
# Only a plain INTEGER key counts up by itself in SQLite, and there it has 64 bits.
SERIAL = BigInteger().with_variant(Integer, "sqlite")


def _table(name: str, *columns: Column) -> Table:  # type: ignore[type-arg]
    return Table(f"giveortake_{name}", METADATA, *columns)


def _model() -> Column[str]:
    return Column("model", Text, primary_key=True)


def _place(name: str) -> Column[int]:
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


VERSION = _table("version", Column("version", Integer, nullable=False))
# A model's row is the lock on all else that is stored under its name.
MODELS = _table(
    "models",
    _model(),
    Column("next_position", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),  # rises when its history or a correction changes
)
# Small requests, until they are moved into pages. Adding one takes no lock.
PENDING = _table(
    "pending",
    Column("id", SERIAL, primary_key=True),
    Column("model", Text, nullable=False),
    Column("records", LargeBinary, nullable=False),
    Column("cells", LargeBinary, nullable=False),
)
SERVED = _table(
    "served",
    _model(),
    _place("page"),
    Column("first_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("records", LargeBinary, nullable=False),
)
# The true values of one page of served rows, and their sums.
OUTCOMES = _table(
    "outcomes",
    _model(),
    _place("page"),
    Column("first_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("by_minute", LargeBinary, nullable=False),
    Column("by_part", LargeBinary, nullable=False),
    Column("truths", LargeBinary, nullable=False),
)
# The keys and features of the positions from `start` up to `stop`.
INPUTS = _table(
    "inputs",
    _model(),
    _place("stop"),
    Column("start", BigInteger, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("cells", LargeBinary, nullable=False),
    Column("arrow", LargeBinary),
)
RUNS = _table("runs", _model(), _place("start"), Column("rows", BigInteger, nullable=False))
RUN_PAGES = _table("run_pages", _model(), _place("page"), Column("entries", LargeBinary, nullable=False))
CORRECTIONS = _table(
    "corrections",
    _model(),
    Column("bundle", Text, primary_key=True),
    Column("updated_at", Double, nullable=False),
    Column("correction", LargeBinary, nullable=False),
    Column("learner", LargeBinary, nullable=False),
)
# A forecaster's true values and drivers, in the order that they came.
ACTUALS = _table("actuals", _model(), _place("revision"), Column("arrow", LargeBinary, nullable=False))


def _create_tables(connection: Connection) -> None:
    METADATA.create_all(connection)
    if connection.dialect.name == "postgresql":
        # Its compression is slow, and gains little on these arrays.
        for table in METADATA.tables.values():
            for column in table.columns:
                if isinstance(column.type, LargeBinary):
                    connection.exec_driver_sql(
                        f"ALTER TABLE {table.name} ALTER {column.name} SET STORAGE EXTERNAL"
                    )


def _tally_again(connection: Connection) -> None:
    """Version 2 also sums the true values with their signs."""
    # These modules import the tables above.
    from giveortake.service.store.database import Transaction
    from giveortake.service.store.served_rows import judged_pages, read_pages
    from giveortake.service.store.tallies import EVER, write_outcomes

    for model in connection.execute(sql.select(MODELS.c.model)).scalars().all():
        transaction = Transaction(connection, model)
        for pages in read_pages(transaction, judged_pages(transaction, EVER)):
            write_outcomes(transaction, pages)


# The step at index n takes a store of version n + 1 to the next. A new store is made at the last version.
MIGRATIONS: list[Callable[[Connection], None]] = [_tally_again]


def stored_version(connection: Connection) -> int:
    """0 for a database without a store. A newer store is refused."""
    if not sql.inspect(connection).has_table(VERSION.name):
        return 0
    return check_version(connection.execute(sql.select(VERSION)).scalar_one())


def check_version(version: int) -> int:
    if version > current_version():
        found = f"The store has version {version}, and this release reads up to {current_version()}"
        raise Refusal("newer_store", f"{found}. Upgrade giveortake, or name another store.")
    return version


def current_version() -> int:
    return 1 + len(MIGRATIONS)


def migrate(connection: Connection) -> None:
    """Call it in a transaction that no other server can be in, so that it happens once and whole."""
    if version := stored_version(connection):
        for step in MIGRATIONS[version - 1 :]:
            step(connection)
    else:
        _create_tables(connection)
    connection.execute(VERSION.delete())
    connection.execute(VERSION.insert().values(version=current_version()))
