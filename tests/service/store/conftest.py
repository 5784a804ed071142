"""Stores in SQLite, and in the PostgreSQL that TEST_POSTGRESQL names, and shops that use them."""

import io
import os
import uuid
from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest
import sqlalchemy as sql

from giveortake.formats.table import as_list
from giveortake.models.bundle.file import save
from giveortake.service.http.context import EXTENSION
from giveortake.service.settings import StoreSettings
from giveortake.service.store.database import Database
from tests import sales


@pytest.fixture
def postgresql():
    """The address of an empty schema."""
    if not (address := os.environ.get("TEST_POSTGRESQL")):
        pytest.skip("TEST_POSTGRESQL names no database. .ci/run starts one.")
    name, database = f"test_{uuid.uuid4().hex}", Database(address)
    with database.connect() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {name}")
    database.engine.dispose()
    url = sql.make_url(address).update_query_dict({"options": f"-csearch_path={name}"})
    return url.render_as_string(hide_password=False)


@pytest.fixture
def sqlite(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with the table model "sales" and the forecaster "weekly"."""
    folder = tmp_path_factory.mktemp("models")
    save(sales.trained().bundle, folder / "sales.joblib")
    save(sales.forecaster().bundle, folder / "weekly.joblib")
    return folder


class Shop:
    """A client of an app with a store. Its orders are data frames with the key "order"."""

    def __init__(self, app):
        self.client, self.store = app.test_client(), app.extensions[EXTENSION].store

    @staticmethod
    def orders(count, seed=1, **changes):
        columns = {
            name: as_list(cells) for name, cells in sales.sales(count, seed, **changes).columns.items()
        }
        return pl.DataFrame(columns).drop("mean").with_columns(order=np.arange(count) + 1_000_000 * seed)

    def post(self, path, rows=None, status=200, **options):
        body = options if rows is None else options | {"columns": rows.to_dict(as_series=False)}
        answer = self.client.post(path, json=body)
        assert answer.status_code == status, answer.text
        return answer.json

    def get(self, path, status=200, **options):
        answer = self.client.get(path, query_string=options)
        assert answer.status_code == status, answer.text
        return answer

    def predict(self, orders, id="order", **options):
        answer = self.post("/predict", orders.drop("sales"), **options, **({"id": id} if id else {}))
        self.last = answer
        return pl.DataFrame(answer["columns"])

    def report(self, orders):
        """Post the true values. Gives (matched, unmatched, repeated)."""
        self.last = answer = self.post("/models/sales/outcomes", orders.select("order", "sales"), id="order")
        return answer["matched"], answer["unmatched"], answer["repeated"]

    def coverage(self, name="sales", **options):
        return self.get(f"/models/{name}/coverage", **options).json

    def export(self, name="sales", **options):
        return pl.read_csv(io.BytesIO(self.get(f"/models/{name}/outcomes", **options).data))

    def days(self, seeds, count=200, **changes):
        for seed in seeds:
            self.predict(orders := self.orders(count, seed, **changes))
            self.report(orders)


@pytest.fixture
def open_shop(make_app, models):
    """open_shop(address, *bundles, **store_settings)."""
    with ExitStack() as stack:

        def opened(address, *paths, **settings):
            shop = Shop(make_app(*(paths or [models]), store=StoreSettings(address, **settings)))
            stack.callback(shop.store.close)
            return shop

        yield opened


@pytest.fixture
def shop(open_shop, address):
    """On each database in turn."""
    return open_shop(address)


@pytest.fixture
def small_shop(open_shop, sqlite):
    """For what no database has a part in."""
    return open_shop(sqlite)


@pytest.fixture
def orders():
    return Shop.orders
