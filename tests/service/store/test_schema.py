"""Opening stores: an old one, a newer one, and things that are none."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from giveortake.errors import Refusal
from giveortake.service.store import schema
from giveortake.service.store.database import Database, StoreFailure
from giveortake.service.store.learning import read_correction

# A store that a server wrote, and what its client sent and was answered. Never write these again.
VERSION_1 = Path(__file__).parent / "version-1"


def test_a_store_of_version_1_opens_whole(open_shop, sqlite):
    """Its orders lie in pages, with inputs as JSON and as Arrow, and among the pending requests."""
    Path(sqlite).write_bytes(lzma.decompress((VERSION_1 / "store.db.xz").read_bytes()))
    orders, forecasts = (pl.read_csv(VERSION_1 / name) for name in ("orders.csv", "forecasts.csv"))
    shop, judged = open_shop(sqlite, keep_days=10**5), orders.filter("reported")

    def assert_exports(name, expected):
        found = shop.export(name, answers=True).select(expected.columns)
        assert_frame_equal(found, expected, check_row_order=False, check_dtypes=False, rel_tol=1e-5)
        covered = expected["sales"].is_between(expected["lower"], expected["upper"]).sum()
        assert (shop.coverage(name)["rows"], shop.coverage(name)["covered"]) == (expected.height, covered)

    def learned():
        with shop.store.database.reading("sales") as transaction:
            return read_correction(transaction, shop.coverage()["bundles"][0]["id"])

    assert_exports("sales", judged.drop("reported"))
    assert shop.coverage()["bias"] == pytest.approx(
        judged["estimate"].sum() / judged["sales"].sum() - 1, 1e-4
    )
    assert learned().outcomes == judged.height and learned().shift > 1
    assert shop.report(orders) == (orders.height - judged.height, 0, judged.height)
    assert_exports("sales", orders.drop("reported"))
    assert learned().outcomes == orders.height and learned().shift > 1

    assert_exports("weekly", first := forecasts.filter(step=1))
    history = shop.get("/models/weekly/history", shop="B").json
    assert history["values"][-1] == first.filter(shop="B")["sales"].item()
    answer = shop.post("/models/weekly/outcomes", forecasts.select("shop", "week", "sales"))
    assert (answer["matched"], answer["repeated"]) == (12, 12)
    assert_exports("weekly", forecasts)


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
