"""Columns known in advance move the estimate and the width."""

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table


def with_future(values, horizon=6):
    return np.where(np.arange(values.shape[1]) < values.shape[1] - horizon, values, np.nan)


@pytest.fixture(scope="module")
def promotions(series):
    promoted = np.random.default_rng(1).random((200, 66)) < 0.08
    sales = series.seasonal(200, 66) * np.where(promoted, 2.5, 1)
    table = series.table(with_future(sales), promo=promoted, note=promoted)
    return promoted[:, 60:], sales[:, 60:], table, series.train(table, known=("promo",))


def test_known_promotions_are_covered_and_unknown_ones_are_not(series, promotions):
    promoted, sales, table, trained = promotions
    blind = series.train(table)
    answers = series.ask(trained), series.ask(blind)
    seeing, missing = (((a["lower"] <= sales) & (sales <= a["upper"]))[promoted].mean() for a in answers)
    assert seeing >= 0.85 and missing < 0.5
    assert 'Not used: "note", "promo". Pass --known' in " ".join(notice.message for notice in blind.notices)


@pytest.mark.parametrize("sku", ["s000", "never promoted"])
def test_a_promotion_lifts_the_estimate_and_the_width(series, promotions, sku):
    past = series.seasonal(1, 60, seed=5)[0] if sku != "s000" else []
    answers = []
    for planned in (False, True):
        table = series.table([[*past, np.nan]], start=60 - len(past), promo=[[False] * len(past) + [planned]])
        table.columns["sku"] = [sku] * len(table)
        answers.append(series.ask(promotions[-1], table, horizon=1))
    plain, lifted = answers
    assert (lifted["estimate"] / plain["estimate"]).item() == pytest.approx(2.5, rel=0.1)
    assert (lifted["upper"] - lifted["lower"]) > 2 * (plain["upper"] - plain["lower"])


def test_a_missing_future_driver_is_refused_by_name(series, promotions):
    with pytest.raises(
        Refusal, match='"promo" has no value for 2020-07-01, step 6 of series "s000"'
    ) as refusal:
        series.ask(promotions[-1], series.table([[100.0]], start=60))
    assert (refusal.value.code, refusal.value.column) == ("missing_future", "promo")


def test_the_example_request_is_answered(series, promotions):
    example = promotions[-1].bundle.model.describe()["example"]
    answer = series.ask(promotions[-1], Table.from_records(example["instances"]), horizon=example["horizon"])
    assert answer["estimate"].shape == (1, 3)


def test_a_driver_that_only_adds_noise_widens_the_interval(series):
    rng = np.random.default_rng(0)
    rain = rng.random((60, 66)) < 0.3
    table = series.table(with_future(100 + rng.normal(0, np.where(rain, 12, 3))), rain=rain)
    answer = series.ask(series.train(table, known=("rain",)))
    width, wet = answer["upper"] - answer["lower"], rain[:, 60:]
    assert width[wet].mean() > 2 * width[~wet].mean()


def test_prices_temperatures_and_named_holidays_are_learned(series):
    rng, shape = np.random.default_rng(0), (20, 106)
    discount, temperature = rng.uniform(0.7, 1, shape), rng.uniform(-5, 35, shape)
    holiday = rng.choice(np.array([None, "Fair", "Strike"]), shape, p=[0.8, 0.1, 0.1])
    lift = discount**-2 * np.exp(
        0.03 * np.abs(temperature - 15) + 0.5 * (holiday == "Fair") - (holiday == "Strike")
    )
    sales, price = series.seasonal(*shape) * lift, discount * rng.lognormal(2, 1, (20, 1))
    table = series.table(with_future(sales), price=price, temperature=temperature, holiday=holiday)
    trained = series.train(table, known=("price", "temperature", "holiday"))
    # The series' own noise is 5%, and the drivers move it by about 40%.
    assert np.abs(np.log(series.ask(trained)["estimate"] / sales[:, 100:])).mean() < 0.08

    odd = series.table([[np.nan]], start=100, price=[[1e9]], temperature=[[10]], holiday=[["Eclipse"]])
    answer = series.ask(trained, odd)
    assert (
        set(answer["warnings"]) == {"out_of_range", "unseen_category"} and np.isfinite(answer["upper"]).all()
    )
