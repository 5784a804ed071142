"""The playground's page of coverage over time, against a server with a store."""

import time

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from giveortake.models.bundle.file import save
from giveortake.service.settings import StoreSettings
from tests import sales
from tests.pages.site import KEY, PHONE, enter, fits, labels_are_apart, number, settle
from tests.service.conftest import make_app, running  # noqa: F401
from tests.service.store.conftest import Shop

DAYS, DAY = 12, 86_400


@pytest.fixture(scope="module")
def site(executable, tmp_path_factory, make_app):  # noqa: F811
    """Twelve days of orders with their outcomes. The noise triples on the seventh."""
    folder = tmp_path_factory.mktemp("coverage")
    (models := folder / "models").mkdir()
    save(sales.trained().bundle, models / "sales.joblib")
    save(sales.forecaster().bundle, models / "weekly.joblib")
    shop, now, days = Shop(make_app(models, store=StoreSettings(str(folder / "store.db")))), time.time, []
    with pytest.MonkeyPatch.context() as patch:
        for day in range(DAYS):
            patch.setattr(time, "time", lambda day=day: now() - (DAYS - day - 0.5) * DAY)
            orders = shop.orders(200, day + 1, noise=1 if day < 6 else 3)
            days.append(shop.predict(orders).with_columns(sales=orders["sales"]))
            shop.report(orders)
    arguments = models, "--store", folder / "store.db"
    with running(executable, folder, *arguments, env={"GIVEORTAKE_API_KEY": KEY}) as server:
        server.days = days
        yield server


def open_coverage(page):
    page.get_by_role("button", name="Over time").click()
    settle(page, "coverage")


def shown(page, column):
    lines = page.locator("#over-time tr").all()[1:]
    return [number(line.locator("td").nth(column).inner_text().strip("▼ %")) for line in reversed(lines)]


def test_each_days_coverage_width_and_bias_are_those_of_what_was_served(page, site):
    page.set_viewport_size(PHONE)
    enter(page, site, "sales")
    open_coverage(page)
    page.locator("#period").select_option("day")
    settle(page, "coverage")
    figures = [
        100 * pl.col("sales").is_between("lower", "upper"),
        pl.col("upper") - pl.col("lower"),
        pl.col("estimate") - pl.col("sales"),
    ]
    for column, figure in enumerate(figures, 2):
        expected = [day.select(figure.mean()).item() for day in site.days]
        np.testing.assert_allclose(shown(page, column), expected, atol=0.06)
    expect(page.locator("#over-time tr.short").last).to_contain_text("▼")
    expect(page.locator("#standing")).to_contain_text("times as wide")
    charts = page.locator("#over-time figure").all()
    assert len(charts) == 3 and fits(page) and all(map(labels_are_apart, charts))
    assert page.locator("#over-time .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")

    page.locator("#days").select_option("7")
    settle(page, "coverage")
    assert shown(page, 1) == [200] * 7


def test_forecasts_tried_in_the_playground_are_not_recorded(page, site):
    enter(page, site, "weekly")
    open_coverage(page)
    expect(page.locator("#over-time")).to_contain_text("0 answers are recorded")
