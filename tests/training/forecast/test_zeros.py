"""Zeros that are not demand, stock-outs, and series that have ended."""

from datetime import date, timedelta

import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.formats.table import Table


@pytest.mark.parametrize("odd", [0.0, -3.0])
def test_old_zeros_and_returns_hardly_move_a_forecast(series, trained, values, odd):
    marked = values[:40, :60].copy()
    marked[:, [20, 41]] = odd
    clean, answer = (
        series.ask(trained, series.table(values[:40, :60])),
        series.ask(trained, series.table(marked)),
    )
    for name in ("estimate", "lower", "upper"):
        assert np.abs(answer[name] / clean[name] - 1).mean() < 0.02


def test_no_number_of_zeros_switches_the_scale(series, trained):
    rng = np.random.default_rng(0)
    past = np.tile(rng.gamma(8, 10, 300), (150, 1))
    past[:, :280][np.arange(150)[:, None] > rng.permutation(280)] = 0  # each series has one zero more
    answer = series.ask(trained, series.table(past, start=1000))
    for name in ("estimate", "upper"):
        assert np.abs(np.diff(np.log(answer[name][:, 0]))).max() < 0.1


def test_zeros_before_a_launch_are_not_history(series):
    sales = np.append(np.zeros(36), np.random.default_rng(0).normal(500, 15, 24))
    answer = series.ask(series.train([sales]))
    np.testing.assert_allclose(answer["estimate"], 500, rtol=0.03)
    assert (answer["lower"] < 500).all() and (answer["upper"] > 500).all()


def test_days_that_are_always_zero_are_forecast_as_zero(series):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(210)]
    sales = np.where([day.weekday() < 5 for day in days], np.random.default_rng(0).normal(200, 8, 210), 0)
    trained = series.train(Table({"month": days, "y": sales}), 7)
    answer = series.ask(trained, total=True, thresholds=(0.0,))
    np.testing.assert_allclose(answer["estimate"][0], [200] * 5 + [0, 0], rtol=0.03)
    assert not answer["upper"][0, 5:].any() and not answer["above_0"][0, 5:].any()
    assert answer["total_upper"][0, 4] == answer["total_upper"][0, 6]
    assert trained.bundle.evaluation["wape"] < trained.bundle.evaluation["naive_wape"]


def test_stock_outs_do_not_count_as_demand(series):
    rng = np.random.default_rng(0)
    demand, stock = rng.normal(100, 10, (30, 48)), np.where(rng.random((30, 48)) < 0.3, 40.0, 110.0)
    stock[:, -2:] = 0
    table = series.table(np.minimum(demand, stock), out=demand > stock)
    trained = series.train(table, 3, stockout="out")
    answer = series.ask(trained)
    assert answer["month"][0, 0] == "2019-01-01"
    assert answer["estimate"].mean() == pytest.approx(100, abs=1.5)
    assert 114 < answer["upper"].mean() < 125  # 116.4 for a known level, though no sale passed 110
    assert trained.tested.truth.min() > 40
    with pytest.raises(Refusal, match="neither yes nor no"):
        series.ask(trained, series.table([[5.0]], start=48, out=[["perhaps"]]))


def test_a_series_that_ended_long_ago_is_left_out_unless_asked_for(series, trained, values):
    table = series.table([values[0], values[1], values[2, :20]])
    answer = series.ask(trained, table)
    assert answer["sku"][:, 0].tolist() == ["s000", "s001"]
    assert '1 series ended long before 2020-06-01, first series "s002"' in answer["warnings"]["ended_series"]
    assert series.ask(trained, table, [{"sku": "s002"}])["month"][0, 0] == "2016-09-01"


def test_absent_rows_are_zeros_in_new_values_too(series):
    sales = np.random.default_rng(0).poisson(0.5, (12, 44)).astype(float)
    sales[:, 0], sales[0, [39, 43]], sales[1, 40:] = 1, 1, 0

    def rows_with_sales(values, start=0):
        return series.table(values, start).take(np.flatnonzero(values.ravel()))

    trained = series.train(rows_with_sales(sales[:, :40]), 2, gaps="zero")
    omitted, written = rows_with_sales(sales[:, 40:], 40), series.table(sales[:, 40:], 40)
    for name in ("sku", "month", "estimate", "upper"):
        np.testing.assert_array_equal(series.ask(trained, omitted)[name], series.ask(trained, written)[name])
    assert len(trained.bundle.model.evaluate(omitted).truth) == 12 * (2 + 2 + 2 + 1)
