"""The driver values that a series' forecast starts from."""

import numpy as np
import pytest

from giveortake.formats.table import Table
from giveortake.models.forecast.series.plan import starting_plan
from giveortake.models.query import Query

MONTHS = 48
PRICES = (1.25, 39.9)


@pytest.fixture(scope="module")
def model(series):
    """Two products far apart in price, on offer every fourth month. Only the first has a stored plan."""
    rng = np.random.default_rng(0)
    offers = [np.arange(MONTHS + 2) % 4 == 3, np.arange(MONTHS) % 4 == 3]
    offers[0][MONTHS] = True
    values = [100 + 50 * offer + rng.normal(size=len(offer)) for offer in offers]
    values[0][MONTHS:] = np.nan
    table = series.table(
        values,
        price=[np.where(offer, price / 2, price) for offer, price in zip(offers, PRICES, strict=True)],
        offer=[np.where(offer, "yes", "no") for offer in offers],
        event=[np.where(offer, "fair", "") for offer in offers],
        shelf=[np.where(offer, "front", "back") for offer in offers],
    )
    return series.train(table, horizon=3, known=("price", "offer", "event", "shelf")).bundle.model


def test_a_plan_past_the_horizon_serves_once_newer_values_come(series):
    offer = np.arange(MONTHS + 6) % 4 == 3
    sales = 100 + 50 * offer + np.random.default_rng(0).normal(size=len(offer))
    planned = np.where(np.arange(len(offer)) < MONTHS, sales, np.nan)
    model = series.train(series.table([planned], offer=[offer * 1]), horizon=3, known=("offer",)).bundle.model
    newer = series.table([sales[: MONTHS + 3]], offer=[offer[: MONTHS + 3] * 1])
    (answer,) = model.answers(newer, Query())
    np.testing.assert_allclose(answer.columns["estimate"], [150, 100, 100], rtol=0.05)


def test_a_series_without_a_plan_starts_from_its_own_usual_values(model):
    plan = starting_plan(model.schema, model.past, 1, 3)
    assert plan.stored == 0
    assert plan.drivers == {
        "price": [39.9] * 3,
        "offer": [False] * 3,
        "event": [None] * 3,
        "shelf": ["back"] * 3,
    }


def test_a_stored_plan_is_given_back_as_it_was_written(model):
    plan = starting_plan(model.schema, model.past, 0, 3)
    assert plan.stored == 2
    assert plan.drivers == {
        "price": [0.625, 1.25, 1.25],
        "offer": [True, False, False],
        "event": ["fair", None, None],
        "shelf": ["front", "back", "back"],
    }


def test_sending_the_plan_gives_the_forecast_of_the_stored_one(model):
    rows = {"sku": ["s000"] * 2, "month": ["2019-01", "2019-02"]}
    rows |= starting_plan(model.schema, model.past, 0, 2).drivers
    sent = model.forecast(Table(rows), Query(horizon=2)).columns["estimate"]
    stored = model.forecast(None, Query(horizon=2), [{"sku": "s000"}]).columns["estimate"]
    assert sent == pytest.approx(stored, rel=1e-4)
