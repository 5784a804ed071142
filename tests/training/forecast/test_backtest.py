"""Backtests never see the future, and do not depend on how the work is spread."""

import numpy as np
import pytest
from joblib import parallel_config

from giveortake.formats.table import Table
from giveortake.training.forecast import paper
from giveortake.training.forecast.origins import MOST_ORIGINS
from giveortake.training.forecast.shared import lags


@pytest.mark.parametrize("recipe", ["pooled", "paper"])
def test_changing_later_values_moves_nothing_at_an_origin(series, monkeypatch, recipe):
    monkeypatch.setattr(paper, "NODES", (2,))
    monkeypatch.setattr(paper, "BACKTEST_NODES", (2,))
    rng, count, last_kept = np.random.default_rng(0), 12 if recipe == "pooled" else 3, 62
    promoted = rng.random((count, 72)) < 0.1
    values = series.seasonal(count, 72) * (1 + promoted)
    changed = np.where(np.arange(72) > last_kept, rng.normal(0, 1e4, values.shape), values)
    # The series end at different times, so a cut counted from each one's end would leak.
    lengths, known = [72, 66, 50] * (count // 3), ("promo",) * (recipe == "pooled")

    def backtest(values):
        ragged = [
            [row[:length] for row, length in zip(each, lengths, strict=True)] for each in (values, promoted)
        ]
        return series.train(series.table(ragged[0], promo=ragged[1]), recipe=recipe, known=known).tested

    before, after = backtest(values), backtest(changed)
    origin = np.datetime64("2015-01").astype(int) + last_kept
    earlier = before.origin <= origin
    assert (before.origin == origin).any() and (before.truth != after.truth)[earlier].any()
    for name in ("estimate", "lower", "upper", "naive", "naive_error"):
        np.testing.assert_allclose(getattr(before, name)[earlier], getattr(after, name)[earlier], rtol=1e-9)
    assert (before.estimate != after.estimate)[~earlier].all()


def test_no_input_of_a_later_day_moves_anything_at_an_origin(series, monkeypatch):
    """Past the origin, sales, past drivers and stock-outs change; past its horizon, the known driver too."""
    monkeypatch.setattr(lags, "FEWEST_VALUES", 300)
    rng, shape, last_kept, horizon = np.random.default_rng(0), (4, 420), 350, 3
    days = (np.datetime64("2022-01-01") + np.arange(shape[1])).astype(str).tolist()
    price, visits, out = rng.uniform(1, 2, shape), rng.normal(0, 1, shape), rng.random(shape) < 0.05
    sales = series.seasonal(*shape, season=7) * np.exp(0.1 * np.roll(visits, 2, axis=1)) / price
    sales[3] = rng.poisson(1, shape[1])

    def backtest(sales, price, visits, out):
        columns = {"y": sales, "price": price, "visits": visits, "out": out}
        labels = {"sku": np.repeat(list("abcd"), shape[1]), "kind": np.repeat(list("xxyy"), shape[1])}
        table = Table(
            {"month": days * 4} | {name: each.ravel().tolist() for name, each in (columns | labels).items()}
        )
        roles = {"known": ("price",), "past": ("visits",), "static": ("kind",), "stockout": "out"}
        trained = series.train(table, horizon, holidays="US", **roles)
        assert trained.bundle.model.method.shared.lags is not None
        return trained.tested

    def reversed_after(values, last):
        """A driver's scale is read once from the whole file, and this keeps it."""
        return np.hstack([values[:, : last + 1], values[:, :last:-1]])

    before = backtest(sales, price, visits, out)
    later = (
        reversed_after(price, last_kept + horizon),
        reversed_after(visits, last_kept),
        reversed_after(out, last_kept),
    )
    after = backtest(sales * np.where(np.arange(shape[1]) > last_kept, 3, 1), *later)
    origin = before.origin.max() - (shape[1] - 2 - last_kept)
    # A step that sold out is not scored, so the two backtests have different rows.
    keys = [(each.origin * 4 + each.series) * 4 + each.step for each in (before, after)]
    _, one, other = np.intersect1d(*keys, return_indices=True)
    earlier = before.origin[one] <= origin
    assert (before.truth[one] != after.truth[other])[before.origin[one] == origin].any()
    for name in ("estimate", "lower", "upper", "median"):
        own, changed = getattr(before, name)[one], getattr(after, name)[other]
        np.testing.assert_allclose(own[earlier], changed[earlier], rtol=1e-6)
        assert (own != changed)[~earlier].mean() > 0.7


def test_the_bundle_is_the_same_on_any_number_of_cores(series):
    values = series.seasonal(30, 48)
    with parallel_config(n_jobs=2):
        spread = series.train(values)
    assert spread.bundle.id == series.train(values).bundle.id != series.train(values, seed=1).bundle.id


def test_a_long_series_is_stored_and_backtested_in_part(series):
    values = series.seasonal(1, 200_000, season=24)[0]
    trained = series.train(Table({"month": np.arange(len(values)), "y": values}))
    model = trained.bundle.model
    np.testing.assert_array_equal(model.history()["y"], values[-model.method.base.width :])
    assert trained.bundle.evaluation["origins"] <= MOST_ORIGINS and model.method.base.width < 2000
