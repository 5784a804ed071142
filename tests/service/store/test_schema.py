"""Opening stores: an old one, a newer one, and things that are none."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from giveortake.errors import Refusal
from giveortake.service.store import schema
from giveortake.service.store.database import Database, StoreFailure


def test_migrations_run_once_in_order_and_all_or_nothing(address, monkeypatch):
    database, ran = Database(address), []

    def add_table(connection):
        ran.append(len(ran))
        connection.exec_driver_sql("CREATE TABLE added (number INTEGER)")

    def run(statement):
        return lambda connection: connection.exec_driver_sql(statement)

    database.prepare()
    steps = list(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*steps, add_table, run("INSERT INTO missing VALUES (1)")])
    with pytest.raises(StoreFailure):
        database.prepare()
    monkeypatch.setattr(schema, "MIGRATIONS", [*steps, add_table, run("INSERT INTO added VALUES (1)")])
    database.prepare()
    database.prepare()
    with database.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM added").all() == [(1,)] and len(ran) == 2
    monkeypatch.undo()
    with pytest.raises(Refusal, match="Upgrade giveortake"):
        database.prepare()
    database.engine.dispose()


def test_only_its_owner_can_read_a_new_file(small_shop, sqlite):
    assert Path(sqlite).stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(sqlite)) as connection:
        assert connection.execute("SELECT version FROM giveortake_version").fetchall() == [
            (schema.current_version(),)
        ]


@pytest.mark.parametrize("name", ["sales.csv", "missing/store.db", ".", "mysql://user:secret@127.0.0.1/db"])
def test_what_cannot_be_a_store_is_refused_and_left_alone(open_shop, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(text := "size,sales\n1,2\n" * 100)
    with pytest.raises(Refusal) as refused:
        open_shop(name)
    assert refused.value.code == "bad_store" and "secret" not in refused.value.message
    assert Path("sales.csv").read_text() == text
