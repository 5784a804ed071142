"""Estimates are means, counts have a distribution of their own, and sums allow for shared errors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.forecast.answers import job
from giveortake.models.forecast.counts import Counts
from giveortake.models.query import Query


def test_the_estimate_of_a_skewed_series_is_its_mean(series):
    """The median is 39% lower. A level that follows the latest 40 values gives the mean to 3.5%."""
    sales = np.random.default_rng(0).lognormal(3, 1, (40, 120))
    answer = series.ask(series.train(sales, season=(1,)), total=True)
    assert answer["total_estimate"][:, -1].mean() == pytest.approx(6 * np.exp(3.5), rel=0.06)
    assert answer["median"].mean() == pytest.approx(np.exp(3), rel=0.1)


def test_count_quantiles_and_chances_are_those_of_a_shifted_negative_binomial():
    rng = np.random.default_rng(0)
    counts = Counts(rng.random((50, 2)), rng.lognormal(0, 2, (50, 2)), rng.lognormal(0, 2, (50, 2)))
    extra = stats.nbinom(counts.shape, counts.shape / (counts.shape + counts.extra))
    np.testing.assert_allclose(counts.above(np.array(3.5)), counts.chance * extra.sf(2))
    expected = np.where(counts.chance > 0.1, 1 + extra.isf(np.minimum(0.1 / counts.chance, 1)), 0)
    np.testing.assert_array_equal(counts.quantile(0.9), expected)


@pytest.mark.parametrize("size", [1, 6])
def test_the_stock_for_a_lead_time_is_whole_and_near_the_least_that_serves(series, size):
    rng = np.random.default_rng(0)
    rates = rng.gamma(2, 0.2, (150, 1))
    orders = rng.poisson(rates, (150, 60))
    answer = series.ask(
        series.train(size * orders.astype(float), 3), total=True, quantiles=(0.95,), thresholds=(0.0,)
    )
    stock = answer["total_quantile_0.95"][:, -1:]
    assert not (stock % 1).any() and not (answer["quantile_0.95"] % 1).any()
    assert stats.poisson.cdf(stock // size, 3 * rates).mean() > 0.92
    assert stock.mean() < 1.15 * size * stats.poisson.ppf(0.95, 3 * rates).mean()
    for chosen in (answer["above_0"][:, :1] < 0.2, answer["above_0"][:, :1] >= 0.2):
        assert answer["above_0"][:, :1][chosen].mean() == pytest.approx(
            1 - np.exp(-rates[chosen]).mean(), abs=0.04
        )


@pytest.fixture(scope="module")
def regions(series):
    """Four regions of ten shops. A region's shops share a shock of 3, and each adds its own of 4."""
    rng = np.random.default_rng(0)
    sales = 100 + np.repeat(rng.normal(0, 3, (4, 120)), 10, axis=0) + rng.normal(0, 4, (40, 120))
    table = series.table(sales, region=np.repeat(list("ABCD"), 1200).reshape(40, -1))
    return series.train(table, 3, series=("region", "sku"), season=(1,))


@pytest.mark.parametrize(
    ("options", "variance"), [({"by": ("region",)}, 900 + 160), ({"sum": True}, 4 * 1060)]
)
def test_sums_add_up_and_are_as_wide_as_their_errors(series, regions, options, variance):
    each, summed = series.ask(regions), series.ask(regions, total=True, thresholds=(0.0,), **options)
    count = len(summed["estimate"])
    np.testing.assert_allclose(summed["estimate"], each["estimate"].reshape(count, -1, 3).sum(axis=1))
    assert list(summed)[: 2 + (count > 1)] == [*options.get("by", ()), "month", "step"]
    for kind, steps in (("", 1), ("total_", 3)):
        width = (summed[f"{kind}upper"] - summed[f"{kind}lower"])[:, -1].mean()
        # Level and spread are estimated, from few shocks. Summed bounds would be 1.5 to 3 times as wide.
        assert 0.9 < width / (2 * 1.645 * np.sqrt(steps * variance)) < 1.4
    assert (summed["above_0"] > 0.99).all()


def test_the_sum_of_one_series_is_that_series(series, regions):
    options = {"total": True, "quantiles": (0.8,)}
    each, summed = series.ask(regions, **options), series.ask(regions, by=("region", "sku"), **options)
    for name in ("estimate", "lower", "median", "total_upper", "total_quantile_0.8"):
        np.testing.assert_allclose(summed[name], each[name])


def test_a_series_without_a_fresh_row_stays_in_its_sum_for_the_same_times(series, regions):
    fresh = series.table([[100.0], [np.nan]], start=120, region=[["A"], ["A"]])
    for keys, count in ((None, 40), ([{"region": "A"}], 10)):
        summed = series.ask(regions, fresh, keys, sum=True)
        assert summed["month"][0, 0] == "2025-02-01"
        np.testing.assert_allclose(summed["estimate"], 100 * count, rtol=0.03)


def test_a_plan_alone_sums_all_series_and_a_look_back_sums_its_own(series, regions):
    for value, start, month, count in ((np.nan, 120, "2025-01-01", 40), (100.0, 59, "2020-01-01", 1)):
        summed = series.ask(regions, series.table([[value]], start=start, region=[["A"]]), sum=True)
        assert summed["month"][0, 0] == month
        np.testing.assert_allclose(summed["estimate"], 100 * count, rtol=0.05)


def test_the_running_total_of_a_sum_starts_at_its_first_step_and_rests_on_closed_days(series):
    days = np.datetime64("2024-01-01") + np.arange(140)
    sales = np.random.default_rng(0).lognormal(4, 0.5, (6, 140)) * np.is_busday(days)
    columns = {"sku": np.repeat(np.arange(6), 140), "month": days.astype(str).tolist() * 6}
    trained = series.train(Table(columns | {"y": sales.ravel()}), 7)
    summed = series.ask(trained, sum=True, total=True, quantiles=(0.95,))
    for name in ("lower", "upper", "quantile_0.95"):
        totals = summed[f"total_{name}"][0]
        assert totals[0] == summed[name][0, 0] and totals[4] == totals[5] == totals[6]


def test_part_of_a_key_picks_all_its_series(series, regions):
    assert series.ask(regions, series=[{"region": "B"}])["sku"][:, 0].tolist() == [
        f"s01{n}" for n in range(10)
    ]
    with pytest.raises(Refusal, match='summed by "region", "sku"'):
        series.ask(regions, by=("colour",))


def test_an_answer_comes_in_batches_and_is_sized_before_the_work(regions, monkeypatch):
    model, query = regions.bundle.model, Query(quantiles=(0.3,))
    whole = model.forecast(None, query)
    monkeypatch.setattr(job, "NUMBERS_PER_BATCH", 200)
    assert len(list(model.answers(None, query))) > 3 and model.prepare(None, query).rows == 120
    np.testing.assert_allclose(model.forecast(None, query).columns["upper"], whole.columns["upper"])
    monkeypatch.setattr("giveortake.models.forecast.model.MOST_NUMBERS", 500)
    with pytest.raises(Refusal, match="fewer series or steps"):
        model.prepare(None, query)
    assert model.prepare(None, replace(query, sum=True)).rows == 3


def test_a_seasonal_random_walk_is_forecast_no_worse_than_by_its_last_season(series):
    walks = 1000 + np.random.default_rng(0).normal(0, 20, (20, 10, 12)).cumsum(axis=1).reshape(20, 120)
    answer = series.ask(series.train(walks[:, :108], 12))
    errors = [np.abs(each - walks[:, 108:]).mean() for each in (answer["median"], walks[:, 96:108])]
    assert errors[0] < 1.03 * errors[1]


def test_a_shift_of_six_deviations_is_covered_after_two_values(series):
    noise = np.random.default_rng(0).normal(100, 1, (60, 106))
    trained = series.train(noise[:, :100], 4, season=(1,))
    answer = series.ask(trained, series.table(noise[:, 100:102] + 6, start=100))
    assert series.coverage(answer, noise[:, 102:] + 6) > 0.8


def test_a_mean_follows_the_spikes_of_its_own_series_and_no_others(series):
    rng = np.random.default_rng(0)
    sales = rng.lognormal(4, 0.4, (40, 100))
    sales[:20] *= np.where(rng.random((20, 100)) < 0.05, 30, 1)
    trained = series.train(sales, season=(1,))
    estimate = series.ask(trained)["estimate"]
    assert estimate[:20].mean() == pytest.approx(sales[:20].mean(), rel=0.1)
    assert estimate[20:].mean() == pytest.approx(np.exp(4.08), rel=0.05)


def test_one_mistyped_value_does_not_pass_for_skew(series):
    sales = np.random.default_rng(0).normal(100, 10, (20, 100))
    trained = series.train(sales, season=(1,))
    sales[:, 30] = 100_000  # as skew, it would make the mean 1,100
    assert series.ask(trained, series.table(sales))["estimate"].mean() < 200


def test_series_that_share_a_key_count_as_no_less_alike_than_any_two(series):
    """Each of two brands errs alike in all shops, and against the other brand."""
    rng = np.random.default_rng(0)
    sales = 100 + np.tile([[5], [-3]], (8, 1)) * rng.normal(size=60) + rng.normal(0, 1, (16, 60))
    sales[::2] += rng.normal(0, 5, 60)
    shop, brand = (np.repeat(each, 60).reshape(16, 60) for each in np.divmod(np.arange(16), 2))
    trained = series.train(series.table(sales, shop=shop, brand=brand), 2, series=("shop", "brand"))
    correlations = trained.bundle.model.method.correlations
    assert correlations.of([]).min() > 0
    assert (correlations.of([0]) >= correlations.of([])).all()
